"""A query's own sound, lifted off its background and laid on others.

Snips describe the whole mix, so a bark in rain and a bark by the sea share few. A query that is
written down in several of the project's backgrounds can meet its like in each of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft
import soxr

from ...audio import Sound, Source
from ...features.stft import Stft
from ...snips import SILENCE, Snipper, Snips
from .space import Space
from .stretches import spread_through

BACKGROUNDS = 8
CONSIDERED = 48
SHORTEST_FRAMES = 8
"""Fewer do not show a sound's spectrum apart from its background's."""
LONGEST_FRAMES = 512
"""A longer query is a scene, whose background is part of what is asked for."""
REACH_FRAMES = 150
FLOOR_QUANTILE = 0.3
OVERSUBTRACTION = 2.0
LEAST_RISE = 4.0
"""How many times its background's power a sound must reach, at some frequency, to be lifted."""
UNDERLYING = (0.6, 10.0)
"""The surroundings go on under a sound if, where it is weakest, it has about their power."""
BAND_SLACK = 1.1
TOGETHER = 0.4


class Setting(NamedTuple):
    """The query's sound on one background, and that background alone."""

    mix: Snips
    background: Snips


class Lifted(NamedTuple):
    sound: Sound
    """The span and as much on both sides as its snips look at: in a song, the next notes."""
    start: float
    end: float
    """Where the span lies in `sound`."""
    background: np.ndarray
    """The quietest samples near it."""


def lifted(
    audio: Source, start: float, end: float, band: tuple[float, float], snipper: Snipper
) -> Lifted | None:
    """What rises, within `band`, above the span's surroundings. None if nothing clearly does."""
    rate, grid = audio.sample_rate, snipper.grid
    first, stop = max(round(start * rate), 0), min(round(end * rate), audio.length)
    length, half = stop - first, scipy.fft.next_fast_len(grid.width(rate) // 2, real=True)
    reach = length + round(REACH_FRAMES * grid.hop * rate)
    before, after = min(reach, first), min(reach, audio.length - stop)
    if not SHORTEST_FRAMES <= length / (grid.hop * rate) <= LONGEST_FRAMES or before + after < max(
        length, 8 * half
    ):
        return None
    samples = audio.read(first - before, stop + after)
    around = np.r_[samples[:before], samples[before + length :]]
    # Noise has exponentially distributed power, so a low quantile gives its mean despite events.
    floor = np.quantile(np.abs(_spectra(around, half)[1:-2]) ** 2, FLOOR_QUANTILE, axis=0)
    floor = floor / -np.log1p(-FLOOR_QUANTILE) + 1e-20
    power = _blurred(np.abs(_spectra(samples[before : before + length], half)) ** 2)
    hertz = np.fft.rfftfreq(2 * half, 1 / rate)
    rise = power.mean(axis=0) / _blurred(floor[None])[0]
    lowest = np.quantile(rise[(grid.low <= hertz) & (hertz <= grid.high)], 0.1)
    wanted = (max(band[0] / BAND_SLACK, grid.low) <= hertz + hertz[1] / 2) & (
        hertz - hertz[1] / 2 <= min(band[1] * BAND_SLACK, grid.high)
    )
    if not UNDERLYING[0] <= lowest <= UNDERLYING[1] or (rise * wanted).max() < LEAST_RISE:
        return None
    wanted = _with_its_own(_rising(power, floor) * power, wanted)
    margin = round((snipper.context * grid.hop + grid.window) * rate)
    lead = min(margin, before)
    wide = samples[before - lead : before + length + margin]
    spectra = _spectra(wide, half)
    spectra *= _rising(_blurred(np.abs(spectra) ** 2), floor) * wanted
    sound = Sound(_transform(half).inverse(spectra, len(wide)), rate)
    return Lifted(sound, lead / rate, (lead + length) / rate, _quietest(around, len(wide)))


def quiet_places(corpus: Sequence[Snips], width: int, space: Space) -> list[Snips]:
    """Quiet stretches from all over `corpus` that differ as much as typical ones can."""
    quiet = []
    for each in spread_through(corpus, 4 * width, CONSIDERED):
        parts = [each.part(at, at + width) for at in range(0, max(len(each) - width, 0) + 1, width)]
        part = min(parts, key=lambda part: part.levels.max())
        quiet += [part] if (part[0] != SILENCE).any() else []
    vectors = space.vectors(quiet)
    likeness, served, chosen = vectors @ vectors.T, np.zeros(len(quiet)), list[int]()
    for _ in quiet[:BACKGROUNDS]:
        chosen.append(int(np.maximum(likeness, served).sum(axis=1).argmax()))
        served = np.maximum(served, likeness[chosen[-1]])
    return [quiet[at] for at in dict.fromkeys(chosen)]


def settings(query: Lifted, backgrounds: Sequence[Sound], snipper: Snipper) -> list[Setting]:
    """The sound on its own background and on each of the others, at the level of its own."""
    rate, own = query.sound.sample_rate, query.background
    call, found = query.sound.samples, []
    for each in [Sound(own, rate), *backgrounds]:
        bed = each.samples
        if each.sample_rate != rate:
            bed = soxr.resample(bed, each.sample_rate, rate)
        bed = np.pad(bed, (0, max(len(call) - len(bed), 0)), "reflect")[: len(call)]
        bed = bed * (own.std() / (bed.std() + np.float32(1e-12)))
        both = (snipper.snip(Sound(samples, rate)) for samples in (bed + call, bed))
        found.append(Setting(*(s.crop(query.start, query.end) for s in both)))
    return found


def _rising(power: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The share of each bin to keep."""
    return np.maximum(1 - OVERSUBTRACTION * floor / (power + 1e-30), 0)


def _with_its_own(power: np.ndarray, band: np.ndarray) -> np.ndarray:
    """The bins of `band`, and those below or above it if they swell and fade with it.

    A box is often drawn round the strongest part of a call, whose other harmonics still belong.
    """
    inside, bins = np.sqrt(power[:, band].sum(axis=1)), np.arange(len(band))
    inside -= inside.mean()
    for side in (bins < bins[band][0], bins > bins[band][-1]):
        swell = np.sqrt(power[:, side].sum(axis=1))
        swell -= swell.mean()
        if swell @ inside > TOGETHER * np.linalg.norm(swell) * np.linalg.norm(inside):
            band = band | side
    return band


def _transform(half: int) -> Stft:
    taper = np.sin(np.pi * (np.arange(2 * half, dtype=np.float32) + 0.5) / (2 * half))
    return Stft(taper, half, half)


def _spectra(samples: np.ndarray, half: int) -> np.ndarray:
    return _transform(half)(samples, len(samples) // half + 2)


def _blurred(power: np.ndarray) -> np.ndarray:
    power = np.pad(power, 1, "edge")
    power = power[:-2] + power[1:-1] + power[2:]
    return (power[:, :-2] + power[:, 1:-1] + power[:, 2:]) / 9


def _quietest(samples: np.ndarray, length: int) -> np.ndarray:
    length = min(length, len(samples))
    energy = np.r_[0, np.cumsum(samples.astype(float) ** 2)]
    first = (energy[length:] - energy[:-length]).argmin()
    return samples[first : first + length]
