"""Spectra that are long enough to part a voice's harmonics, and the steady sound beneath them."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

FRAMES_PER_SECOND = 50
WINDOW_SECONDS = 0.064
BLOCK_FRAMES = 10
BACKGROUND_BLOCKS = 15
SHORT_BLOCKS, VALLEY_BINS = 8, 15
DEEPEST = 1e-7  # Of a frame's mean power. Below this lies only what the window leaks.


def window(rate: int) -> np.ndarray:
    return np.hanning(round(WINDOW_SECONDS * rate)).astype(np.float32)


def spectra(samples: np.ndarray, rate: int) -> np.ndarray:
    """Shape (frames, bins), 7.8 Hz apart. Frame n is centred on the nth fiftieth of a second."""
    hop, taper = rate // FRAMES_PER_SECOND, window(rate)
    padded = np.pad(samples, ((len(taper) - hop) // 2, len(taper)))
    frames = sliding_window_view(padded, len(taper))[: len(samples) : hop]
    return fft.rfft(frames * taper, 2 * len(taper))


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
