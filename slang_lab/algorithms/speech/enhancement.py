"""Bring a voice out of noise by keeping the harmonics of its pitch."""

from __future__ import annotations

import numpy as np
import soxr
from scipy import ndimage

from ..._base import checks
from ...audio import Sound
from ...audio.measure import Measure, MeasuredPiece
from .activity import VOICING
from .periodicity import CLEARLY_VOICED, voicing
from .spectra import FRAMES_PER_SECOND, background, transform

RATE = 16_000
HOP = RATE // FRAMES_PER_SECOND
STFT = transform(RATE)
LEAST_GAIN = 0.1
"""Noise is lowered by 20 dB at most. Removing all of it would leave chirping remains."""
SYLLABLE_FRAMES = 15
"""0.3 s, within which a consonant lies beside its vowel."""
VOWEL_HERTZ = 1_000
"""Below this a vowel has most of its power."""
COMB_HERTZ = 1_500  # Higher harmonics stray too far from a multiple of the pitch.


def enhance(sound: Sound) -> Sound:
    """`sound` with its speech brought forward, at the same rate and length, up to 8 kHz.

    Parameters
    ----------
    sound : Sound
        As `project.sound` gives it.

    Returns
    -------
    Sound
        The harmonics of the voice, with other sound lowered by up to 20 dB. It is for listening.

    Examples
    --------
    >>> sl.enhance(project.sound("office.wav", 5, 8))
    """
    checks.instance("sound", sound, Sound, "a sound, as `project.sound` gives")
    return Sound(_ENHANCED.of(sound), sound.sample_rate) if sound.length else sound


def _enhanced(piece: MeasuredPiece) -> np.ndarray:
    rate = piece.sample_rate
    found = voicing(piece.samples, rate)
    spectrum = STFT(soxr.resample(piece.samples, rate, RATE), len(found.pitch))
    gain = _gain(np.abs(spectrum) ** 2, found.pitch, found.clarity)
    samples = soxr.resample(STFT.inverse(spectrum * gain, HOP * len(gain)), RATE, rate)
    return samples[(piece.start - piece.origin) * rate : round((piece.end - piece.origin) * rate)]


_ENHANCED = Measure("enhanced", _enhanced, margin=VOICING.margin, seconds=30)


def _gain(power: np.ndarray, pitch: np.ndarray, clarity: np.ndarray) -> np.ndarray:
    """A Wiener filter that expects the voice on its harmonics, and only noise between them."""
    hertz = np.linspace(0, RATE / 2, power.shape[1], dtype=np.float32)
    voiced = np.clip(clarity / CLEARLY_VOICED, 0, 1)[:, None]
    comb = np.cos(2 * np.pi * hertz / pitch[:, None].astype(np.float32))
    comb *= voiced**2 / (1 + (hertz / COMB_HERTZ) ** 2)
    smooth, steady = ndimage.uniform_filter(power, (3, 5)), background(power)
    voice = np.maximum(smooth / (3 * steady) - 1, 0) * (1 + comb)
    # Consonants lie beside vowels, and are weaker: what is far from them or louder is not speech.
    vowels = np.maximum(power - steady, 0)[:, (hertz > 75) & (hertz < VOWEL_HERTZ)]
    most = _nearby(vowels.mean(axis=1, keepdims=True)) / (1 + (hertz / VOWEL_HERTZ) ** 2)
    limit = np.where(hertz < VOWEL_HERTZ, 1, np.sqrt(most / np.maximum(smooth, most + 1e-30)))
    return np.maximum(voice / (1 + voice) * limit * _nearby(voiced**4), LEAST_GAIN)


def _nearby(values: np.ndarray) -> np.ndarray:
    """The highest value within a syllable's reach, without sudden steps."""
    highest = ndimage.maximum_filter1d(values, SYLLABLE_FRAMES, axis=0)
    return np.abs(ndimage.uniform_filter1d(highest, 5, axis=0))
