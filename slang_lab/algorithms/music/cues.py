"""Cues for music, twice a second: notes that hold their pitch, and a beat."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
import scipy.fft
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ...audio.measure import Measure, MeasuredPiece
from ...features.stft import Stft

RATE = 4000
"""Notes and the beat lie below 2 kHz, and a low rate is quick."""
ROWS_PER_SECOND = 2

NOTE_FRAMES = 32
"""A second. Each is 125 ms long, so bins are 8 Hz wide."""
NOTE_BINS = slice(7, 235)
"""About 60 Hz to 1.9 kHz."""
ENVELOPE_BINS = 15
"""120 Hz. What is wider than this is the envelope, and no partial."""
HELD_FRAMES = 5
"""156 ms, by which a speaking voice has moved on and two windows no longer share a sample."""
HUM_REACH = 5 * NOTE_FRAMES // 2
"""Half of the 5 s on either side in which a partial counts as hum."""

BEAT_FRAMES = 64
"""A second. Each is 31 ms long, so bins are 32 Hz wide."""
BEAT_BAND_EDGES = (1, 3, 5, 8, 12, 17, 24, 33, 45, 60)
BANDS_BELOW = (2, 6, 9)
"""140 Hz, 750 Hz and 1.9 kHz."""
BEAT_LAGS = np.arange(BEAT_FRAMES // 4, 2 * BEAT_FRAMES)
"""Periods from 0.25 to 2 s."""
RATTLE_LAGS = slice(4, 8)
"""Periods of 60 to 110 ms, too quick for a beat."""


def notes(samples: np.ndarray) -> np.ndarray:
    """How well the fine structure of the spectrum lasts: a correlation, the median of 5 s."""
    spectra = _magnitudes(samples, NOTE_FRAMES, 4)[:, NOTE_BINS] + 1e-6
    # The valleys between partials hold only noise, so their depth is cut off.
    partials = np.log(np.maximum(spectra / uniform_filter1d(spectra, ENVELOPE_BINS), 0.75))
    partials -= uniform_filter1d(partials, ENVELOPE_BINS)
    # A hum is what the seconds before or after also hold, even where it starts or stops.
    before, after = (
        uniform_filter1d(partials, 2 * HUM_REACH + 1, axis=0, origin=side * HUM_REACH)
        for side in (1, -1)
    )
    held = np.min([_lasting(partials - hum) for hum in (0, before, after)], axis=0)
    return np.median(_windows(held, NOTE_FRAMES, 5, "reflect"), axis=1)


def beats(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How well onsets recur over 8 s, as correlations: anywhere, and with the bass."""
    power = _magnitudes(samples, BEAT_FRAMES, 2) ** 2
    bands = np.add.reduceat(power, BEAT_BAND_EDGES, axis=1)
    floor = 1e-9 + 1e-4 * maximum_filter1d(bands.sum(axis=1), BEAT_FRAMES)
    levels = np.pad(np.log(bands[:, :-1] + floor[:, None]), ((1, 1), (0, 0)), "edge")
    rises = np.maximum(levels[2:] - levels[:-2], 0)
    bass, low, wide = (_pulse(rises[:, :count].sum(axis=1)) for count in BANDS_BELOW)
    return np.maximum(low, wide), np.minimum(bass, low)


def _magnitudes(samples: np.ndarray, per_second: int, overlap: int) -> np.ndarray:
    hop = RATE / per_second
    width = round(hop * overlap)
    stft = Stft(np.hanning(width).astype(np.float32), hop, width // 2 + 1)
    return np.abs(stft(samples, math.ceil(len(samples) / hop)))


def _windows(
    values: np.ndarray, per_second: int, seconds: int, mode: Literal["reflect", "constant"]
) -> np.ndarray:
    """The `seconds` of `values` around each row."""
    width, step = seconds * per_second, per_second // ROWS_PER_SECOND
    padded = np.pad(values, ((width - step) // 2, (width + step) // 2 - 1), mode)
    return sliding_window_view(padded, width)[::step]


def _lasting(spectra: np.ndarray) -> np.ndarray:
    padded = np.pad(spectra, ((HELD_FRAMES // 2, HELD_FRAMES - HELD_FRAMES // 2), (0, 0)))
    norms = np.sqrt(np.einsum("ij,ij->i", padded, padded) + 0.1)
    early, late = slice(-HELD_FRAMES), slice(HELD_FRAMES, None)
    return np.einsum("ij,ij->i", padded[early], padded[late]) / (norms[early] * norms[late])


def _pulse(onsets: np.ndarray) -> np.ndarray:
    """The best autocorrelation at a period and its double, less that of an engine's fast rattle."""
    onsets = np.sqrt(onsets)
    onsets -= uniform_filter1d(onsets, BEAT_FRAMES // 2)
    windows = _windows(onsets, BEAT_FRAMES, 8, "constant")
    products = scipy.fft.irfft(np.abs(scipy.fft.rfft(windows, 12 * BEAT_FRAMES)) ** 2)
    alike = products[:, : 4 * BEAT_FRAMES] / (products[:, :1] + 1e-3)
    periodic = (alike[:, BEAT_LAGS] + maximum_filter1d(alike, 3)[:, 2 * BEAT_LAGS]) / 2
    return periodic.max(axis=1) - alike[:, RATTLE_LAGS].max(axis=1).clip(0)


def _rows(piece: MeasuredPiece) -> np.ndarray:
    samples = soxr.resample(piece.samples, piece.sample_rate, RATE, "LQ")
    samples = np.pad(samples, (0, 1))  # Resampling may have rounded the last row away.
    first, stop = (
        math.ceil((t - piece.origin) * ROWS_PER_SECOND) for t in (piece.start, piece.end)
    )
    return np.column_stack([notes(samples), *beats(samples)])[first:stop].astype(np.float16)


CUES = Measure("music-2", _rows, margin=8, seconds=120)
"""A row of `notes` and both `beats` for each half second."""
