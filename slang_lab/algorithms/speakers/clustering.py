"""Split a few minutes of voiced frames among their speakers, by BIC.

Speakers are Gaussians that share one covariance. A turn of a second or two holds too few sounds
to give a covariance of its own: that would tell what was said rather than who said it.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from ..common.viterbi import cheapest_path

# Lengths are in voiced frames.
SYLLABLE = 12
SHORTEST_TURN = 25
COMPARED = 50
"""On each side of a possible change."""
PAUSE = 15
"""A gap of this many frames of time, 0.3 s, is a pause."""

FLOOR = 0.3
"""Added to each variance, so that whitening does not blow up a steady feature."""
BETWEEN_SYLLABLES = 0.75
"""The weight of the variation between syllables, beside that within one."""
MERGE_WEIGHT = 2.7
"""Of BIC's penalty. Frames are not independent, so plain BIC finds too many speakers."""
DRIFT = 0.08
"""One voice wanders this far, in squared deviations a feature, however long it is heard."""
SWITCH_COST = 20.0
SWITCH_COST_IN_PAUSE = 6.0
"""Nats for a change of speaker, which is likelier in a pause."""


def cluster(frames: np.ndarray, features: np.ndarray) -> np.ndarray:
    """A speaker's number for each row of `features`. `frames` are their places in time."""
    if len(frames) < 2 * SHORTEST_TURN:
        return np.zeros(len(frames), int)
    rows = normalised(features)
    owners = merged(rows, np.searchsorted(changes(rows), np.arange(len(rows)), "right"))
    costs = np.where(np.diff(frames, prepend=0) > PAUSE, SWITCH_COST_IN_PAUSE, SWITCH_COST)
    for _ in range(2):
        counts, sums = _totals(rows, owners)
        means = sums / counts[:, None]
        path = cheapest_path((means**2).sum(axis=1) / 2 - rows @ means.T, costs)
        owners = merged(rows, np.unique(path, return_inverse=True)[1])
    return owners


def normalised(features: np.ndarray) -> np.ndarray:
    """Centred, and whitened by how one voice varies within a syllable and between two."""
    smooth = uniform_filter1d(features, SYLLABLE, axis=0)
    within, between = features - smooth, smooth[SYLLABLE:] - smooth[:-SYLLABLE]
    covariance = (
        np.cov(within.T) + BETWEEN_SYLLABLES * np.cov(between.T) + FLOOR * np.eye(features.shape[1])
    )
    return (features - features.mean(axis=0)) @ np.linalg.cholesky(np.linalg.inv(covariance))


def _delta_bic(
    gap: np.ndarray, one: np.ndarray, other: ArrayLike, weight: float = 1, drift: float = 0
) -> np.ndarray:
    """Above 0 for two speakers, given the `gap` between the means of `one` and `other` rows."""
    gain = one * other / (one + other) * ((gap**2).mean(axis=-1) - drift)
    return gap.shape[-1] / 2 * (gain - weight * np.log(one + other))


def changes(rows: np.ndarray) -> np.ndarray:
    """The rows at which the frames before and after are most clearly two speakers'."""
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
    at = np.arange(SHORTEST_TURN, len(rows) - SHORTEST_TURN + 1)
    before, after = np.minimum(at, COMPARED), np.minimum(len(rows) - at, COMPARED)
    gap = (sums[at + after] - sums[at]) / after[:, None]
    gap -= (sums[at] - sums[at - before]) / before[:, None]
    return at[find_peaks(_delta_bic(gap, before, after), 0, distance=SHORTEST_TURN)[0]]


def merged(rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Join the two most alike of the numbered groups, until BIC keeps all apart."""
    counts, sums = _totals(rows, owners)
    into = np.arange(len(counts))

    def against_all(one: int) -> np.ndarray:
        gaps = sums / counts[:, None] - sums[one] / counts[one]
        gains = _delta_bic(gaps, counts, counts[one], MERGE_WEIGHT, DRIFT)
        gains[(into != np.arange(len(into))) | (into == one)] = np.inf
        return gains

    gains = np.array([against_all(each) for each in range(len(into))])
    while gains.min() < 0:
        kept, gone = divmod(int(gains.argmin()), len(gains))
        counts[kept] += counts[gone]
        sums[kept] += sums[gone]
        into[into == gone] = kept
        gains[gone] = gains[:, gone] = np.inf
        gains[kept] = gains[:, kept] = against_all(kept)
    return np.unique(into, return_inverse=True)[1][owners]


def _totals(rows: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sums = np.column_stack([np.bincount(owners, column) for column in rows.T])
    return np.bincount(owners), sums
