"""A block of frames, and the spectra that featurizers share."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.fft

from . import kernels
from .grid import COARSE_BANDS, Grid
from .stft import grouped_spectra, grouped_windows, hann

DYNAMIC_RANGE = 1e-7  # Bands this far below their frame hold only codec and rounding noise.


class FilterBank:
    """A grid's taper and triangular bands, laid on the FFT bins of one sample rate.

    The bands of a `fine` grid follow the grid's own, and share its Fourier transform.
    """

    def __init__(self, grid: Grid, sample_rate: int, fine: Grid | None = None) -> None:
        width = grid.width(sample_rate)
        self.size = scipy.fft.next_fast_len(width, real=True)
        self.frequencies = np.fft.rfftfreq(self.size, 1 / sample_rate)
        window = hann(width)
        # Scaled so that the bins add up to the mean square of the samples, at any rate.
        self.taper = (window * np.sqrt(2 / (self.size * np.sum(window**2)))).astype(np.float32)
        corners = [
            edges[band : band + 3]
            for edges in (each.edges for each in (grid, fine) if each)
            for band in range(len(edges) - 2)
        ]
        self.weights = np.array(
            [np.interp(self.frequencies, each, [0, 1, 0]) for each in corners], np.float32
        )
        used = self.weights > 0
        first, counts = used.argmax(axis=1), used.sum(axis=1)
        self._sparse = (first, np.r_[0, counts.cumsum()], self.weights[used] / 4)
        bins, half = np.arange((first + counts).max()), self.size // 2
        if self.size % 2:  # Its samples cannot be paired. These turns leave each bin as it is.
            places, turns = [bins, bins], np.full(len(bins), -1j)
        else:
            places, turns = [bins % half, -bins % half], np.exp(2j * np.pi * bins / self.size)
        self._unpairing = np.column_stack(places), turns.astype(np.complex64)

    def spectra(self, signal: np.ndarray, starts: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        return grouped_spectra(signal, starts, self.taper, self.size)

    def band_power(self, signal: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Shape (windows, bands), for the windows that begin at `starts`."""
        mel = np.empty((len(starts), len(self.weights)), np.float32)
        for rows, windows in grouped_windows(signal, starts, self.taper, self.size):
            if self.size % 2:
                spectra = scipy.fft.rfft(windows.T, axis=0)
            else:  # As complex numbers, pairs of samples take a fifth less time.
                spectra = scipy.fft.fft(windows.view(np.complex64).T, axis=0)
            power = kernels.bin_power(
                np.ascontiguousarray(spectra).view(np.float32), *self._unpairing
            )
            kernels.sum_bands(power, *self._sparse, mel[rows])
        return mel


filter_bank = lru_cache(maxsize=64)(FilterBank)


class Frames:
    """Consecutive frames of one recording, as a featurizer gets them. Rows are frames.

    The first and last `context` rows are only there to be looked at, and are cut from the result.
    """

    def __init__(
        self,
        grid: Grid,
        sample_rate: int,
        signal: np.ndarray,
        starts: np.ndarray,
        context: int,
        first: int,
        bands: np.ndarray,
    ) -> None:
        self.grid, self.sample_rate, self.context = grid, sample_rate, context
        self.first = first
        """The recording's frame in the first row after the context."""
        self.bank = filter_bank(grid, sample_rate)
        self._signal, self._starts = signal, starts
        self.mel = np.ascontiguousarray(bands[:, : grid.bands])
        """Power in each band."""
        self.fine = bands[:, grid.bands :]
        """Power in the bands of a fine grid, if the chunker has one."""
        total = self.mel.sum(axis=1)
        quietest = np.float32(10 ** (grid.silence / 10) / grid.bands)
        self.level = 10 * np.log10(np.maximum(total, quietest))
        """The level of the whole band, in dB of full scale."""
        floor = np.maximum(total * np.float32(DYNAMIC_RANGE), quietest)
        self.log_mel = np.maximum(self.mel, floor[:, None])
        """The level of each band, in dB of full scale."""
        np.log(self.log_mel, out=self.log_mel)  # Few processors have a vectorised log10.
        self.log_mel *= np.float32(10 / np.log(10))
        self.coarse = kernels.group_means(self.log_mel, COARSE_BANDS)
        """`log_mel` averaged into 8 bands."""

    def __len__(self) -> int:
        return len(self._starts)

    @property
    def samples(self) -> np.ndarray:
        """The samples of each window, untapered."""
        width = len(self.bank.taper)
        return np.lib.stride_tricks.sliding_window_view(self._signal, width)[self._starts]

    @property
    def power(self) -> np.ndarray:
        """The power spectrum, with a column for each of `frequencies`."""
        spectra = self.bank.spectra(self._signal, self._starts)
        return np.concatenate([each.real**2 + each.imag**2 for _, each in spectra])

    @property
    def frequencies(self) -> np.ndarray:
        return self.bank.frequencies

    def trim(self, rows: np.ndarray) -> np.ndarray:
        """`rows` without the context at both ends."""
        return rows[self.context : len(self) - self.context]


class StackedFrames(Frames):
    """The frames of several short stretches, one after another, each with its own context.

    One call to a kernel then serves them all. It is for built-in featurizers, since a function
    that looked past its context would hear another recording.
    """

    def __init__(self, *frames: Any, lengths: np.ndarray) -> None:
        super().__init__(*frames)
        self.bounds = np.cumsum([0, *lengths])
        """Where each stretch begins once the rows are trimmed, and where the last one ends."""
        stretch = np.repeat(np.arange(len(lengths)), lengths)
        self._kept = np.arange(len(stretch)) + self.context * (2 * stretch + 1)

    def trim(self, rows: np.ndarray) -> np.ndarray:
        return rows[self._kept]
