"""Cross-validation in which nothing that is learned has heard the test part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.progress import counted, progress
from ...algorithms.classification.methods.registry import Method
from ...algorithms.classification.training_set import Examples
from ...algorithms.common.batch import Opener
from ...metrics import Evaluation
from ...metrics._evaluate_clips import clip_evaluation
from ...metrics.evaluation import Groups, group_numbers
from ...metrics.folds import assign_folds
from ...project import Project, openers
from . import clips
from .grouping import groups_to_hold_out


class Tested(NamedTuple):
    """CPU seconds are the median over folds, from audio on: what the method would take alone."""

    evaluation: Evaluation
    fit_seconds: float
    predict_seconds: float


def cross_validate_clips(
    project: Project,
    labelled: Examples,
    methods: list[Method],
    folds: int,
    groups: Groups | str,
    *,
    embedding: bool = False,
) -> list[Tested]:
    """Every method on the same folds. Those that hear alike share that work."""
    for method in methods:
        method.check_installed()
    labelled.check()
    groups = groups_to_hold_out(project, groups, example_rows(labelled), folds)
    recordings, counts = labelled.clips["recording"], example_counts(labelled)
    scores = np.full((len(methods), *labelled.truth.shape), np.nan)
    seconds: list[list[np.ndarray]] = [[] for _ in methods]
    for heard, tested in splits(project, counts, folds, groups):
        training, rows = (np.flatnonzero(recordings.isin(each)) for each in (heard, tested))
        for hears in dict.fromkeys(each.hears for each in methods):
            clock = [process_time()]
            encoder = clips.encoder_for(project, hears, heard, embedding)
            examples = clips.heard(project, encoder, labelled[training])
            clock.append(process_time())
            batch, found = clips.snips_of(project, encoder, labelled.clips.iloc[rows])
            kept, snips = clips.usable(found)
            batch.report(f"Could not test {counted(len(rows) - len(kept), 'clip')}, such as in")
            listening = np.diff([*clock, process_time()])
            for at in np.flatnonzero([each.hears == hears for each in methods]):
                clock = [process_time()]
                model = clips.fitted(methods[at], encoder, *examples)
                clock.append(process_time())
                scores[at, rows[kept]] = model.scores(snips)
                seconds[at].append(listening + np.diff([*clock, process_time()]))
    rows = np.flatnonzero(~np.isnan(scores[:, :, 0]).any(axis=0))
    done = labelled[rows]
    return [
        Tested(
            clip_evaluation(done.clips, done.labels, done.truth, own, done.multi_label, groups),
            *np.median(spent, axis=0),
        )
        for own, spent in zip(scores[:, rows], seconds, strict=True)
    ]


def example_counts(labelled: Examples) -> pd.DataFrame:
    """By recording, the clips of each kind that every fold must have some of to learn from."""
    kinds = pd.DataFrame(labelled.truth == 1, columns=list(map(repr, labelled.labels)))
    if labelled.multi_label:
        kinds[[f"what is not {each}" for each in kinds]] = labelled.truth == 0
    return kinds.groupby(labelled.clips["recording"]).sum()


def example_rows(labelled: Examples) -> pd.DataFrame:
    """A `recording` and a `label` for each of the `example_counts` that is not zero."""
    counts = example_counts(labelled).rename_axis(index="recording", columns="label").stack()
    return counts[counts > 0].index.to_frame(index=False)


def reviewed_splits(
    project: Project, events: pd.DataFrame, reviewed: pd.DataFrame, folds: int, groups: Groups
) -> Iterator[tuple[list[str], Mapping[str, Opener]]]:
    """For each fold with reviewed time: the recordings that may be heard, and the audio to test."""
    names, audio = reviewed["recording"].unique(), openers(project)
    counts = pd.crosstab(events["recording"], events["label"]).rename(columns=repr)
    counts = counts.reindex(counts.index.union(names), fill_value=0)
    for heard, tested in splits(project, counts, folds, groups):
        if unheard := {name: audio[name] for name in names if name in tested}:
            yield heard, unheard


def splits(
    project: Project, counts: pd.DataFrame, folds: int, groups: Groups
) -> Iterator[tuple[list[str], set[str]]]:
    """For each fold, the recordings that may be heard, and the labelled ones to test.

    An unlabelled recording may be heard only if it is known to be outside the test's groups.
    """
    dealt = assign_folds(counts, folds, groups)
    names = [name for name in project.durations.index if groups is None or name in groups]
    numbers = group_numbers(names, groups)
    with progress("Cross-validating", dealt.nunique()) as bar:
        for _, tested in dealt.groupby(dealt):
            yield list(numbers.index[~numbers.isin(numbers[tested.index])]), set(tested.index)
            bar.update()
