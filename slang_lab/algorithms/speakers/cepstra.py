"""Cepstrum and pitch of voiced frames, which say most about a speaker and least about noise."""

from __future__ import annotations

import numpy as np
import scipy.fft
import soxr
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ...audio.measure import Measure, MeasuredPiece
from ...features.frames import filter_bank
from ...features.grid import Grid
from ...features.stft import Stft

RATE = 8000
"""The telephone band is in every recording of speech, so a voice is the same at any sample rate."""
PER_SECOND = 50
GRID = Grid("speakers", window=2 / PER_SECOND, hop=1 / PER_SECOND, low=60, high=3800, bands=40)
COEFFICIENTS = 24
"""More than words need: the finer ones describe the speaker's voice."""
PITCH_LAGS = slice(RATE // 400, RATE // 64)
"""Pitches from 64 to 400 Hz."""
VOICED = 0.25
"""The autocorrelation from which a frame is voiced."""
BELOW_LOUDEST_DB, ABOVE_QUIETEST_DB = 30, 6
"""Within a second either way, a frame must lie near the loudest and above the quietest."""
OCTAVE = 4
"""Pitch is scaled to vary about as much as a coefficient does."""

ROW = np.dtype([("frame", "<u4"), ("features", "<f2", COEFFICIENTS + 1)])


def _rows(piece: MeasuredPiece) -> np.ndarray:
    samples = soxr.resample(piece.samples, piece.sample_rate, RATE)
    bank, hop = filter_bank(GRID, RATE), RATE // PER_SECOND
    windows = Stft(bank.taper, hop, hop).windows(samples, len(samples) // hop + 1)
    bands = np.abs(scipy.fft.rfft(windows)) ** 2 @ bank.weights.T
    level = 10 * np.log10(bands[:, 3:].sum(axis=1) + 1e-12)
    frames = np.arange(len(level)) + piece.origin * PER_SECOND
    kept = np.flatnonzero(
        (level > maximum_filter1d(level, 2 * PER_SECOND + 1) - BELOW_LOUDEST_DB)
        & (level > minimum_filter1d(level, 2 * PER_SECOND + 1) + ABOVE_QUIETEST_DB)
        & (frames >= piece.start * PER_SECOND)
        & (frames < piece.end * PER_SECOND)
    )
    voicing, pitch = _pitch(windows[kept])
    kept, pitch = kept[voicing > VOICED], pitch[voicing > VOICED]
    floor = 1e-6 * bands[kept].sum(axis=1, keepdims=True)
    rows = np.empty(len(kept), ROW)
    rows["frame"] = frames[kept]
    # Without the first coefficient, gain has no effect.
    cepstra = scipy.fft.dct(np.log(bands[kept] + floor), norm="ortho")
    rows["features"] = np.c_[cepstra[:, 1 : COEFFICIENTS + 1], OCTAVE * np.log2(pitch / 100)]
    return rows


def _pitch(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How well the band of 60 Hz to 2 kHz repeats, and at what frequency."""
    spectra = np.abs(scipy.fft.rfft(windows, 512)[:, :129])
    spectra[:, :4] = 0
    alike = scipy.fft.irfft(spectra, 512)
    lags = alike[:, PITCH_LAGS].argmax(axis=1) + PITCH_LAGS.start
    return alike[np.arange(len(lags)), lags] / (alike[:, 0] + 1e-12), RATE / lags


CEPSTRA = Measure("speakers-1", _rows, margin=2)
"""A `ROW` for each voiced frame that stands out. Frame `i` is centred on `i / PER_SECOND`."""
