"""An event beside the pulses before it: whether it comes early, and how it differs from them.

A premature heartbeat or a knock among a machine's strokes is odd only against its own recording.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....snips import Snips
from ...common.modulation import FAINT_AROUND, FAINT_EVENT, REACH, Modulation
from ...common.standardiser import Standardiser
from .description import BEFORE, frames_around, last_frames
from .network import heard_picture

LONGEST_PULSE = BEFORE // 8  # Frames. Longer events leave too few before them to give a pace.
PROMINENT = 0.4  # Of the level of the strong frames nearby.
FEWEST_PULSES, WIDEST = 3, 0.7  # The latter bounds the logarithm of each ratio.
OWN, DIFFERENCE, RATIOS = 0.25, 0.36, 1.44
"""What each part is multiplied by in the squared distance between events."""


@dataclass(frozen=True, eq=False)
class Rhythm:
    standardiser: Standardiser

    def __call__(self, vectors: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
        """The events' own `vectors`, widened by their `rhythm_blocks`."""
        difference = self.standardiser(blocks[0], DIFFERENCE)
        return np.hstack([vectors * np.sqrt(OWN), difference, blocks[1] * np.sqrt(RATIOS)])


def rhythm_blocks(band: np.ndarray, snips: Snips, events: np.ndarray) -> list[np.ndarray]:
    """For rows of (first, stop): the modulation less that around, and three ratios."""
    own, around = last_frames(events), frames_around(snips, events)
    begin = int(around.min()) - REACH
    picture = heard_picture(snips, begin, int(around.max()) + REACH - begin, band)
    modulation, levels = Modulation(picture), np.sqrt(np.square(picture, dtype=float).sum(axis=1))
    ratios = [
        pulse_ratios(levels[since - begin : until - begin], first - since, stop - since)
        for first, stop, since, until in np.c_[own, around].tolist()
    ]
    usual = modulation(around - begin, FAINT_AROUND)
    return [modulation(own - begin, FAINT_EVENT) - usual, np.array(ratios)]


def pulse_ratios(levels: np.ndarray, first: int, stop: int) -> np.ndarray:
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
