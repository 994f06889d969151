"""Short everyday sounds, and a few that happen only once."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from .signals import Signal, at_level, burst, clock, curve, faded, mixed, noise, struck, tone


def alarm(rng: Generator) -> Signal:
    """Groups of beeps, at a pitch and pace that differ from one timer to the next."""
    pitch, length = rng.uniform(1900, 2500), rng.uniform(0.07, 0.1)
    beep = faded(tone(curve((pitch, pitch), length), (1, 0.08, 0.3, 0, 0.1)), 0.004, 0.006)
    beeps, groups = rng.integers(3, 5), rng.integers(2, 4)
    slots = [group * (beeps + 1.5) + n for group in range(groups) for n in range(beeps)]
    return Signal(mixed((1.8 * length * slot, beep) for slot in slots))


def ringtone(rng: Generator) -> Signal:
    """A marimba phrase that is the same, sample for sample, every time."""
    semitones = (0, 7, 4, 12, 9, 7, 2, 11, 7, 14, 12)
    slots = (0, 1, 2, 3, 5, 6, 8, 9, 10, 11, 13)
    pitches = [659 * 2 ** (semitone / 12) for semitone in semitones]
    notes = [
        struck([(p, 1, 0.11), (3.9 * p, 0.4, 0.05), (6.8 * p, 0.1, 0.02)], 0.35) for p in pitches
    ]
    return Signal(mixed((0.14 * slot, note) for slot, note in zip(slots, notes, strict=True)))


def knock(rng: Generator) -> Signal:
    """Knuckles on a door, three to five times."""
    door = rng.uniform(0.8, 1.25) * np.array([125, 210, 345, 560, 890, 1400])
    pace = rng.uniform(0.16, 0.24)

    def rap() -> np.ndarray:
        strengths = rng.uniform(0.5, 1, 6) * (0.8, 1, 0.9, 0.7, 0.5, 0.3)
        body = struck(zip(door, strengths, 0.45 / np.sqrt(door), strict=True), 0.13)
        return mixed([(0, body), (0, 0.5 * burst(rng, 0.02, {1500: 0, 10000: -25}))])

    starts = [pace * (n + rng.uniform(0, 0.1)) for n in range(rng.integers(3, 6))]
    return Signal(mixed((start - starts[0], rap() * rng.uniform(0.7, 1)) for start in starts))


def clink(rng: Generator) -> Signal:
    """A spoon against a cup."""
    cup = rng.uniform(1900, 3000) * rng.normal((1, 1.6, 2.3, 3.1, 3.8), 0.03)
    gaps = [0, *rng.uniform(0.09, 0.2, rng.integers(1, 5))]
    taps = (
        struck(zip(cup, rng.uniform(0.2, 1, 5), 170 / cup, strict=True), 0.25) * rng.uniform(0.5, 1)
        for _ in gaps
    )
    return Signal(mixed(zip(np.cumsum(gaps), taps, strict=True)))


def dog(rng: Generator) -> Signal:
    """Two to four barks."""
    size = rng.uniform(0.75, 1.3)

    def bark() -> np.ndarray:
        seconds = rng.uniform(0.14, 0.22)
        contour = size * rng.normal((300, 470, 490, 420, 270), 15)
        pitch = curve(contour, seconds) * curve(rng.normal(1, 0.04, 50), seconds)
        voiced = at_level(tone(pitch, (0.6, 1, 0.9, 0.5, 0.3, 0.25, 0.12, 0.06)))
        rough = noise(rng, seconds, {150: -25, 700 * size: 0, 1600 * size: -4, 9000: -40})
        return faded(voiced + 0.5 * rough, 0.012, 0.7 * seconds) * rng.uniform(0.7, 1)

    gaps = [0, *rng.uniform(0.28, 0.45, rng.integers(1, 4))]
    return Signal(mixed((start, bark()) for start in np.cumsum(gaps)))


def car(rng: Generator) -> Signal:
    """Tyres and an engine, whose pitch drops as they pass."""
    seconds = rng.uniform(3, 4.5)
    position = curve((-2, 2), seconds)
    nearness = 1 / (1 + position**2)
    pitch = rng.uniform(55, 95) * (1 - 0.06 * np.tanh(2 * position))
    engine = at_level(tone(pitch, rng.uniform(0.3, 1, 10) / np.arange(1, 11) ** 0.7))
    roar = noise(rng, seconds, {40: -5, 400: -4, rng.uniform(800, 1200): 0, 8000: -40})
    hiss = noise(rng, seconds, {600: -20, 2000: 0, 12000: -22})
    return Signal(faded((0.6 * engine + roar + 0.5 * hiss * nearness) * nearness, 0.3, 0.3))


def owl(rng: Generator) -> Signal:
    """A long hoot, a short one, and a wavering one."""
    pitch = rng.uniform(520, 680)

    def hoot(seconds: float, waver: float) -> np.ndarray:
        wobble = np.sin(2 * np.pi * rng.uniform(10, 13) * clock(seconds))
        contour = curve(pitch * rng.normal((0.88, 1.02, 1.03, 1, 0.9), 0.01), seconds)
        voiced = tone(contour * (1 + waver * wobble), (1, 0.1, 0.04))
        return faded(voiced * (1 + 10 * waver * wobble), 0.04, seconds / 3)

    second = rng.uniform(0.7, 0.9)
    hoots = hoot(rng.uniform(0.4, 0.55), 0), 0.6 * hoot(0.12, 0), hoot(rng.uniform(0.7, 1), 0.03)
    return Signal(mixed(zip((0, second, second + 0.25), hoots, strict=True)))


def siren(rng: Generator) -> Signal:
    time = clock(5)
    pitch = (1000 - 330 * np.cos(2 * np.pi * rng.uniform(0.55, 0.7) * time)) * (1 - 0.012 * time)
    return Signal(faded(tone(pitch, (1, 0.3, 0.45, 0.1, 0.2)), 0.6, 0.8))


def glass(rng: Generator) -> Signal:
    """A glass breaks, and its pieces scatter."""

    def shard(start: float) -> np.ndarray:
        modes = [(pitch, 1, rng.uniform(0.01, 0.06)) for pitch in rng.uniform(2500, 11000, 4)]
        return struck(modes, 0.2) * rng.uniform(0.1, 0.5) * (1.2 - start)

    crash = 1.5 * burst(rng, 0.35, {200: -15, 4000: 0, 12000: -3})
    return Signal(mixed([(0, crash), *((start, shard(start)) for start in rng.random(45) ** 2)]))


def creak(rng: Generator) -> Signal:
    """A dry hinge."""
    contour = curve(rng.normal((180, 260, 420, 380, 620, 700, 450), 25), 1.6)
    pitch = contour * curve(rng.normal(1, 0.03, 70), 1.6)
    return Signal(faded(tone(pitch, rng.uniform(0.1, 1, 14)), 0.05, 0.15))


def bell(rng: Generator) -> Signal:
    """Three strokes from a tower."""
    pitch = rng.uniform(310, 350)
    ratios = (0.5, 1, 1.19, 1.5, 2, 2.51, 3.01, 4.1, 5.4, 6.8)
    stroke = struck([(pitch * r, rng.uniform(0.5, 1) / r**0.4, 1.1 / r**0.6) for r in ratios], 2.2)
    return Signal(mixed((1.2 * n, stroke) for n in range(3)))
