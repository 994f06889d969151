"""The annotation calculus: what still holds of a span when only a part of it is looked at.

A part holds if it lasts the `shortest` seconds that the span, or else its label, states. The whole
span always holds.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import spans as span_tables
from .._base.errors import InputError
from .fields import as_text
from .ontology import Ontology

TOLERANCE = 1e-9
MOST_PAIRS = 20_000_000


def needed(spans: pd.DataFrame, ontology: Ontology) -> np.ndarray:
    """The seconds of each span that a part must have, less a margin for rounding."""
    labels = spans["label"]
    shortest = labels.map({each: ontology.shortest(each) for each in labels.unique()}).astype(float)
    if "shortest" in spans:
        shortest = pd.to_numeric(spans["shortest"], errors="coerce").fillna(shortest)
    return np.minimum(shortest.to_numpy(float), np.diff(times(spans))[:, 0]) - TOLERANCE


def holds(whole: np.ndarray, need: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Whether each span, a row of start and end, still holds within `part`."""
    left = np.minimum(whole[:, 1], part[..., 1]) - np.maximum(whole[:, 0], part[..., 0])
    return (left >= need) & ((left > 0) | (whole[:, 0] == whole[:, 1]))


def crop(spans: pd.DataFrame, start: float, end: float, ontology: Ontology) -> pd.DataFrame:
    """The spans cut to `start` to `end`, less those of which too little is left."""
    kept = spans[holds(times(spans), needed(spans, ontology), np.array([start, end], float))]
    cut = kept.assign(start=kept["start"].clip(lower=start), end=kept["end"].clip(upper=end))
    return cut.reset_index(drop=True)


def overlaps(spans: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """A span for each stretch in which two labels both hold, the later in `other`."""
    first, second, shared = _together(spans, ontology)
    labels = spans["label"].to_numpy()
    once = labels[first] < labels[second]
    first, second = first[once], second[once]
    found = span_tables.table(
        spans["recording"].to_numpy()[first],
        shared[once, 0],
        shared[once, 1],
        labels[first],
        other=labels[second],
    )
    if "path" in spans:
        found["path"] = spans["path"].to_numpy()[first]
    return found.sort_values(["recording", "start", "end", "label", "other"], ignore_index=True)


def cooccurrence(spans: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """For each `label` and `other` that hold together: in how many of the label's `spans`, for
    how many `seconds`, and for what `share` of the label's time."""
    first, second, shared = _together(spans, ontology)
    labels, by = spans["label"].to_numpy(), ["label", "other"]
    pairs = pd.DataFrame(
        {"label": labels[first], "other": labels[second], "span": first}
        | {"recording": sources(spans)[first], "start": shared[:, 0], "end": shared[:, 1]}
    )
    table = pd.DataFrame(
        {"spans": pairs.groupby(by)["span"].nunique(), "seconds": durations(pairs, by)}
    ).reset_index()
    table["share"] = table["seconds"] / table["label"].map(durations(spans)).astype(float)
    return table.sort_values("seconds", ascending=False, kind="stable", ignore_index=True)


def durations(spans: pd.DataFrame, by: Sequence[str] = ("label",)) -> pd.Series:
    """The seconds that each label covers, counting none twice."""
    parts = joined(spans.assign(recording=sources(spans)), ["recording", *by])
    return parts.assign(seconds=parts["end"] - parts["start"]).groupby(list(by))["seconds"].sum()


def joined(spans: pd.DataFrame, by: Sequence[str], **others: str) -> pd.DataFrame:
    """Spans that agree in `by` and overlap or touch, as one. `others` say how columns combine."""
    rows = spans.sort_values([*by, "start"], ignore_index=True)
    group = rows.groupby(list(by), sort=False).ngroup()
    reached = rows["end"].groupby(group).cummax().groupby(group).shift()
    runs = (~(rows["start"] <= reached)).cumsum()
    how = dict.fromkeys(by, "first") | {"start": "min", "end": "max"} | others
    return rows.groupby(runs.to_numpy()).agg(how).reset_index(drop=True)


def coinciding(
    first: pd.DataFrame, second: pd.DataFrame, least: float, *, by: Sequence[str] = ("recording",)
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the pairs whose intersection is at least `least` of their union."""
    ours, theirs = meeting(first, second, by=by)
    both = np.stack([times(first)[ours], times(second)[theirs]])
    starts, ends = both[..., 0], both[..., 1]
    close = ends.min(axis=0) - starts.max(axis=0) >= least * (ends.max(axis=0) - starts.min(axis=0))
    return ours[close], theirs[close]


def meeting(
    first: pd.DataFrame, second: pd.DataFrame, *, by: Sequence[str] = ("recording",)
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of every pair of spans, one from each table, that overlap or touch.

    Of two such spans one starts inside the other, so two sorted searches find all pairs.
    """
    if first.empty or second.empty:
        return np.empty(0, int), np.empty(0, int)
    both = pd.concat([each[[*by, "start", "end"]] for each in (first, second)], ignore_index=True)
    group = both.groupby(list(by), sort=False).ngroup().to_numpy()
    moments, ranks = np.unique(times(both).ravel(), return_inverse=True)
    ours, theirs = np.split(ranks.reshape(-1, 2) + group[:, None] * len(moments), [len(first)])
    a, b = _starting_inside(ours, theirs, after=0)
    d, c = _starting_inside(theirs, ours, after=1)
    return np.r_[a, c], np.r_[b, d]


def times(spans: pd.DataFrame) -> np.ndarray:
    return spans[["start", "end"]].to_numpy(float)


def sources(spans: pd.DataFrame) -> np.ndarray:
    """What tells recordings apart, when audio outside a project may reuse a name."""
    names = spans["recording"].to_numpy(object)
    paths = as_text(spans["path"]).to_numpy(object) if "path" in spans else ""
    return np.where(paths == "", names, paths)


def _together(spans: pd.DataFrame, ontology: Ontology) -> tuple[np.ndarray, ...]:
    """Each ordered pair of spans with different labels that both hold in the time they share."""
    placed = spans.assign(recording=sources(spans))
    first, second = meeting(placed, placed)
    labels, _ = pd.factorize(spans["label"])
    differ = labels[first] != labels[second]
    first, second, whole, need = (
        first[differ],
        second[differ],
        times(spans),
        needed(spans, ontology),
    )
    ours, theirs = whole[first], whole[second]
    shared = np.c_[np.maximum(ours[:, 0], theirs[:, 0]), np.minimum(ours[:, 1], theirs[:, 1])]
    both = holds(ours, need[first], shared) & holds(theirs, need[second], shared)
    return first[both], second[both], shared[both]


def _starting_inside(outer: np.ndarray, inner: np.ndarray, after: int) -> tuple[np.ndarray, ...]:
    order = np.argsort(inner[:, 0], kind="stable")
    first = np.searchsorted(inner[order, 0], outer[:, 0] + after)
    counts = np.searchsorted(inner[order, 0], outer[:, 1], "right") - first
    if counts.sum() > MOST_PAIRS:
        raise InputError(f"More than {MOST_PAIRS:,} pairs of spans overlap. Take fewer spans.")
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(np.arange(len(outer)), counts), order[np.repeat(first, counts) + within]
