"""Links that the sound suggests between labels. A person decides which to keep."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ..spans import algebra
from . import calculus
from .ontology import IS_A, RELATED, SYNONYM, Ontology

SAME_SOUND, LIKE_SOUND = 0.9, 0.6
SAME_SPAN = 0.8
"""The overlap at which two spans are one event, and the share of a label's spans that must be."""
OFTEN, BEYOND_CHANCE, FEWEST_SPANS = 0.5, 2.0, 3
COLUMNS = ["label", "relation", "other", "score", "reason"]


def similarity(alphabets: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> np.ndarray:
    """How alike each two labels sound, up to 1.

    An alphabet is the labels' snip counts, the project's, and the snips' confusion. Counts are
    spread through the halos, and only what a label has more of than the project is compared, so
    that a shared background does not make two labels alike.
    """
    parts = []
    for counts, overall, confusion in alphabets:
        own, usual = (
            np.sqrt((each / np.maximum(each.sum(axis=-1, keepdims=True), 1)) @ confusion)
            for each in (counts, overall)
        )
        parts.append(np.maximum(own - usual, 0))
    profiles = np.hstack(parts)
    profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-12)
    return profiles @ profiles.T


def suggest(
    spans: pd.DataFrame, alike: pd.DataFrame, ontology: Ontology, seconds: float
) -> pd.DataFrame:
    """A link for each pair that has none, the best first. `seconds` is the audio's length."""
    found: dict[frozenset[str], tuple[str, str, str, float, str]] = {}

    def offer(label: str, relation: str, other: str, score: float, reason: str) -> None:
        linked = (*ontology.broader(label), *ontology.expand(label), *ontology.related(label))
        if other not in linked:
            found.setdefault(frozenset((label, other)), (label, relation, other, score, reason))

    same = _same_spans(spans)
    for (label, other), share in same.items():
        if (other, label) in same:
            offer(label, SYNONYM, other, share, "they mark the same spans")
        else:
            offer(label, IS_A, other, share, f"{share:.0%} of its spans also have that label")
    scores = alike.to_numpy()
    for i, j in combinations(range(len(alike)), 2):
        if scores[i, j] >= LIKE_SOUND:
            relation = SYNONYM if scores[i, j] >= SAME_SOUND else RELATED
            offer(alike.index[i], relation, alike.index[j], scores[i, j], "they sound alike")
    chance = algebra.durations(spans) / max(seconds, 1e-9)
    together = calculus.cooccurrence(spans, ontology)[["label", "other", "spans", "share"]]
    for label, other, count, share in together.itertuples(index=False):
        if count >= FEWEST_SPANS and share >= max(OFTEN, BEYOND_CHANCE * chance[other]):
            offer(label, RELATED, other, share, f"{share:.0%} of its time is shared")
    table = pd.DataFrame(found.values(), columns=COLUMNS).astype({"score": float})
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _same_spans(spans: pd.DataFrame) -> dict[tuple[str, str], float]:
    """For labels most of whose spans coincide with another label's, the share that does."""
    first, second = algebra.coinciding(spans, spans, SAME_SPAN)
    labels, sizes = spans["label"].to_numpy(), spans["label"].value_counts()
    pairs = pd.DataFrame({"span": first, "label": labels[first], "other": labels[second]})
    counts = pairs[pairs["label"] != pairs["other"]].groupby(["label", "other"])["span"].nunique()
    return {
        (label, other): count / sizes[label]
        for (label, other), count in counts.items()
        if count >= max(FEWEST_SPANS, SAME_SPAN * sizes[label])
    }
