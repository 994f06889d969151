"""Spectra that are long enough to part a voice's harmonics, and the steady sound beneath them."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...features.stft import Stft

FRAMES_PER_SECOND = 50
WINDOW_SECONDS = 0.064
"""Four periods of the lowest voice."""
BLOCK_FRAMES = 10
"""A fifth of a second: short enough to fit between words."""
BACKGROUND_BLOCKS = 15
"""3 s, which nearly always hold a pause."""
SHORT_BLOCKS, VALLEY_BINS = 8, 15
"""Under 1.6 s of sound, the background is the least within 120 Hz."""
DEEPEST = 1e-7  # Of a frame's mean power. Below this lies only what the window leaks.


def transform(rate: int) -> Stft:
    """Its bins are 7.8 Hz apart, and frame n is centred on the nth fiftieth of a second."""
    hop, width = rate // FRAMES_PER_SECOND, round(WINDOW_SECONDS * rate)
    return Stft(np.hanning(width).astype(np.float32), hop, (width - hop) // 2, 2 * width)


def background(power: np.ndarray) -> np.ndarray:
    """Each bin's power in the quietest fifths of a second, up to three seconds either way."""
    count = max(len(power) // BLOCK_FRAMES, 1)
    blocks = power[: count * BLOCK_FRAMES].reshape(count, -1, power.shape[1]).mean(axis=1)
    blocks = _mean_of(blocks, 3, axis=1)
    if count < SHORT_BLOCKS:  # So short a sound may be all voice: look between harmonics.
        blocks = ndimage.minimum_filter1d(blocks, VALLEY_BINS, axis=1)
    quietest = ndimage.minimum_filter1d(blocks, BACKGROUND_BLOCKS, axis=0)
    steady = _mean_of(quietest, BACKGROUND_BLOCKS, axis=0)
    steady = steady[np.minimum(np.arange(len(power)) // BLOCK_FRAMES, count - 1)]
    return steady + (DEEPEST * power.mean(axis=1, keepdims=True) + np.float32(1e-30))


def _mean_of(power: np.ndarray, count: int, axis: int) -> np.ndarray:
    """A running total would carry a loud sound's rounding error into the silence after it."""
    return ndimage.correlate1d(power, np.full(count, 1 / count), axis)
