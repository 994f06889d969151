"""From voiced moments to stretches: those that are speech, and those that could be."""

from __future__ import annotations

import numpy as np
import soxr

from ...audio.measure import Measure, MeasuredPiece
from ...audio.playback import band_passed
from ...spans.intervals import join, peaks, true_runs
from .periodicity import CLEARLY_VOICED, VOICED, beating, suspicion, voicing
from .spectra import FRAMES_PER_SECOND

PAUSE_SECONDS, PAD_SECONDS = 1.5, 0.16
"""Speech runs on over shorter pauses, and unvoiced sounds reach this far beyond the voice."""
SUSPECT = 1.85
"""The strength from which the privacy screen takes a frame for a trace of voice."""
SUSPECT_PAUSE_SECONDS, SUSPECT_PAD_SECONDS = 3, 2
"""Far wider than for speech, since a word that slips through costs more than a lost second."""
SUSPECT_REACH = SUSPECT_PAUSE_SECONDS + SUSPECT_PAD_SECONDS
"""How far from a trace of voice a moment can be withheld for it."""
VOICE_BAND = (2_000, 8_000)
"""A band above the first is judged on its own, and one above the second holds no words."""


def traces(samples: np.ndarray, rate: int, band: tuple[float, float] | None = None) -> np.ndarray:
    """Each frame's trace of a voice in what is played: the whole sound, or only a high `band`.

    Noise can hide a voice's beat in a band and leave its words, so vowels below it count too.
    """
    found = voicing(samples, rate)
    whole = suspicion(found, samples, rate)
    if band is None:
        return whole
    wide = 2 * VOICE_BAND[1]
    played = band_passed(soxr.resample(samples, rate, wide), wide, band)
    in_band = beating(played, wide, np.ones(len(found.strength), bool))
    return np.maximum(in_band, whole * found.has_formant)


def _rows(piece: MeasuredPiece) -> np.ndarray:
    found = voicing(piece.samples, piece.sample_rate)
    strength = suspicion(found, piece.samples, piece.sample_rate)
    rows = np.c_[strength, found.clarity * ~found.is_sustained].astype(np.float16)
    first = (piece.start - piece.origin) * FRAMES_PER_SECOND
    return rows[first : first + VOICING.seconds * FRAMES_PER_SECOND]


VOICING = Measure("voicing-8", _rows, margin=5)
"""A row of strength and clarity for each frame. Sustained sound has no clarity."""


def spoken(clarity: np.ndarray, duration: float) -> np.ndarray:
    """Rows of start, end and score: voiced stretches with at least one clear syllable."""
    runs = _runs(clarity > VOICED, PAUSE_SECONDS, PAD_SECONDS)
    found = _scored(runs, clarity, CLEARLY_VOICED, duration)
    return found[found[:, 2] >= 0.5]


def suspected(strength: np.ndarray, duration: float) -> np.ndarray:
    """Rows of start, end and score: all that is near any trace of a voice."""
    runs = _runs(~(strength <= SUSPECT), SUSPECT_PAUSE_SECONDS, SUSPECT_PAD_SECONDS)
    return _scored(runs, strength, SUSPECT, duration)


def _runs(voiced: np.ndarray, pause: float, pad: float) -> np.ndarray:
    """Rows of first and stop frame. Runs are padded, and joined where less than `pause` is left."""
    reach = round(pad * FRAMES_PER_SECOND)
    runs = join(true_runs(voiced), pause * FRAMES_PER_SECOND + 2 * reach - 1)
    return (runs + np.array([-reach, reach])).clip(0, len(voiced))


def _scored(runs: np.ndarray, values: np.ndarray, threshold: float, duration: float) -> np.ndarray:
    """The score is 0.5 where a run's peak is at `threshold`, and rises towards 1."""
    scores = 1 - threshold / (2 * peaks(values, runs).astype(float))
    return np.c_[np.minimum(runs / FRAMES_PER_SECOND, duration), scores]
