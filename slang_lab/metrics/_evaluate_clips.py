"""Score the labels that were given to clips."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base.errors import InputError
from ..spans import source_columns
from .evaluation import NOTHING, Evaluation, Groups
from .matching import checked_events, scores_of

PRESENT = 0.5
"""The score from which a multi-label clip has a label."""


def evaluate_clips(
    truth: pd.DataFrame, found: pd.DataFrame, *, multi_label: bool = False, groups: Groups = None
) -> Evaluation:
    """Compare `found` with `truth`, clip by clip.

    Clips are told apart by recording, and also by their times, to the millisecond, where a table
    has several in one recording.

    Parameters
    ----------
    truth, found : pandas.DataFrame
        Spans with `recording`, `start`, `end` and `label`, from slang_lab or another tool. Ranking
        measures need a `score` for every label of a clip, as from `predict(all_labels=True)`.
    multi_label : bool, default False
        Whether a clip has all the labels that score 0.5 or more, and not just the best.
    groups : dict or pandas.Series, optional
        Each recording's site, speaker or the like. Intervals come from resampling whole groups, and
        by default each recording is one.

    Returns
    -------
    Evaluation
        Scores by label with their intervals, and every prediction as a span.

    Examples
    --------
    >>> truth = sl.spans.table(["a.wav", "b.wav", "c.wav"], 0, 5, ["dog", "owl", "owl"])
    >>> sl.metrics.evaluate_clips(truth, truth.assign(label="owl")).accuracy
    0.66...
    """
    truth, found = checked_events(truth, "truth"), checked_events(found, "found")
    if truth.empty:
        raise InputError("`truth` has no rows, so there is nothing to score.")
    place = ["recording", "start", "end"]
    whole = not any(
        t.drop_duplicates(place)["recording"].duplicated().any() for t in (truth, found)
    )
    both = pd.concat([truth, found], ignore_index=True)
    rounded = both[place].round({"start": 3, "end": 3})
    clip = rounded.groupby(place[:1] if whole else place, sort=False).ngroup().to_numpy()
    column, labels = pd.factorize(both["label"], sort=True)
    sources = source_columns(both)
    for name in sources:
        both[name] = both[name].groupby(clip).transform("first")
    clips = both.loc[~pd.Series(clip).duplicated(), [*place, *sources]]
    is_true = np.zeros((len(clips), len(labels)))
    is_true[clip[: len(truth)], column[: len(truth)]] = 1
    scores = np.full(is_true.shape, -np.inf)
    np.maximum.at(scores, (clip[len(truth) :], column[len(truth) :]), scores_of(found))
    if not multi_label and (odd := np.flatnonzero(is_true.sum(axis=1) != 1)).size:
        name, start, end = clips.iloc[odd[0]][place]
        raise InputError(
            f"{name}, {start:g} to {end:g} s, has {is_true[odd[0]].sum():g} labels in `truth`. "
            "Give each clip one, or pass multi_label=True."
        )
    return clip_evaluation(clips, list(labels), is_true, scores, multi_label, groups)


def clip_evaluation(
    clips: pd.DataFrame,
    labels: list[str],
    truth: np.ndarray,
    scores: np.ndarray,
    multi_label: bool,
    groups: Groups,
) -> Evaluation:
    """`truth` and `scores` have a row per clip and a column per label. A NaN truth is unknown."""
    names, known = np.array([*labels, NOTHING]), ~np.isnan(truth)
    if multi_label:
        is_true, claimed = truth == 1, (scores >= PRESENT) & known
        rows, columns = np.nonzero(is_true | claimed)
        true, said = (np.where(each[rows, columns], columns, -1) for each in (is_true, claimed))
    else:
        rows, columns, true = np.arange(len(clips)), scores.argmax(axis=1), truth.argmax(axis=1)
        said = np.where(scores.max(axis=1) > -np.inf, columns, -1)
    score = np.nan_to_num(scores[rows, columns], neginf=np.nan)
    predictions = clips.iloc[rows].reset_index(drop=True)
    for at, column in enumerate([("label", names[said]), ("score", score), ("truth", names[true])]):
        predictions.insert(3 + at, *column)
    rows, columns = np.nonzero(known)
    trials = {
        "recording": clips["recording"].to_numpy()[rows],
        "label": names[columns],
        "is_true": truth[known] == 1,
        "score": scores[known],
        "count": 1,
    }
    if multi_label:
        return Evaluation("multi-label", labels, predictions, pd.DataFrame(trials), groups=groups)
    return Evaluation("single-label", labels, predictions, pd.DataFrame(trials), groups=groups)
