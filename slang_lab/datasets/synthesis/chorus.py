"""A dawn chorus: several species at once, over a background that differs by site."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import fft

from ... import spans
from . import backgrounds
from .mixer import heard
from .signals import RATE, add, at_level, count, in_turn
from .song import Syllable, sing

SECONDS = 45
SHORTEST_PAUSE = 0.6  # Between two songs of one species, so that each is an event of its own.
OUTSIDE_BAND = 0.005  # The share of a song's energy that its box leaves out on either side.
BAND_MARGIN = 1.05  # A person draws a box a little wide.


class Species(NamedTuple):
    phrase: tuple[tuple[Syllable, int, int], ...]
    """Each syllable in turn, with the fewest and the most times that it is sung."""
    per_minute: float
    level: float
    """In dB relative to full scale."""
    spread: float = 5
    """How many dB a song may be above or below that, as singers are near or far."""


def _note(seconds: float, pause: float, *contour: float) -> Syllable:
    return Syllable(seconds, pause, contour, (1,), rasp=0)


SPECIES = {
    # The one to find. It has the widest range of levels, and the tit shares its band.
    "warbler": Species(
        (
            (_note(0.11, 0.06, 5700, 5900, 5000), 3, 3),
            (_note(0.05, 0.035, 3500, 4300, 5200), 5, 6),
            (Syllable(0.2, 0.04, (4300, 4400, 4200), (1,), warble=(60, 0.08), rasp=0), 1, 1),
            (_note(0.2, 0.0, 3700, 5900, 5600, 3400), 1, 1),
        ),
        per_minute=9,
        level=-43,
        spread=10,
    ),
    "tit": Species(
        ((_note(0.1, 0.04, 5600, 5750, 5400), 1, 1), (_note(0.14, 0.07, 3900, 3700), 1, 1)) * 4,
        per_minute=11,
        level=-38,
    ),
    "thrush": Species(
        (
            (Syllable(0.22, 0.08, (1600, 2100, 2050), (1, 0.05), rasp=0), 1, 2),
            (Syllable(0.16, 0.06, (2700, 2500, 1800), (1, 0.05), rasp=0), 2, 4),
            (Syllable(0.3, 0.0, (2200, 2300), (1, 0.05), warble=(28, 0.1), rasp=0), 1, 1),
        ),
        per_minute=18,
        level=-31,
    ),
    # Any lower, and the speech screen would withhold most of the chorus from a report.
    "cuckoo": Species(
        ((_note(0.18, 0.12, 980, 1060, 1010), 1, 1), (_note(0.32, 0.3, 830, 840, 800), 1, 1)) * 2,
        per_minute=12,
        level=-32,
    ),
    "kinglet": Species(
        ((_note(0.07, 0.05, 7400, 8300, 7700), 8, 13), (_note(0.16, 0.0, 8400, 7000), 1, 1)),
        per_minute=16,
        level=-37,
    ),
    "cricket": Species(
        ((Syllable(0.035, 0.02, (10300, 9900), (1,), warble=(240, 0.03), rasp=0), 30, 60),),
        per_minute=13,
        level=-38,
    ),
}


class Site(NamedTuple):
    background: Callable[[Generator, float], np.ndarray]
    level: float
    """The background's, in dB relative to full scale."""
    echo: float
    """The reverberation time in seconds."""
    key: float
    """The pitch of the birds that live there, as a multiple of their species' own."""


SITES = {
    "wood": Site(backgrounds.garden, -40, 0.4, 1.0),
    "stream": Site(backgrounds.rain, -38, 0.15, 1.02),
    "roadside": Site(backgrounds.street, -31, 0.2, 1.035),
    "meadow": Site(backgrounds.night, -40, 0.08, 0.975),
}
RECORDINGS = [f"{site}/{day}_050000.wav" for site in SITES for day in (20240520, 20240521)]


def record(name: str, seed: int) -> tuple[np.ndarray, pd.DataFrame]:
    """The samples of one of the `RECORDINGS`, and a span with a band for every song in it."""
    rng = np.random.default_rng([seed, RECORDINGS.index(name)])
    site = SITES[name.partition("/")[0]]
    track = at_level(site.background(rng, SECONDS), site.level).astype(np.float32)
    rows = []
    for label, species in SPECIES.items():
        for start, song in _songs(rng, species, site.key):
            add(track, start, heard(rng, song, species.level, species.spread, site.echo))
            rows.append((start, start + len(song) / RATE, label, *_band(song)))
    table = pd.DataFrame(sorted(rows), columns=["start", "end", "label", "low", "high"])
    return track, spans.table(name, score=1.0, kind="event", **table.round(4))


def _songs(rng: Generator, species: Species, key: float) -> Iterator[tuple[float, np.ndarray]]:
    """One species' songs with their starts. Its members take turns, and heed no other species."""
    songs, spare = [], SECONDS - SHORTEST_PAUSE
    for _ in range(round(species.per_minute * SECONDS / 60 * rng.uniform(0.75, 1.25))):
        song = _song(rng, species, key * rng.normal(1, 0.015), rng.uniform(0.9, 1.12))
        if (needed := len(song) / RATE + SHORTEST_PAUSE) <= spare:
            songs.append(song)
            spare -= needed
    time = 0.0
    pauses = SHORTEST_PAUSE + spare * rng.dirichlet(np.ones(len(songs) + 1))
    for song, pause in zip(songs, pauses[:-1], strict=True):
        yield count(time + pause) / RATE, song
        time += pause + len(song) / RATE


def _song(rng: Generator, species: Species, key: float, tempo: float) -> np.ndarray:
    notes = (
        ("", sing(rng, syllable, key, tempo), syllable.pause * tempo)
        for syllable, fewest, most in species.phrase
        for _ in range(rng.integers(fewest, most + 1))
    )
    return in_turn(notes, "syllable").samples


def _band(song: np.ndarray) -> tuple[float, float]:
    size = fft.next_fast_len(len(song), real=True)
    energy = np.cumsum(np.abs(fft.rfft(song, size)) ** 2)
    edges = np.searchsorted(energy / energy[-1], [OUTSIDE_BAND, 1 - OUTSIDE_BAND]) * RATE / size
    return round(edges[0] / BAND_MARGIN, -1), round(min(edges[1] * BAND_MARGIN, RATE / 2), -1)
