"""An event beside the pulses before it: whether it comes early, and how it differs from them.

A premature heartbeat or a knock among a machine's strokes is odd only against its own recording.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...common.standardiser import Standardiser

PROMINENT = 0.4  # Of the level of the strong frames nearby.
FEWEST_PULSES, WIDEST = 3, 0.7  # The latter bounds the logarithm of each ratio.
OWN, DIFFERENCE, RATIOS = 0.25, 0.36, 1.44
"""What each part is multiplied by in the squared distance between events."""


@dataclass(frozen=True, eq=False)
class Rhythm:
    standardiser: Standardiser

    def __call__(self, vectors: np.ndarray, blocks: Mapping[str, np.ndarray]) -> np.ndarray:
        """The events' own `vectors`, widened by their ratios and their modulation's contrast."""
        difference = self.standardiser(blocks["contrast"], DIFFERENCE)
        return np.hstack([vectors * np.sqrt(OWN), difference, blocks["ratios"] * np.sqrt(RATIOS)])


def pulse_ratios(picture: np.ndarray, events: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Three for each event. It and its surroundings are rows of (first, stop) in the picture."""
    levels = np.sqrt(np.square(picture, dtype=float).sum(axis=1))
    rows = np.c_[events - around[:, :1], around].tolist()
    return np.array([_ratios(levels[since:until], a, b) for a, b, since, until in rows])


def _ratios(levels: np.ndarray, first: int, stop: int) -> np.ndarray:
    """The logarithms of the intervals before and after some frames, and of their level, each as
    a multiple of what is usual among the earlier pulses. With too few of those, zeros."""
    from scipy.signal import find_peaks  # Slow to import, and most detectors hear no rhythm.

    middle, length = (first + stop) / 2, stop - first
    least = PROMINENT * np.quantile(levels, 0.95)
    peaks = find_peaks(levels, prominence=least, distance=length)[0]
    before, after = peaks[peaks < middle - 0.75 * length], peaks[peaks > middle + 0.75 * length]
    if len(before) < FEWEST_PULSES:
        return np.zeros(3)
    usual = np.median(np.diff(np.r_[before, middle]))
    following = after[0] if len(after) else len(levels) + usual / 4
    level = (levels[first:stop].max() + 1) / (np.median(levels[before]) + 1)
    ratios = (middle - before[-1]) / usual, (following - middle) / usual, level
    return np.log(ratios).clip(-WIDEST, WIDEST)
