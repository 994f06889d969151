"""The steady sound of each place."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from .signals import RATE, add, at_level, burst, count, curve, faded, noise, struck, tone
from .speech import VOICES, utterance


def garden(rng: Generator, seconds: float) -> np.ndarray:
    """Air, and gusts in the leaves."""
    air = noise(rng, seconds, {20: -5, 80: 0, 500: -14, 3000: -27, 12000: -38})
    leaves = noise(rng, seconds, {300: -25, 2500: 0, 6000: -2, 12000: -12})
    return air + 0.22 * leaves * _drift(rng, seconds, 2.5, 3)


def kitchen(rng: Generator, seconds: float) -> np.ndarray:
    """A humming fridge and a wall clock."""
    track = noise(rng, seconds, {20: -8, 120: 0, 700: -10, 1500: -20, 12000: -36})
    track += _loop(tone(curve((50, 50), 1), (0.3, 1, 0.2, 0.6, 0, 0.35, 0, 0.2, 0, 0.1)), seconds)
    ticks = [struck([(pitch, 2, 0.004), (2.3 * pitch, 1.2, 0.003)], 0.03) for pitch in (1700, 2000)]
    for second in range(int(seconds)):
        add(track, second, ticks[second % 2])
    return track


def street(rng: Generator, seconds: float) -> np.ndarray:
    """The rumble of traffic, swelling and ebbing."""
    rumble = noise(rng, seconds, {20: -6, 60: 0, 250: -12, 1000: -24, 12000: -55})
    tyres = noise(rng, seconds, {100: -15, 900: 0, 2500: -12, 12000: -35})
    return rumble * _drift(rng, seconds, 3, 1.5) + 0.55 * tyres * _drift(rng, seconds, 2, 2.5)


def office(rng: Generator, seconds: float) -> np.ndarray:
    """Ventilation, the whine of a fan, and someone typing in bursts."""
    track = noise(rng, seconds, {20: -10, 180: 0, 320: 2, 600: -12, 4000: -17, 12000: -40})
    track += 0.09 * _loop(tone(curve((740, 740), 1), (1, 0.4)), seconds)
    keys = [burst(rng, 0.03, {300: -12, rng.uniform(1500, 3500): 0, 12000: -15}) for _ in range(8)]
    pauses = (rng.random(int(5 * seconds)) < 0.09) * rng.uniform(0.5, 2.5, int(5 * seconds))
    _scatter(rng, track, keys, np.cumsum(rng.uniform(0.08, 0.2, len(pauses)) + pauses), 1.3)
    return track


def cafe(rng: Generator, seconds: float) -> np.ndarray:
    """A murmur of far voices, too many to follow."""
    talk = [utterance(rng, voice) for voice in [*VOICES.values()] * 4]
    murmur = np.zeros(count(seconds), np.float32)
    _scatter(rng, murmur, talk, rng.uniform(0, seconds, int(7 * seconds)), 1)
    room = noise(rng, seconds, {20: -15, 200: -3, 500: 0, 2000: -10, 12000: -32})
    return at_level(murmur) + 0.9 * room


def rain(rng: Generator, seconds: float) -> np.ndarray:
    """A shower, with near drops."""
    track = noise(rng, seconds, {20: -10, 200: -4, 1500: 0, 6000: -2, 12000: -9})
    track *= _drift(rng, seconds, 4, 1)
    splashes = [burst(rng, 0.012, {300: -20, p: 0, 12000: -12}) for p in rng.uniform(1e3, 7e3, 20)]
    drips = [faded(tone(curve((p, 1.4 * p), 0.02)), 0.001, 0.018) for p in rng.uniform(900, 3e3, 8)]
    _scatter(rng, track, splashes + drips, rng.uniform(0, seconds, int(45 * seconds)), 3)
    return track


def night(rng: Generator, seconds: float) -> np.ndarray:
    """Three crickets in still air."""
    track = noise(rng, seconds, {20: 0, 200: -12, 2000: -30, 4000: -30, 4600: -17, 5400: -32})
    for pitch, period, strength in ((4450, 0.43, 2.2), (4800, 0.37, 1.2), (7400, 0.61, 0.6)):
        pulse = faded(tone(curve((1.02 * pitch, 0.98 * pitch), 0.03)), 0.006, 0.02)
        chirps = [np.tile(pulse, pulses) for pulses in (3, 4, 4)]
        starts = np.cumsum(rng.normal(period, 0.012, int(seconds / period)))
        _scatter(rng, track, chirps, starts, strength)
    return track


def _drift(rng: Generator, seconds: float, period: float, decibels: float) -> np.ndarray:
    """A gain that wanders by about `decibels`, turning every `period` seconds."""
    return curve(10 ** (rng.normal(0, decibels, int(seconds / period) + 2) / 20), seconds)


def _loop(second: np.ndarray, seconds: float) -> np.ndarray:
    return np.tile(second[:RATE], int(seconds) + 1)[: count(seconds)]


def _scatter(
    rng: Generator, track: np.ndarray, sounds: list[np.ndarray], starts: np.ndarray, strength: float
) -> None:
    choices = rng.integers(len(sounds), size=len(starts)).tolist()
    gains = (strength * rng.uniform(0.45, 1, len(starts))).tolist()
    for start, choice, gain in zip(starts.tolist(), choices, gains, strict=True):
        add(track, start, gain * sounds[choice])
