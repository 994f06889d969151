"""How clearly each moment has the pitch of a voice, once steady sound is set aside."""

from __future__ import annotations

from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from ..audio.measures import Measure, Piece

FRAMES_PER_SECOND = 50
RATE, WINDOW, SIZE = 4_000, 256, 512
HOP = RATE // FRAMES_PER_SECOND
HERTZ = fft.rfftfreq(SIZE, 1 / RATE)
PITCHES = 70 * 2 ** (np.arange(133) / 36)
HIGHEST_VOICE = 330
SUBBAND_BINS = 41


def voicing(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """The strength of the clearest track of a voice's pitch, in each frame."""
    count = -(-len(samples) * FRAMES_PER_SECOND // sample_rate)
    low = np.pad(soxr.resample(samples, sample_rate, RATE), ((WINDOW - HOP) // 2, WINDOW))
    frames = sliding_window_view(low, WINDOW)[::HOP][:count]
    power = np.abs(fft.rfft(frames * np.hanning(WINDOW).astype(np.float32), SIZE)) ** 2 + 1e-20
    floor = ndimage.uniform_filter(power, (10, 3))[::10]
    floor = ndimage.uniform_filter1d(ndimage.minimum_filter1d(floor, 15, axis=0), 15, axis=0)
    floor = np.repeat(floor, 10, axis=0)[:count] + power[:, 90:].mean(axis=1, keepdims=True)
    excess = np.log1p(power / (2 * np.maximum(floor, 1e-20)))
    envelope = ndimage.uniform_filter1d(excess, SUBBAND_BINS, axis=1)
    ripple = (excess - envelope) / np.sqrt(envelope + 0.1)
    correlation = ripple @ _cosines()
    correlation -= np.maximum(ndimage.uniform_filter1d(correlation, 101, axis=0), 0)
    tracks = correlation
    for _ in range(6):
        tracks = correlation + np.roll(ndimage.maximum_filter1d(tracks, 5, axis=1), 1, axis=0)
    tracks = np.roll(tracks, -3, axis=0) / 7
    voice = tracks[:, PITCHES < HIGHEST_VOICE].max(axis=1)
    return np.where(voice < tracks.max(axis=1), 0, voice)


@cache
def _cosines() -> np.ndarray:
    harmonic = HERTZ[:, None] / PITCHES
    weight = ((HERTZ > 70) / (1 + (HERTZ / 500) ** 2))[:, None]
    cosines = np.cos(2 * np.pi * harmonic) * weight * np.where(harmonic < 0.75, 0.5, 1)
    cosines *= harmonic > 0.25
    ripple = cosines - ndimage.uniform_filter1d(cosines, SUBBAND_BINS, axis=0)
    spread = np.linalg.norm(ndimage.gaussian_filter1d(ripple, 1.2, axis=0), axis=0)
    return (cosines / spread).astype(np.float32)


def _rows(piece: Piece) -> np.ndarray:
    first = (piece.start - piece.origin) * FRAMES_PER_SECOND
    rows = voicing(piece.samples, piece.sample_rate)
    return rows[first : first + VOICING.seconds * FRAMES_PER_SECOND].astype(np.float16)


VOICING = Measure("voicing-0", _rows, margin=4)
