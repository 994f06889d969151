"""Find the time that is plainly not a label, where nobody has reviewed any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from ....snips import Snips
from ....spans.intervals import to_mask
from ...common.kernel_ridge import gaussian_kernel
from ..training_set import ABSENT, PRESENT, UNKNOWN, TrainingExcerpt
from .description import Describer
from .pieces import sounds_of
from .ridge import described, in_corpus, stacked
from .training import centroid_rows

MOST_PIECES, MARGIN, NEAREST = 1500, 4, 2
UNLIKE_SHARE = 0.65  # Of the sounds that stand out.
WINDOW = 32
OUT_OF_REACH = 2.0  # Times the distance within which the examples lie from each other.
LEAST_SHARE = 0.15  # However common the sound, the time least like it is taken for other.


def with_other_sounds(
    corpus: Sequence[Snips],
    excerpts: Sequence[TrainingExcerpt],
    labels: np.ndarray,
    band: np.ndarray,
    rng: np.random.Generator,
) -> list[TrainingExcerpt]:
    """`excerpts`, with each of `labels` absent from the background, from the other labels' events,
    and from the sounds that are least like its own. It must be a sound that stands out."""
    loud = [sounds_of(each.snips(corpus)) for each in excerpts]
    events = stacked([each.events for each in excerpts])
    pieces = stacked([np.insert(each, 2, -1, axis=1) for each in loud])
    pieces = pieces[np.sort(rng.permutation(len(pieces))[:MOST_PIECES])]
    rows = in_corpus(excerpts, np.vstack([events, pieces]))
    sounds = [(corpus[part], first, stop) for part, first, stop, _ in rows.tolist()]
    odds = np.where(rows[:, 3] < 0, 1 / max(len(pieces), 1), 1 / len(events))
    describer = Describer.of(sounds, odds, band, True, rng)
    blocks = described(describer, corpus, rows)
    vectors = describer.standardised(blocks).vectors(blocks)
    kernel = gaussian_kernel(vectors[len(events) :], vectors[: len(events)])
    knowns = [each.known.copy() for each in excerpts]
    for known, own in zip(knowns, loud, strict=True):
        is_background = ~to_mask(np.add(own, [-MARGIN, MARGIN]), len(known))
        is_other = is_background | (known == PRESENT).any(axis=1)
        known[:, labels] = np.where(
            is_other[:, None] & (known[:, labels] == UNKNOWN), ABSENT, known[:, labels]
        )
    for label in labels if len(pieces) else ():
        likeness = np.sort(kernel[:, events[:, 3] == label], axis=1)[:, -NEAREST:].mean(axis=1)
        for at, first, stop, _ in pieces[likeness < np.quantile(likeness, UNLIKE_SHARE)].tolist():
            states = knowns[at][max(first - MARGIN, 0) : stop + MARGIN, label]
            states[states == UNKNOWN] = ABSENT
    return [replace(each, known=known) for each, known in zip(excerpts, knowns, strict=True)]


def with_other_time(
    corpus: Sequence[Snips], excerpts: Sequence[TrainingExcerpt], labels: np.ndarray
) -> list[TrainingExcerpt]:
    """`excerpts`, with each of `labels` absent wherever whole frames are far from its examples.

    This serves a sound that is long or steady, and so does not stand out.
    """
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
