"""The short-time Fourier transform: whole, with its inverse, or in groups that fit the cache."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from .kernels import cut_windows

CACHED_SAMPLES = 1 << 17
SKEW = 16  # Rows a power of two apart would compete for the same places in the cache.


def hann(width: int) -> np.ndarray:
    """The periodic Hann window."""
    return np.hanning(width + 1)[:-1]


@dataclass(frozen=True, eq=False)
class Stft:
    """Frame `i` begins at sample `i * hop - lead`, rounded down. Beyond both ends lie zeros."""

    taper: np.ndarray
    hop: float
    lead: int
    size: int | None = None
    """Of the FFT. By default the taper's."""

    def __call__(self, samples: np.ndarray, count: int | None = None) -> np.ndarray:
        """Shape (frames, bins), for `count` frames or all that begin before the end."""
        return scipy.fft.rfft(self.windows(samples, count), self.size)

    def windows(self, samples: np.ndarray, count: int | None = None) -> np.ndarray:
        """The tapered samples of each frame."""
        if count is None:
            count = math.ceil((len(samples) + self.lead) / self.hop)
        padded = np.pad(samples, (self.lead, len(self.taper) + math.ceil(self.hop)))
        starts = (np.arange(count) * self.hop).astype(int)
        windows = sliding_window_view(padded, len(self.taper))[starts]
        windows *= self.taper
        return windows

    def inverse(self, spectra: np.ndarray, length: int) -> np.ndarray:
        """The `length` float32 samples whose spectra are nearest. The hop must be whole."""
        width = len(self.taper)
        frames = scipy.fft.irfft(spectra, self.size or width)[:, :width] * self.taper
        total, weight = (
            _overlap_added(each, int(self.hop))[self.lead : self.lead + length]
            for each in (frames, np.broadcast_to(self.taper**2, frames.shape))
        )
        return (total / weight).astype(np.float32)


def grouped_spectra(
    samples: np.ndarray, starts: np.ndarray, taper: np.ndarray, size: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """The quick way: the spectra of the windows at `starts`, less their means, a few at a time."""
    for rows, windows in grouped_windows(samples, starts, taper, size):
        yield rows, scipy.fft.rfft(windows)


def grouped_windows(
    samples: np.ndarray, starts: np.ndarray, taper: np.ndarray, size: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """The windows of `grouped_spectra`. Each group overwrites the one before."""
    step = max(CACHED_SAMPLES // size, 8)
    windows = np.zeros((min(step, len(starts)), size + SKEW), np.float32)
    for first in range(0, len(starts), step):
        rows = slice(first, first + step)
        cut_windows(samples, starts[rows], taper, windows)
        yield rows, windows[: len(starts) - first, :size]


def _overlap_added(frames: np.ndarray, hop: int) -> np.ndarray:
    count, width = frames.shape
    total = np.zeros((count + width // hop + 1, hop))
    for shift, first in enumerate(range(0, width, hop)):
        part = frames[:, first : first + hop]
        total[shift : shift + count, : part.shape[1]] += part
    return total.ravel()
