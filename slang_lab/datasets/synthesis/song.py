"""A bird that sings nine types of syllable by a stochastic grammar."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .signals import Signal, at_level, clock, curve, faded, gain, in_turn, noise, tone

# Each rule lists its expansions with their probabilities. Lower-case letters are syllables.
SONG_GRAMMAR: dict[str, dict[tuple[str, ...], float]] = {
    "Song": {("Intro", "Verse", "Verse", "Coda"): 0.6, ("Intro", *["Verse"] * 3, "Coda"): 0.4},
    "Intro": {("a", "a"): 0.6, ("a", "a", "a"): 0.4},
    "Verse": {("Motif", "Trill"): 0.6, ("Motif", "Turn", "Turn"): 0.4},
    "Motif": {("b", "c", "d"): 1.0},
    "Trill": {("e", "e", "e"): 0.6, ("e", "Trill"): 0.4},
    "Turn": {("f", "g"): 1.0},
    "Coda": {("h", "i"): 0.7, ("h", "h", "i"): 0.3},
}
BREATH: dict[float, float] = {1000: -40, 3500: 0, 6000: 0, 11000: -25}


class Syllable(NamedTuple):
    seconds: float
    pause: float
    contour: tuple[float, ...]
    harmonics: tuple[float, ...]
    level: float = 0
    warble: tuple[float, float] = (0, 0)  # Its rate in hertz, and its depth as a share of pitch.
    rasp: float = 0.02


SYLLABLES = {
    "a": Syllable(0.075, 0.150, (3000, 3350, 3400, 3300), (1, 0.12, 0.04), level=-4),
    "b": Syllable(0.120, 0.055, (2200, 2500, 3200, 4400, 5400), (1, 0.15)),
    "c": Syllable(0.130, 0.055, (880, 940, 930, 860), (0.2, 0.6, 1, 0.9, 0.6, 0.4, 0.2, 0.1)),
    "d": Syllable(0.160, 0.085, (4700, 4900, 4800), (1, 0.08), -1, warble=(75, 0.13), rasp=0.25),
    "e": Syllable(0.055, 0.048, (7200, 5400, 4300, 3700), (1, 0.1), level=-1),
    "f": Syllable(0.105, 0.050, (1700, 2350, 2600, 2300, 1650), (1, 0.5, 0.25, 0.08)),
    "g": Syllable(0.085, 0.075, (6600, 6100, 6000, 6300, 7000), (1,), level=-3),
    "h": Syllable(0.170, 0.070, (1500, 1450, 1250, 1050), (0.7, 1, 0.4, 0.3, 0.1), rasp=0.1),
    "i": Syllable(0.280, 0.100, (4100, 3950, 3700, 3000), (1, 0.1), 1, warble=(22, 0.04)),
}


def derive(rng: Generator, symbol: str = "Song") -> Iterator[str]:
    """The syllables of one random expansion of `symbol`."""
    if symbol not in SONG_GRAMMAR:
        yield symbol
        return
    expansions, probabilities = zip(*SONG_GRAMMAR[symbol].items(), strict=True)
    for child in expansions[rng.choice(len(probabilities), p=probabilities)]:
        yield from derive(rng, child)


def song(rng: Generator) -> Signal:
    key, tempo = rng.normal(1, 0.012), rng.normal(1, 0.04)
    return in_turn(
        (
            (
                name,
                sing(rng, SYLLABLES[name], key, tempo),
                SYLLABLES[name].pause * tempo * rng.uniform(0.85, 1.2),
            )
            for name in derive(rng)
        ),
        "syllable",
    )


def sing(rng: Generator, syllable: Syllable, key: float, tempo: float) -> np.ndarray:
    seconds = syllable.seconds * tempo * rng.uniform(0.92, 1.08)
    contour = key * rng.normal(syllable.contour, 0.012 * np.array(syllable.contour))
    rate, depth = syllable.warble
    pitch = curve(contour, seconds) * (1 + depth * np.sin(2 * np.pi * rate * clock(seconds)))
    voiced = at_level(tone(pitch, [h * gain(rng.normal(0, 1.5)) for h in syllable.harmonics]))
    if syllable.rasp:
        voiced = voiced + syllable.rasp * noise(rng, seconds, BREATH)
    swell = curve(rng.normal((0.7, 1, 1, 0.65), 0.08), seconds)
    return faded(voiced * swell, 0.006, 0.01) * gain(rng.normal(syllable.level, 1.2))
