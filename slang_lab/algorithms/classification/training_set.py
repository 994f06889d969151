"""From annotations to the clips that a classifier learns from, and what is known of each."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..._base.errors import InputError, SlangWarning
from ..._base.progress import counted
from ...spans.algebra import coinciding, meets, shared, times
from ..common.kernel_ridge import balanced_rows

PLACE = ["recording", "start", "end"]
MOST_EXAMPLES = 10_000
WHOLE = 0.9
"""A span over this share of its recording is about the recording."""
FEW = 3


@dataclass(frozen=True, eq=False)
class Examples:
    clips: pd.DataFrame
    labels: list[str]
    truth: np.ndarray
    """A row per clip and a column per label: 1, 0, or NaN for unknown."""
    multi_label: bool

    def __getitem__(self, rows: np.ndarray) -> Examples:
        clips = self.clips.iloc[rows].reset_index(drop=True)
        return replace(self, clips=clips, truth=self.truth[rows])

    def bounded(self) -> Examples:
        """Few enough to learn from in bounded memory. Only the commonest labels lose any."""
        return self[balanced_rows(self.truth, MOST_EXAMPLES)]

    def check(self) -> None:
        """Refuse a label that has no example, or nothing to be told apart from."""
        for label, column in zip(self.labels, self.truth.T, strict=True):
            if not (column == 1).any():
                raise InputError(f"There is no usable example of {label!r}.")
            if not (column == 0).any():
                raise InputError(
                    f"A classifier needs clips that are not {label!r}, and none is known. Label or "
                    "reject some others, or use a Detector, which can learn from examples alone."
                )

    def warn_if_few(self) -> None:
        counts = pd.Series((self.truth == 1).sum(axis=0), self.labels)
        if counts.min() < FEW:
            others = int((counts < FEW).sum()) - 1
            _warn(
                f"{counts.idxmin()!r} has only {counted(counts.min(), 'example')}"
                + (f", and {counted(others, 'other label')} under {FEW}" if others else "")
                + ", which is too few to trust its scores."
            )


@dataclass(frozen=True)
class Evidence:
    """Tables of spans. `reviewed` has a row for each label that a region was searched for."""

    truth: pd.DataFrame
    others: pd.DataFrame
    """True spans of any label, wanted or not."""
    rejections: pd.DataFrame
    reviewed: pd.DataFrame
    durations: pd.Series


def examples(evidence: Evidence, multi_label: bool | None) -> Examples:
    """Each distinct span is a clip. With `multi_label` None, it is whatever the labels need."""
    truth = _rounded(evidence.truth).drop_duplicates([*PLACE, "label"])
    labels = sorted(truth["label"].unique())
    first, second = coinciding(truth, truth, WHOLE)
    names = truth["label"].to_numpy()
    doubled = truth.iloc[first[names[first] != names[second]]]
    regions = _rounded(evidence.reviewed).drop_duplicates(PLACE)
    empty = regions[~meets(regions, pd.concat([truth, evidence.others]))]
    if multi_label is None:
        lengths = truth["end"] - truth["start"]
        are_tags = (lengths >= WHOLE * truth["recording"].map(evidence.durations)).all()
        multi_label = bool(len(doubled) or len(labels) == 1 or (are_tags and len(empty)))
    if multi_label:
        parts = [truth, evidence.others, evidence.rejections, empty]
        clips = pd.concat([_rounded(part)[PLACE] for part in parts]).drop_duplicates()
        return _multi_label(clips.sort_values(PLACE, ignore_index=True), labels, evidence)
    if len(doubled):
        name, start, end = doubled.iloc[0][PLACE]
        raise InputError(
            f"{name} has several labels from {start:g} to {end:g} s. Remove all but one, "
            "choose among them with `labels`, or allow it with multi_label=True."
        )
    truth = truth.sort_values(PLACE, ignore_index=True)
    return Examples(truth[PLACE], labels, np.eye(len(labels))[_columns(truth, labels)], False)


def _multi_label(clips: pd.DataFrame, labels: list[str], evidence: Evidence) -> Examples:
    def marked(spans: pd.DataFrame, least: float, of_shorter: bool = False) -> np.ndarray:
        """Where a span of each label covers more than `least` of the clip."""
        spans = _rounded(spans[spans["label"].isin(labels)])
        rows, which, common = shared(clips, spans)
        length = np.diff(times(clips))[rows, 0]
        if of_shorter:
            length = np.minimum(length, np.diff(times(spans))[which, 0])
        chosen = (np.diff(common)[:, 0] > least * length) | (length == 0)
        marks = np.zeros((len(clips), len(labels)), bool)
        marks[rows[chosen], _columns(spans, labels)[which[chosen]]] = True
        return marks

    present, untouched = marked(evidence.truth, 0.5, True), ~marked(evidence.truth, 0)
    absent = untouched & (marked(evidence.reviewed, WHOLE) | marked(evidence.rejections, WHOLE))
    if (unopposed := absent.sum(axis=0) < FEW).any():
        tagged = meets(clips, evidence.others) | present.any(axis=1)
        assumed = untouched & ~absent & tagged[:, None] & unopposed
        if assumed.any():
            _warn(
                f"Hardly a clip is known not to be {labels[assumed.any(axis=0).argmax()]!r}, so "
                "clips with only other labels are taken not to be. If that is so, say it with "
                "complete=True."
            )
        absent |= assumed
    truth = np.select([present, absent], [1.0, 0.0], np.nan)
    return Examples(clips, labels, truth, True)[np.flatnonzero((present | absent).any(axis=1))]


def _rounded(spans: pd.DataFrame) -> pd.DataFrame:
    """Label files round their times, so one clip can come with two slightly different ends."""
    return spans.round({"start": 4, "end": 4})


def _columns(spans: pd.DataFrame, labels: list[str]) -> np.ndarray:
    return pd.Index(labels).get_indexer(spans["label"])


def _warn(message: str) -> None:
    warnings.warn(message, SlangWarning, stacklevel=5)
