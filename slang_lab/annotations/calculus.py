"""The annotation calculus: what still holds of a span when only a part of it is looked at.

A part holds if it lasts the `shortest` seconds that the span, or else its label, states. The whole
span always holds.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans as span_tables
from ..spans.algebra import SLACK, durations, shared, sources, times
from .ontology import Ontology


def needed(spans: pd.DataFrame, ontology: Ontology) -> np.ndarray:
    """The seconds of each span that a part must have, less a margin for rounding."""
    labels = spans["label"]
    shortest = labels.map({each: ontology.shortest(each) for each in labels.unique()}).astype(float)
    if "shortest" in spans:
        shortest = pd.to_numeric(spans["shortest"], errors="coerce").fillna(shortest)
    return np.minimum(shortest.to_numpy(float), np.diff(times(spans))[:, 0]) - SLACK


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
    first, second, common = _together(spans, ontology)
    labels = spans["label"].to_numpy()
    once = labels[first] < labels[second]
    first, second = first[once], second[once]
    found = span_tables.table(
        spans["recording"].to_numpy()[first],
        common[once, 0],
        common[once, 1],
        labels[first],
        other=labels[second],
    )
    if "path" in spans:
        found["path"] = spans["path"].to_numpy()[first]
    return found.sort_values(["recording", "start", "end", "label", "other"], ignore_index=True)


def cooccurrence(spans: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """For each `label` and `other` that hold together: in how many of the label's `spans`, for
    how many `seconds`, and for what `share` of the label's time."""
    first, second, common = _together(spans, ontology)
    labels, by = spans["label"].to_numpy(), ["label", "other"]
    pairs = pd.DataFrame(
        {"label": labels[first], "other": labels[second], "span": first}
        | {"recording": sources(spans)[first], "start": common[:, 0], "end": common[:, 1]}
    )
    table = pd.DataFrame(
        {"spans": pairs.groupby(by)["span"].nunique(), "seconds": durations(pairs, by)}
    ).reset_index()
    table["share"] = table["seconds"] / table["label"].map(durations(spans)).astype(float)
    return table.sort_values("seconds", ascending=False, kind="stable", ignore_index=True)


def _together(spans: pd.DataFrame, ontology: Ontology) -> tuple[np.ndarray, ...]:
    """Each ordered pair of spans with different labels that both hold in the time they share."""
    placed = spans.assign(recording=sources(spans))
    first, second, common = shared(placed, placed)
    labels, whole, need = pd.factorize(spans["label"])[0], times(spans), needed(spans, ontology)
    kept = labels[first] != labels[second]
    kept &= holds(whole[first], need[first], common) & holds(whole[second], need[second], common)
    return first[kept], second[kept], common[kept]
