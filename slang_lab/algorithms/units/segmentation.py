"""Cut band powers into sounds that stand out from their background."""

from __future__ import annotations

import numba
import numpy as np

from ...spans.intervals import peaks, true_runs

BLOCK = 8
"""Frames that are averaged before the background is judged."""
STEP, REACH = 32, 64
"""The background is judged every `STEP` blocks, from `REACH` blocks on either side."""
QUIET_SHARE = 0.15
"""The background is this quantile of a band, which holds even where it is mostly busy."""
DEEPEST = 1e-6  # A quieter background, such as digital silence, counts as this share of the peak.
EDGE_DB, PEAK_DB, CLEAR_DB = 5.0, 8.0, 20.0
"""Over the background: where a sound begins, what it must reach, and what is clearly one."""
TAIL_DB = 30.0
"""A sound ends this far below its peak, so that a loud one does not gain its echo."""
VALLEY_SHARE, VALLEY_DB, DEEP_VALLEY_DB = 0.5, 6.0, 22.0
"""A dip of 6 dB splits a sound if it is also half of its height, or 22 dB."""
FEWEST_FRAMES, MOST_FRAMES = 6, 500
"""Fewer frames have no shape, and more would be their own background."""


def background(power: np.ndarray) -> np.ndarray:
    """The steady part of `power`, in its shape of (frames, bands): each band's low quantile."""
    size = min(BLOCK, len(power))
    blocks = power[: len(power) // size * size].reshape(-1, size, power.shape[1]).mean(axis=1)
    levels = []
    for middle in range(STEP // 2, len(power) // BLOCK + STEP // 2 + 1, STEP):
        near = blocks[max(middle - REACH, 0) : middle + REACH]
        rank = int(QUIET_SHARE * len(near))
        floor = max(DEEPEST * float(near.sum(axis=1).max()) / power.shape[1], 1e-20)
        levels.append(np.maximum(np.partition(near, rank, axis=0)[rank], floor))
    return np.repeat(levels, STEP * BLOCK, axis=0)[: len(power)]


def salience(power: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """Each frame's dB over the background. Bands count alike, so rumble hides no whistle."""
    return 10 * np.log10(np.maximum((power / steady).mean(axis=1), 1))


def cut(level: np.ndarray) -> np.ndarray:
    """The first frame and the stop of each sound in a `salience`, shape (sounds, 2)."""
    runs = true_runs(level > EDGE_DB)
    found = _divided(level, runs)
    lengths = found[:, 1] - found[:, 0]
    return found[(lengths >= FEWEST_FRAMES) & (lengths <= MOST_FRAMES)]


def clear_lengths(level: np.ndarray) -> np.ndarray:
    """The frames in each sound that stands well out and is no click, even if `cut` drops it."""
    found = _divided(level, true_runs(level > EDGE_DB))
    lengths = np.diff(found)[peaks(level, found) > CLEAR_DB, 0]
    return lengths[lengths >= FEWEST_FRAMES / 2]


@numba.njit(cache=True, nogil=True)
def _divided(level: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Each run, split at its deep valleys, with each part trimmed to what is near its peak."""
    found, count = np.empty((len(level), 2), np.int64), 0
    ahead = np.empty_like(level)
    waiting = [(runs[row, 0], runs[row, 1]) for row in range(len(runs) - 1, -1, -1)]
    while waiting:
        first, stop = waiting.pop()
        peak = level[stop - 1]
        for at in range(stop - 1, first - 1, -1):
            peak = ahead[at] = max(peak, level[at])
        if peak < PEAK_DB:
            continue
        behind, valley, deepest = level[first], -1, VALLEY_DB
        for at in range(first, stop):
            behind = max(behind, level[at])
            rim = min(behind, ahead[at])
            depth = rim - level[at]
            if depth > deepest and depth > min(VALLEY_SHARE * rim, DEEP_VALLEY_DB):
                valley, deepest = at, depth
        if valley >= 0:
            waiting.append((valley + 1, stop))
            waiting.append((first, valley))
            continue
        while level[first] < peak - TAIL_DB:
            first += 1
        while level[stop - 1] < peak - TAIL_DB:
            stop -= 1
        found[count, 0], found[count, 1] = first, stop
        count += 1
    return found[:count]
