"""How strongly each moment repeats at the pitch of a voice, once steady sound is set aside."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr
from scipy import fft, ndimage

from .spectra import FRAMES_PER_SECOND, background, transform

RATE = 4_000
"""A voice's clearest harmonics lie below 2 kHz, and a low rate is quick."""
VOICED, CLEARLY_VOICED = 2.7, 3.5
"""Of clarity. Speech goes on above the first, and must somewhere pass the second."""
STFT = transform(RATE)
HERTZ = fft.rfftfreq(STFT.size, 1 / RATE)
PITCHES = 70 * 2 ** (np.arange(133) / 36)
"""From 70 Hz to 890 Hz, in thirds of a semitone."""
VOICE_PITCHES = int(np.searchsorted(PITCHES, 400))  # Those above are there to expose animals.
LOW_BINS = int(np.searchsorted(HERTZ, 500))
WEIGHTS = ((HERTZ > 70) / (1 + (HERTZ / 600) ** 2)).astype(np.float32)
"""Low harmonics count most. Below 70 Hz lies only rumble."""
SUBBAND_BINS = 41
"""320 Hz: wider than the spacing of most voices' harmonics, and narrower than a vowel's shape."""
ABOVE_BACKGROUND = 5  # Power under this many times the background hardly counts.
LEAST_TILT = 2  # Rooms and the open air usually have ten times or more.
SHRILL = 0.8
"""A sound that repeats this well, in proportion, above the pitch of a voice is an animal."""
ENVELOPE_WEIGHT, LEAST_DEPTH = 0.6, 0.35  # A tone has a level envelope.
BODY_HERTZ, LEAST_BODY = 350, 0.5
"""Nearly every voice rises above the background below this frequency. Noise alone gives 0.35."""
LEAST_FORMANT = 0.6
MOST_TILT = 3  # Under louder lows, a voice's body may be hidden and not absent.
SONG_PITCH = int(np.searchsorted(PITCHES, 330))
SONG_FRAMES, SONG_SHARE = 25, 0.55
"""A sound with no body is song if, within a quarter of a second, it repeats so well that high."""
TREBLE_RATE, LEAST_TREBLE, TREBLE_RISE = 16_000, 0.1, 10
"""A treble syllable has this share of the power below 2 kHz above it, and rises tenfold there."""
TRAIN_FRAMES, TRAIN_SHARE = 3 * FRAMES_PER_SECOND + 1, 0.15
"""Birds sing such syllables in trains. A lone word, however shrill, fills too little of 3 s."""
BEAT_WEIGHT, BEAT_FRAMES, BEAT_SHARE, LEAST_BEAT_SLOPE = 0.74, 11, 0.88, 0.25
"""Song in an envelope repeats higher than a voice, whose lowest harmonics beat most."""
AVERAGE_FRAMES = 2 * FRAMES_PER_SECOND + 1
"""2 s, over which a machine holds its period and a voice does not."""
TRACK_FRAMES, GLIDE_STEPS = 7, 3
"""A track lasts 140 ms, about a vowel, and glides by up to a semitone a frame."""
HELD_FRAMES, MOST_HELD = 6, 0.45
"""Upper harmonics that correlate by more than this share over 120 ms are those of a note."""
PARTIAL_BINS, ENVELOPE_BINS = slice(5, 128), 21  # 40 Hz to 1 kHz.
SYLLABLE_FRAMES, PASSAGE_FRAMES = 31, 5 * FRAMES_PER_SECOND + 1
"""A rise in level is measured within 0.6 s, and whether sound is sustained over 5 s."""
RISE_PER_HELD, ENOUGH_RISE = 70, 14  # Decibels: for each unit of correlation, and at most.


class Voicing(NamedTuple):
    """A value for each fiftieth of a second."""

    strength: np.ndarray
    """The autocorrelation along the best track of a voice's pitch. Any loud, low sound has some."""
    clarity: np.ndarray
    """Strength against what noise of that level would give, or 0 if it is no human voice."""
    pitch: np.ndarray
    is_sustained: np.ndarray
    """Whether the seconds around hold their partials and their level, as bands and engines do."""
    lacks_lows: np.ndarray
    """Whether the background is hardly louder at a voice's pitch than above it, as if filtered."""
    is_bodiless: np.ndarray
    """Whether nothing rises at a voice's lowest harmonics, as in song or after a filter."""
    is_top_heavy: np.ndarray
    """Whether the sound, with its background, is about as loud above those harmonics as at them."""
    has_formant: np.ndarray
    """Whether the sound rises from 500 Hz to 1.1 kHz, as vowels do and coos and thumps do not."""
    song: np.ndarray
    """As `strength`, at the pitches of low song."""
    slope: np.ndarray
    """How much more the sound rises below 400 Hz than above."""


def voicing(samples: np.ndarray, sample_rate: int) -> Voicing:
    count = -(-len(samples) * FRAMES_PER_SECOND // sample_rate)
    power = np.abs(STFT(soxr.resample(samples, sample_rate, RATE), count)) ** 2
    steady = background(power)
    excess = np.log(1 + power / (ABOVE_BACKGROUND * steady))
    # Levelling each subband leaves the ripple of its harmonics, whatever the formants do.
    ripple = excess - ndimage.uniform_filter1d(excess, SUBBAND_BINS, axis=1)
    tracks = _tracks(_less_local_average(_autocorrelation(ripple)))
    best = tracks[:, :VOICE_PITCHES].argmax(axis=1)
    strength = tracks[np.arange(count), best]
    by_chance = np.sqrt(np.abs(_along_track(ripple**2 @ WEIGHTS**2) / (WEIGHTS @ WEIGHTS)))
    is_shrill = tracks[:, VOICE_PITCHES:].max(axis=1) > SHRILL * strength
    is_other = is_shrill | _is_thin(excess) | _is_held(ripple)
    clarity = np.where(is_other, 0, strength / (by_chance + 0.2))
    is_sustained = _is_sustained(power, steady, clarity > VOICED)
    lacks_lows = _mean_in(steady, 100, 400) < LEAST_TILT * _mean_in(steady, 1_000, 1_800)
    lows, highs = (
        ndimage.correlate1d(_mean_in(power, *each), np.ones(TRACK_FRAMES))
        for each in ((70, BODY_HERTZ), (BODY_HERTZ, 1_560))
    )
    return Voicing(
        strength,
        clarity,
        PITCHES[best],
        is_sustained,
        lacks_lows,
        is_bodiless=_along_track(_mean_in(excess, 70, BODY_HERTZ)) < LEAST_BODY,
        is_top_heavy=lows < MOST_TILT * highs,
        has_formant=_along_track(_mean_in(excess, 500, 1_100)) > LEAST_FORMANT,
        song=tracks[:, SONG_PITCH:].max(axis=1),
        slope=_along_track(_mean_in(excess, 75, 400) - _mean_in(excess, 400, 1_560)),
    )


def suspicion(found: Voicing, samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Strength, but not of low song, and also of a voice that a filter has thinned."""
    song = ndimage.maximum_filter1d(found.song * found.is_top_heavy, SONG_FRAMES)
    may_be_song = found.is_bodiless & _in_treble_train(samples, sample_rate, len(song))
    is_song = may_be_song & found.is_top_heavy & (song > SONG_SHARE * found.strength)
    strength = found.strength * ~is_song
    if not found.lacks_lows.any():
        return strength
    upper = soxr.resample(samples, sample_rate, 2 * RATE)
    return np.maximum(strength, beating(upper, 2 * RATE, may_be_song) * found.lacks_lows)


def beating(samples: np.ndarray, sample_rate: int, may_be_song: np.ndarray) -> np.ndarray:
    """The strength of the envelope, which keeps a voice's pitch when its lows are gone."""
    count = len(may_be_song)
    samples = np.pad(samples, (0, count * sample_rate // FRAMES_PER_SECOND - len(samples)))
    envelope = np.abs(fft.ifft(fft.rfft(samples), len(samples)))
    beat, frames = voicing(envelope, sample_rate), envelope.reshape(count, -1)
    is_deep = _along_track(frames.std(axis=1) - LEAST_DEPTH * frames.mean(axis=1)) > 0
    is_low = ndimage.maximum_filter1d(beat.song, BEAT_FRAMES) < BEAT_SHARE * beat.strength
    as_voice = BEAT_WEIGHT * (is_low & (beat.slope > LEAST_BEAT_SLOPE))
    return beat.strength * is_deep * np.where(may_be_song, as_voice, ENVELOPE_WEIGHT)


def _in_treble_train(samples: np.ndarray, sample_rate: int, count: int) -> np.ndarray:
    stft = replace(transform(TREBLE_RATE), size=None)
    power = np.abs(stft(soxr.resample(samples, sample_rate, TREBLE_RATE), count)) ** 2
    first, split = np.searchsorted(fft.rfftfreq(len(stft.taper), 1 / TREBLE_RATE), [70, RATE / 2])
    low, treble = power[:, first:split].sum(axis=1), power[:, split:].sum(axis=1)
    trough = ndimage.minimum_filter1d(treble, SONG_FRAMES)
    is_syllable = treble > np.maximum(LEAST_TREBLE * low, TREBLE_RISE * trough)
    return ndimage.uniform_filter1d(is_syllable.astype(float), TRAIN_FRAMES) > TRAIN_SHARE


def _mean_in(rows: np.ndarray, low: float, high: float) -> np.ndarray:
    return rows[:, (low < HERTZ) & (high > HERTZ)].mean(axis=1)


def _autocorrelation(ripple: np.ndarray) -> np.ndarray:
    """Shape (frames, pitches). High subbands only second the low ones, which birds leave empty."""
    cosines = _cosines()
    low = ripple[:, :LOW_BINS] @ cosines[:LOW_BINS]
    return low + np.minimum(ripple[:, LOW_BINS:] @ cosines[LOW_BINS:], np.maximum(low, 0) / 2)


def _less_local_average(correlation: np.ndarray) -> np.ndarray:
    """A machine holds its period and so cancels itself. A voice moves on."""
    average = ndimage.uniform_filter1d(correlation, AVERAGE_FRAMES, axis=0, mode="constant")
    return correlation - np.maximum(average, 0)


def _is_thin(excess: np.ndarray) -> np.ndarray:
    """Whether the sound lacks the body that a voice has below 400 Hz, as a bark does."""
    return _along_track(_mean_in(excess, 75, 400) - _mean_in(excess, 400, 1_560) / 2) < 0


def _is_held(ripple: np.ndarray) -> np.ndarray:
    """Whether the upper harmonics around each frame stay in place, as those of notes do."""
    before, after = _either_side(ripple[:, LOW_BINS:])
    surplus = np.vecdot(before, after - MOST_HELD * before)
    return ndimage.uniform_filter1d(surplus, AVERAGE_FRAMES, mode="constant") > 0


def _is_sustained(power: np.ndarray, steady: np.ndarray, is_voiced: np.ndarray) -> np.ndarray:
    """Talk falls away between syllables. The more that partials hold, the further it must."""
    power, steady = power[:, PARTIAL_BINS], steady[:, PARTIAL_BINS]
    levels = np.log(power + 1e-3 * power.mean(axis=1, keepdims=True) + np.float32(1e-30))
    partials = levels - ndimage.uniform_filter1d(levels, ENVELOPE_BINS, axis=1)
    # A steady machine is set aside, in partials and in level, so that it hides no talk.
    partials -= ndimage.uniform_filter1d(partials, PASSAGE_FRAMES, axis=0)
    level = 10 * np.log10((np.maximum(power - 3 * steady, 0) + 1e-3 * steady).sum(axis=1))
    rise = level - ndimage.minimum_filter1d(level, SYLLABLE_FRAMES)
    parts = [
        np.vecdot(*_either_side(partials)),
        np.vecdot(partials, partials),
        rise * is_voiced,
        is_voiced,
    ]
    held, whole, risen, voiced = ndimage.uniform_filter1d(parts, PASSAGE_FRAMES, mode="constant")
    return risen * whole < np.minimum(RISE_PER_HELD * held, ENOUGH_RISE * whole) * voiced


def _either_side(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows before and after each, `HELD_FRAMES` apart."""
    padded = np.pad(rows, ((HELD_FRAMES // 2, HELD_FRAMES // 2), (0, 0)))
    return padded[:-HELD_FRAMES], padded[HELD_FRAMES:]


def _along_track(values: np.ndarray) -> np.ndarray:
    return ndimage.uniform_filter1d(values, TRACK_FRAMES)


@cache
def _cosines() -> np.ndarray:
    """The transform from a spectrum to each pitch's lag, scaled so that noise favours none."""
    harmonic = HERTZ[:, None] / PITCHES
    cosines = np.cos(2 * np.pi * harmonic) * WEIGHTS[:, None]
    cosines *= np.select([harmonic > 0.75, harmonic > 0.25], [1, 0.5])  # 0 Hz is no harmonic.
    ripple = cosines - ndimage.uniform_filter1d(cosines, SUBBAND_BINS, axis=0)
    spread = np.linalg.norm(ndimage.gaussian_filter1d(ripple, 1.2, axis=0), axis=0)
    return (cosines / spread).astype(np.float32)


def _tracks(correlation: np.ndarray) -> np.ndarray:
    """The mean along the best gliding track that has its middle at each frame and pitch."""
    return (_lead_in(correlation) + correlation + _lead_in(correlation[::-1])[::-1]) / TRACK_FRAMES


def _lead_in(correlation: np.ndarray) -> np.ndarray:
    """The highest sum over half a track that leads up to each frame and pitch."""
    best = np.zeros_like(correlation)
    for _ in range(TRACK_FRAMES // 2):
        before = (best + correlation)[:-1]
        best[1:] = before
        for step in range(1, GLIDE_STEPS + 1):
            np.maximum(best[1:, step:], before[:, :-step], out=best[1:, step:])
            np.maximum(best[1:, :-step], before[:, step:], out=best[1:, :-step])
    return best
