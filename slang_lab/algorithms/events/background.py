"""The steady part of a recording, judged from the sound on both sides of each moment."""

from __future__ import annotations

import numpy as np

BLOCK = 8
"""Frames that are averaged before the background is judged."""
STEP, REACH = 32, 64
"""The background is judged every `STEP` blocks, from `REACH` blocks on either side."""
QUIET_SHARE = 0.15
"""The background is this quantile of a band, which holds even where it is mostly busy."""
DEEPEST = 1e-6  # A quieter background, such as digital silence, counts as this share of the peak.
EMPTIEST = 0.1  # Of the median band. A band that a filter has emptied holds only leakage.


def background(power: np.ndarray) -> np.ndarray:
    """The steady part of `power`, in its shape of (frames, bands): each band's low quantile."""
    size = min(BLOCK, len(power))
    blocks = power[: len(power) // size * size].reshape(-1, size, power.shape[1])
    blocks = np.einsum("ijk->ki", blocks, order="C") / np.float32(size)
    totals, levels, floors = blocks.sum(axis=0), [], []
    for middle in range(STEP // 2, len(power) // BLOCK + STEP // 2 + 1, STEP):
        near = slice(max(middle - REACH, 0), middle + REACH)
        levels.append(np.sort(blocks[:, near])[:, int(QUIET_SHARE * len(totals[near]))])
        floors.append(DEEPEST * totals[near].max() / power.shape[1] + 1e-20)
    least = np.maximum(floors, EMPTIEST * np.median(levels, axis=1))
    return np.repeat(np.maximum(levels, least[:, None]), STEP * BLOCK, axis=0)[: len(power)]
