"""Search with a pretrained model's vectors: by themselves, or to rank the hits of the snips."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...embedding import Embedding
from ...snips import Snips
from ...snips.pretrained import EMBEDDING
from ...spans.frames import to_frames
from ..common.embedded import ExampleSimilarity, Likenesses, vectors_of, weighed
from .stretches import Hit, apart, cuts, places, shortlist

SPARE, FEWEST_COMPARED = 8, 1000
TRUSTED = 0.55, 0.8
"""The shares of the hits that right sounds must beat, for the embedding to get some and all say."""


def same_vectors(
    parts: Sequence[Snips], likeness: ExampleSimilarity, known: Sequence[Snips], k: int
) -> list[Hit]:
    """The best windows that hold none of the `known` sounds. Their bytes make a shortlist."""
    direction = likeness.direction / likeness.standardiser.scale
    part, at = shortlist((e.windows.dot(direction) for e in parts), max(SPARE * k, FEWEST_COMPARED))
    if not len(part):
        return []
    chosen = [parts[one].windows.rows[row : row + 1] for one, row in zip(part, at, strict=True)]
    windows, bounds = Embedding(np.concatenate(chosen)), [(e.first, len(e)) for e in parts]
    origin, length = np.array(bounds)[part].T
    whole = to_frames(parts[0].snipper.grid, windows.times, np.iinfo(np.int32).max)
    first, stop = (whole.T - origin).clip(0, length)
    # A window that a part's edge cuts short is mostly of other sound.
    inside = 2 * (stop - first) >= np.minimum(np.diff(whole)[:, 0], 2 * length)
    names, (start, end) = np.array([each.recording for each in parts])[part], windows.times.T
    for each in known:
        inside &= (names != each.recording) | (end <= each.extent[0]) | (start >= each.extent[1])
    rows, scores = places(part, first, stop)[inside], likeness(windows.vectors)[inside]
    best = apart(rows, scores, k)
    return [
        Hit(snips, min(float(score), 1), f"embedding: {snips.text(EMBEDDING)}")
        for snips, score in zip(cuts(parts, rows[best]), scores[best], strict=True)
    ]


def reranked(
    hits: list[Hit], marks: Likenesses, left_out: np.ndarray, is_labelled: np.ndarray
) -> list[Hit]:
    """`left_out` has any scores of the first examples from the others, and `is_labelled` marks the
    hits that are known to be right. Both kinds say how far the embedding can be trusted."""
    scores = np.array([each.score for each in hits])
    alike = marks.of()(vectors_of([each.snips for each in hits]))
    right = (
        np.r_[left_out, scores[is_labelled]],
        np.r_[marks.held_out()[: len(left_out)], alike[is_labelled]],
    )
    weight, _ = weighed(right, (scores[~is_labelled], alike[~is_labelled]))
    if len(known := right[1][~np.isnan(right[1])]):  # Ranks alone also rise by chance.
        weight *= float(np.interp((known[:, None] > alike).mean(), TRUSTED, [0, 1]))
    scores = (scores + weight * alike.clip(max=1)) / (1 + weight)
    return [hits[at]._replace(score=float(scores[at])) for at in np.argsort(-scores, stable=True)]
