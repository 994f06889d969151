"""Change points by the Bayesian information criterion (Chen and Gopalakrishnan, 1998)."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ..._base.parallel import in_groups, ordered_map
from .background import Background

WINDOW = 15
"""Seconds on each side of a candidate."""
CLOSEST = 8
"""Seconds between changes: about half a window, within which one change gives several peaks."""
LONGEST_PIECE = 60
"""A change too slow for the windows shows as a difference between pieces."""
LEAST_VARIANCE = 0.25
"""Half a decibel is no difference, however steady the sound."""
CHUNK_SECONDS = 3600


def delta_bic(features: np.ndarray, weights: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """For the edge before each row, how much better two diagonal Gaussians explain the `WINDOW`
    rows on each side than one does, less the price of the second. No window crosses one of
    `stretches`, which are edges from 0 to the number of rows."""
    rows = features.astype(float)
    moments = np.c_[np.ones(len(rows)), rows, rows**2] * weights[:, None]
    sums = np.vstack([np.zeros(moments.shape[1]), moments.cumsum(axis=0)])
    edges, lengths = np.arange(len(rows)), np.diff(stretches)
    before = sums[:-1] - sums[np.maximum(edges - WINDOW, stretches[:-1].repeat(lengths))]
    after = sums[np.minimum(edges + WINDOW, stretches[1:].repeat(lengths))] - sums[:-1]

    def cost(window: np.ndarray) -> np.ndarray:
        means, squares = np.hsplit(window[:, 1:] / np.maximum(window[:, :1], 1e-9), 2)
        return window[:, 0] / 2 * np.log(squares - means**2 + LEAST_VARIANCE).sum(axis=1)

    both = before + after
    price = rows.shape[1] * np.log(np.maximum(both[:, 0], 2))
    return cost(both) - cost(before) - cost(after) - price


def pieces(sound: Background, timelines: np.ndarray) -> np.ndarray:
    """The edges, in rows, of pieces that each hold one background. `timelines` are edges too."""
    stretches = (
        (first, min(first + CHUNK_SECONDS, stop))
        for start, stop in pairwise(timelines.tolist())
        for first in range(start, stop, CHUNK_SECONDS)
    )

    def changes(group: list[tuple[int, int]]) -> np.ndarray:
        first, stop = group[0][0], group[-1][1]
        edges = np.array([first, *(end for _, end in group)]) - first
        return first + _changes(delta_bic(*sound.cut(first, stop), edges), edges)

    groups = in_groups(stretches, lambda each: each[1] - each[0], CHUNK_SECONDS)
    starts = np.concatenate(list(ordered_map(changes, groups)))
    lengths = np.diff(starts, append=timelines[-1])
    counts = -(-lengths // LONGEST_PIECE)
    steps = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    inner = steps * (lengths / counts).repeat(counts) + starts.repeat(counts)
    return np.r_[inner, timelines[-1]].astype(int)


def _changes(gain: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """The start of each stretch, and the peaks in it."""
    from scipy.signal import find_peaks  # Opening a project would wait a third of a second for it.

    # A peak must not hide one in the next stretch, so they are set apart.
    gaps = stretches[1:].repeat(CLOSEST)
    peaks = find_peaks(np.insert(gain, gaps, -1), height=0, distance=CLOSEST)[0]
    return np.union1d(stretches[:-1], np.insert(np.arange(len(gain)), gaps, 0)[peaks])
