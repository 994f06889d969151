"""Score detections against true events, as whole events and in fixed segments."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..spans import COLUMNS, source_columns
from ..spans.algebra import SLACK, centred_in, union
from .evaluation import NOTHING, Evaluation, Groups
from .matching import OVERLAP, allowed_pairs, checked_events, match_events, scores_of

KEYS = ["recording", "label"]
MOST_SEGMENTS = 10_000_000

Times = dict[tuple[str, str], np.ndarray]
"""By recording and label: rows of start, end and score."""

_NO_TIMES = np.empty((0, 3))


def evaluate_events(
    truth: pd.DataFrame,
    found: pd.DataFrame,
    reviewed: pd.DataFrame,
    *,
    candidates: pd.DataFrame | None = None,
    overlap: float = OVERLAP,
    collar: float | None = None,
    segment: float = 1.0,
    groups: Groups = None,
) -> Evaluation:
    """Compare `found` with `truth`, in the time for which `truth` lists every event.

    Parameters
    ----------
    truth, found : pandas.DataFrame
        Spans with `recording`, `start`, `end` and `label`, from slang_lab or another tool.
    reviewed : pandas.DataFrame
        That time: `project.annotations.reviewed()`, any spans, or `project.recordings` if every
        event is labelled. An event counts if its middle lies inside.
    candidates : pandas.DataFrame, optional
        The detections at a lower threshold, without which ranking measures stop at the one in use.
    overlap : float, default 0.3
        Two events of one label pair, one to one, if they share this much of their union.
    collar : float, optional
        Pair them instead if their starts are within this many seconds, and their ends within it or
        a fifth of the true length, as in DCASE and mir_eval.
    segment : float, default 1
        The length in seconds of the segments that `segment_f1` and `roc_auc` count.
    groups : dict or pandas.Series, optional
        Each recording's site, speaker or the like. Intervals come from resampling whole groups, and
        by default each recording is one.

    Returns
    -------
    Evaluation
        Scores by label with their intervals, and every prediction as a span.

    Examples
    --------
    >>> truth = project.annotations.truth()
    >>> found = truth.assign(start=truth.start + 0.05, end=truth.end + 0.05)[5:]
    >>> sl.metrics.evaluate_events(truth, found, project.annotations.reviewed())
    """
    checks.seconds("segment", segment, above=True)
    truth, found = checked_events(truth, "truth"), checked_events(found, "found")
    ranked = found if candidates is None else checked_events(candidates, "candidates")
    regions = _regions(reviewed, sorted({*truth["label"], *found["label"]}))
    if regions.empty:
        raise InputError("No reviewed time covers these labels, so there is nothing to score.")
    truth, found, ranked = (
        each.assign(score=scores_of(each))[centred_in(each, regions, by=KEYS)].reset_index(
            drop=True
        )
        for each in (truth, found, ranked)
    )
    rule = {"overlap": overlap, "collar": collar}
    trials, tallies = _segments(segment, *map(_times, (regions, truth, found, ranked)))
    labels = sorted(set(regions["label"]))
    predictions, detections = _outcomes(truth, found, rule), _ranked(truth, ranked, rule)
    return Evaluation("events", labels, predictions, trials, detections, tallies, groups)


def _regions(reviewed: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """For each label, the reviewed stretches in order, joined where they meet."""
    if "start" not in reviewed and "duration" in reviewed:
        reviewed = reviewed.assign(start=0.0, end=reviewed["duration"])
    reviewed = checked_events(reviewed.assign(label=""), "reviewed")
    listed = reviewed["labels"] if "labels" in reviewed else [labels] * len(reviewed)
    rows = reviewed.assign(label=listed).explode("label")
    return union(rows[rows["label"].isin(labels)], KEYS).assign(score=1.0)


def _times(spans: pd.DataFrame) -> Times:
    values = spans[["start", "end", "score"]].to_numpy(float)
    return {key: values[at] for key, at in spans.groupby(KEYS).indices.items()}


def _outcomes(truth: pd.DataFrame, found: pd.DataFrame, rule: dict) -> pd.DataFrame:
    """Each detection with its true label, and each missed event. Equal labels pair first."""
    partner, missed = np.full(len(found), -1), np.arange(len(truth))
    for same_label in (True, False):
        free = np.flatnonzero(partner < 0)
        i, j = match_events(truth.iloc[missed], found.iloc[free], same_label=same_label, **rule).T
        partner[free[j]], missed = missed[i], np.delete(missed, i)
    names = np.array([*truth["label"], NOTHING])
    unheard = truth.iloc[missed].assign(label=NOTHING, score=np.nan, truth=names[missed])
    rows = pd.concat([found.assign(truth=names[partner]), unheard], ignore_index=True)
    columns = [*COLUMNS, "truth", *source_columns(rows)]
    for name in source_columns(found):  # A missed event is on the sound of the detections by it.
        rows[name] = rows[name].fillna(rows.groupby("recording")[name].transform("first"))
    return rows[columns].sort_values(["recording", "start"], ignore_index=True)


def _ranked(truth: pd.DataFrame, found: pd.DataFrame, rule: dict) -> pd.DataFrame:
    """Trials in which detections take true events in order of score, each event once."""
    allowed = allowed_pairs(truth, found, **rule).tocsc()
    taken, is_true = np.zeros(len(truth), bool), np.zeros(len(found), bool)
    order = np.argsort(-found["score"].to_numpy(), stable=True)
    for j in order[np.diff(allowed.indptr)[order] > 0]:
        options = allowed.indices[allowed.indptr[j] : allowed.indptr[j + 1]]
        if (free := options[~taken[options]]).size:
            taken[free[0]] = is_true[j] = True
    parts = [found.assign(is_true=is_true), truth[~taken].assign(is_true=True, score=-np.inf)]
    columns = ["recording", "label", "is_true", "score"]
    return pd.concat([part[columns] for part in parts], ignore_index=True).assign(count=1)


def _segments(
    length: float, regions: Times, truth: Times, found: Times, ranked: Times
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Segments lie on a grid from the recording's start, and count if partly reviewed."""
    trials, tallies = [], []
    for key, region in regions.items():
        count = int(region[-1, 1] / length) + 1
        if count > MOST_SEGMENTS:
            raise InputError(f"{key[0]} has over {MOST_SEGMENTS:,} segments of {length:g} s.")
        heard = _highest(region, length, count) > 0
        true, said, score = (
            _highest(each.get(key, _NO_TIMES), length, count)[heard]
            for each in (truth, found, ranked)
        )
        true, said = true > -np.inf, said > -np.inf
        hours = np.diff(region[:, :2]).sum() / 3600
        tallies.append((*key, hours, (true & said).sum(), (true ^ said).sum()))
        for is_true in (True, False):
            values, counts = np.unique(score[true == is_true], return_counts=True)
            trials += [(*key, is_true, *pair) for pair in zip(values, counts, strict=True)]
    return (
        pd.DataFrame(trials, columns=["recording", "label", "is_true", "score", "count"]),
        pd.DataFrame(tallies, columns=["recording", "label", "hours", "right", "wrong"]),
    )


def _highest(times: np.ndarray, length: float, count: int) -> np.ndarray:
    """Each segment's highest score among the spans that reach into it, or minus infinity."""
    firsts = np.floor((times[:, 0] + SLACK) / length).astype(int).clip(0)
    stops = np.maximum(np.ceil((times[:, 1] - SLACK) / length).astype(int), firsts + 1)
    scores = np.full(count, -np.inf)
    for row in np.argsort(times[:, 2]):
        scores[firsts[row] : stops[row]] = times[row, 2]
    return scores
