"""Find the time that is plainly not a long or steady sound, where nobody has reviewed any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from ....snips import Snips
from ..training_set import ABSENT, PRESENT, UNKNOWN, TrainingExcerpt
from .training import centroid_rows

WINDOW = 32
OUT_OF_REACH = 2.0  # Times the distance within which the examples lie from each other.
LEAST_SHARE = (
    0.15  # However common the sound is, the time that is least like it is taken for other.
)


def with_negatives(
    corpus: Sequence[Snips], excerpts: Sequence[TrainingExcerpt], labels: np.ndarray
) -> list[TrainingExcerpt]:
    """`excerpts`, with each of `labels` absent wherever the sound is far from all its examples."""
    tables, vectors, states = centroid_rows(corpus[0].snipper), [], []
    for each in excerpts:
        codes = corpus[each.part].codes[each.first : each.first + len(each)]
        rows = np.hstack([table[column] for table, column in zip(tables, codes.T, strict=True)])
        starts = np.arange(0, len(each), WINDOW)
        sizes = np.diff(starts, append=len(each))[:, None]
        vectors.append(np.add.reduceat(np.hstack([rows, abs(rows)]), starts) / sizes)
        states.append(np.add.reduceat(each.known == PRESENT, starts, dtype=int))
    points, present = np.vstack(vectors), np.vstack(states)
    is_far = np.zeros(present.shape, bool)
    for label in labels[present[:, labels].any(axis=0)]:
        own = np.flatnonzero(present[:, label] >= 0.75 * present[:, label].max())
        own = own[:: len(own) // 512 + 1]
        distances = cdist(points, points[own])
        distances[own, np.arange(len(own))] = np.inf
        nearest = distances.min(axis=1).clip(max=1e9)
        limit = min(OUT_OF_REACH * np.median(nearest[own]), np.quantile(nearest, 1 - LEAST_SHARE))
        is_far[:, label] = nearest >= limit
    parts = np.split(is_far, np.cumsum([len(each) for each in states])[:-1])
    return [
        replace(each, known=np.where(far & (each.known == UNKNOWN), np.int8(ABSENT), each.known))
        for each, windows in zip(excerpts, parts, strict=True)
        for far in [windows.repeat(WINDOW, axis=0)[: len(each)]]
    ]
