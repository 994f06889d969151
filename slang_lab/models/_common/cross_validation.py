"""Cross-validation in which nothing that is learned has heard the test part."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ..._base.progress import counted, progress
from ...algorithms.classification.methods.registry import Method
from ...algorithms.classification.training_set import Examples
from ...metrics import Evaluation, evaluate_events
from ...metrics._evaluate_clips import clip_evaluation
from ...metrics.evaluation import Groups, group_numbers
from ...metrics.folds import assign_folds
from ...metrics.matching import OVERLAP
from ...project import Project, openers
from . import clips, training_set

LOWEST_THRESHOLD = 0.02


class Tested(NamedTuple):
    """CPU seconds are the median over folds, from audio on: what the method would take alone."""

    evaluation: Evaluation
    fit_seconds: float
    predict_seconds: float


def cross_validate_clips(
    project: Project, taught: Examples, methods: list[Method], folds: int, groups: Groups
) -> list[Tested]:
    """Every method on the same folds. Those that hear alike share that work."""
    for method in methods:
        method.check_installed()
    taught.check()
    groups = by_file(project) if groups is None else groups
    kinds = {repr(label): taught.truth[:, at] == 1 for at, label in enumerate(taught.labels)}
    if taught.multi_label:
        kinds |= {f"what is not {kind}": taught.truth[:, at] == 0 for at, kind in enumerate(kinds)}
    recordings = taught.clips["recording"]
    counts = pd.DataFrame(kinds).groupby(recordings).sum()
    scores = np.full((len(methods), *taught.truth.shape), np.nan)
    seconds: list[list[np.ndarray]] = [[] for _ in methods]
    for heard, tested in splits(project, counts, folds, groups):
        training, rows = (np.flatnonzero(recordings.isin(each)) for each in (heard, tested))
        for hears in dict.fromkeys(each.hears for each in methods):
            clock = [process_time()]
            snipper = clips.snipper_for(project, hears, heard)
            lesson = clips.heard(project, snipper, taught[training])
            clock.append(process_time())
            batch, found = clips.snips_of(project, snipper, taught.clips.iloc[rows])
            kept, snips = clips.usable(found)
            batch.report(f"Could not test {counted(len(rows) - len(kept), 'clip')}, such as in")
            listening = np.diff([*clock, process_time()])
            for at in np.flatnonzero([each.hears == hears for each in methods]):
                clock = [process_time()]
                model = clips.fitted(methods[at], *lesson)
                clock.append(process_time())
                scores[at, rows[kept]] = model.scores(snips)
                seconds[at].append(listening + np.diff([*clock, process_time()]))
    rows = np.flatnonzero(~np.isnan(scores[:, :, 0]).any(axis=0))
    done = taught[rows]
    return [
        Tested(
            clip_evaluation(done.clips, done.labels, done.truth, own, done.multi_label, groups),
            *np.median(spent, axis=0),
        )
        for own, spent in zip(scores[:, rows], seconds, strict=True)
    ]


def cross_validate_detector(
    detector: Any,
    project: Project,
    spans: pd.DataFrame | None = None,
    *,
    folds: int = 5,
    groups: Groups = None,
    complete: bool = False,
    trust: Iterable[str] = (),
    overlap: float = OVERLAP,
    collar: float | None = None,
    segment: float = 1.0,
) -> Evaluation:
    """Score each reviewed recording with a detector that never heard it, or its group.

    Each fold learns its own alphabets, evidence and thresholds. `detector` is left as it is.
    """
    options: dict[str, Any] = {"complete": complete, "trust": trust}
    known = training_set.gather(project, spans, detector._wanted, **options)
    groups = by_file(project) if groups is None else groups
    if len(known.tags):
        raise InputError("A label on a whole recording does not say where its events are.")
    if known.reviewed.empty:
        raise InputError(
            "False alarms can be counted only in reviewed time, and there is none. Mark some as "
            "reviewed, or pass complete=True if every event is labelled."
        )
    reviewed = known.reviewed.assign(labels=[(label,) for label in known.reviewed["label"]])
    counts = pd.crosstab(known.events["recording"], known.events["label"]).rename(columns=repr)
    counts = counts.reindex(counts.index.union(reviewed["recording"].unique()), fill_value=0)
    rule: dict[str, Any] = {"overlap": overlap, "collar": collar, "segment": segment}
    evaluate_events(known.events, known.events, reviewed, **rule)  # A bad rule fails at once.
    audio = openers(project)
    found, candidates, skipped = [], [], set[str]()
    for heard, tested in splits(project, counts, folds, groups):
        if unheard := {name: audio[name] for name in reviewed["recording"] if name in tested}:
            fold = copy.copy(detector).fit(project, spans, recordings=heard, **options)
            found.append(fold.predict(unheard))
            lowest = {label: min(each, LOWEST_THRESHOLD) for label, each in fold.thresholds.items()}
            candidates.append(fold.predict(unheard, threshold=lowest))
            skipped |= set(found[-1].attrs["skipped"])
    return evaluate_events(
        known.events,
        pd.concat(found),
        reviewed[~reviewed["recording"].isin(skipped)],
        candidates=pd.concat(candidates),
        groups=groups,
        **rule,
    )


def by_file(project: Project) -> Groups:
    """Channels of one file are separate recordings of the same moment, so they stay together."""
    files = {each.name: each.fingerprint for each in project.catalog.all()}
    return files if len(set(files.values())) < len(files) else None


def splits(
    project: Project, counts: pd.DataFrame, folds: int, groups: Groups
) -> Iterator[tuple[list[str], set[str]]]:
    """For each fold, the recordings that may be heard, and the labelled ones to test.

    An unlabelled recording may be heard only if it is known to be outside the test's groups.
    """
    dealt = assign_folds(counts, folds, groups)
    names = [name for name in clips.durations(project).index if groups is None or name in groups]
    numbers = group_numbers(names, groups)
    with progress("Cross-validating", dealt.nunique()) as bar:
        for _, tested in dealt.groupby(dealt):
            yield list(numbers.index[~numbers.isin(numbers[tested.index])]), set(tested.index)
            bar.update()
