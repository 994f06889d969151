"""A small band: melody, chords, bass and drums, four bars at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from .signals import Signal, burst, clock, curve, faded, mixed, struck, tone

MAJOR = (0, 2, 4, 5, 7, 9, 11)
# The scale degree at the root of each bar's chord.
PROGRESSIONS = ((0, 5, 3, 4), (0, 4, 5, 3), (5, 3, 0, 4), (0, 3, 1, 4), (1, 4, 0, 5))
# Note lengths in beats, for one bar.
RHYTHMS = ((1, 0.5, 0.5, 1, 1), (1.5, 0.5, 1, 1), (0.5, 0.5, 1, 0.5, 0.5, 1), (1, 1, 2))
LEADS = ((1, 0.3, 0.12, 0.05), (1, 0.05, 0.5, 0.04, 0.25, 0, 0.1), (1, 0.6, 0.45, 0.3, 0.2, 0.1))

Notes = Iterator[tuple[float, np.ndarray]]


def tune(rng: Generator) -> Signal:
    beat = 60 / rng.uniform(104, 132)
    tonic = 220 * 2 ** (int(rng.integers(-3, 5)) / 12)
    roots = PROGRESSIONS[rng.integers(len(PROGRESSIONS))]
    notes = [*_melody(rng, roots, tonic, beat), *_backing(roots, tonic, beat), *_drums(rng, beat)]
    return Signal(mixed((beats * beat, samples) for beats, samples in notes))


def keys(pitch: float, seconds: float) -> np.ndarray:
    """A note of an electric piano."""
    return struck([(pitch * n, 1 / n**1.4, 0.7 / n**0.7) for n in range(1, 6)], seconds)


def _pitch(tonic: float, degree: int) -> float:
    octave, step = divmod(int(degree), 7)
    return tonic * 2 ** (octave + MAJOR[step] / 12)


def _melody(rng: Generator, roots: tuple[int, ...], tonic: float, beat: float) -> Notes:
    """Each bar starts on the nearest note of its chord and moves by steps. The last comes home."""
    harmonics = LEADS[rng.integers(len(LEADS))]
    first, second = (RHYTHMS[index] for index in rng.permutation(len(RHYTHMS))[:2])
    degree, position = 9, 0.0
    for root, rhythm in zip((*roots, 0), (first, second, first, second, (2,)), strict=True):
        chord = np.array([note for note in range(6, 15) if (note - root) % 7 in (0, 2, 4)])
        degree = chord[np.abs(chord - degree).argmin()]
        for beats in rhythm:
            time = clock(0.92 * beats * beat)
            vibrato = 1 + 0.006 * np.minimum(3 * time, 1) * np.sin(2 * np.pi * 5.5 * time)
            note = tone(_pitch(tonic, degree) * vibrato, harmonics) * np.exp(-time)
            yield position, rng.uniform(0.5, 0.65) * faded(note, 0.02, 0.05)
            position += beats
            degree = np.clip(degree + rng.choice([-2, -1, -1, 1, 1, 2]), 5, 15)


def _backing(roots: tuple[int, ...], tonic: float, beat: float) -> Notes:
    for bar, root in enumerate((*roots, 0)):
        triad = [_pitch(tonic, (root + third) % 7) for third in (0, 2, 4)]
        chord = 0.25 * mixed((0.008 * n, keys(note, 2 * beat)) for n, note in enumerate(triad))
        bass = 0.5 * keys(_pitch(tonic, root) / 4, 1.4 * beat)
        is_ending = bar == len(roots)
        for position in (0,) if is_ending else (0, 1.5, 2.5):
            yield 4 * bar + position, chord if position != 2.5 else chord * 0.6
            yield 4 * bar + position, bass


def _drums(rng: Generator, beat: float) -> Notes:
    kick = faded(tone(curve((140, 70, 52, 48), 0.16)), 0.001, 0.14)
    snare = 0.35 * burst(rng, 0.18, {100: -20, 220: 6, 500: -3, 5000: -3, 12000: -15})
    hat = 0.14 * burst(rng, min(0.07, beat / 4), {3000: -40, 8000: 0})
    for position in range(16):
        yield position, (snare if position % 2 else kick) * rng.uniform(0.75, 0.95)
        yield position, hat * rng.uniform(0.8, 1)
        yield position + 0.5, hat * rng.uniform(0.5, 0.7)
    yield 16, kick
