"""Change points by the Bayesian information criterion (Chen and Gopalakrishnan, 1998)."""

from __future__ import annotations

import numpy as np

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


def delta_bic(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each edge between rows, how much better two diagonal Gaussians explain the `WINDOW` rows
    on each side than one does, less the price of the second. Shape (rows + 1,)."""
    rows = features.astype(float)
    moments = np.c_[np.ones(len(rows)), rows, rows**2] * weights[:, None]
    sums = np.vstack([np.zeros(moments.shape[1]), moments.cumsum(axis=0)])
    edges = np.arange(len(sums))
    before = sums - sums[np.maximum(edges - WINDOW, 0)]
    after = sums[np.minimum(edges + WINDOW, len(rows))] - sums

    def cost(window: np.ndarray) -> np.ndarray:
        means, squares = np.hsplit(window[:, 1:] / np.maximum(window[:, :1], 1e-9), 2)
        return window[:, 0] / 2 * np.log(squares - means**2 + LEAST_VARIANCE).sum(axis=1)

    both = before + after
    price = rows.shape[1] * np.log(np.maximum(both[:, 0], 2))
    return cost(both) - cost(before) - cost(after) - price


def pieces(timeline: Background) -> np.ndarray:
    """The edges, in rows, of pieces that each hold one background."""
    from scipy.signal import find_peaks  # Opening a project would wait a third of a second for it.

    length, changes = len(timeline.weights), []
    for first in range(0, length, CHUNK_SECONDS):
        gain = delta_bic(*timeline.cut(first, first + CHUNK_SECONDS))
        changes += [first, *(first + find_peaks(gain, height=0, distance=CLOSEST)[0])]
    parts = (
        np.linspace(start, stop, -((start - stop) // LONGEST_PIECE), endpoint=False)
        for start, stop in zip(changes, [*changes[1:], length], strict=True)
    )
    return np.r_[np.concatenate(list(parts)), length].astype(int)
