"""From the schedule to one recording and its true labels."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import fft

from ... import spans
from . import backgrounds, events, music, song, speech
from .schedule import DAY, PLACES, Visit
from .signals import RATE, LabelledPart, Signal, add, at_level, burst, count, faded, gain

# Each source with its usual level, in dB relative to full scale.
SOURCES: dict[str, tuple[Callable[[Generator], Signal], float]] = {
    "song": (song.song, -27),
    "speech": (speech.conversation, -27),
    "music": (music.tune, -26),
    "alarm": (events.alarm, -28),
    "ringtone": (events.ringtone, -27),
    "knock": (events.knock, -28),
    "clink": (events.clink, -31),
    "dog": (events.dog, -27),
    "car": (events.car, -27),
    "owl": (events.owl, -29),
    "siren": (events.siren, -25),
    "glass": (events.glass, -27),
    "creak": (events.creak, -29),
    "bell": (events.bell, -26),
}
LEVEL_SPREAD = 3.5
LOUDEST_PEAK = 0.6  # Leaves room for the background and an overlap.
ECHO_LEVEL = -13
CROSSFADE = 0.5
SHORTEST_GAP = 1.0


def record(name: str, seed: int) -> tuple[np.ndarray, pd.DataFrame]:
    """The samples of one of the day's recordings, and its spans."""
    rng = np.random.default_rng([seed, list(DAY).index(name)])
    length = sum(visit.seconds for visit in DAY[name])
    track = np.zeros(count(length), np.float32)
    parts, arrival = [], 0.0
    for visit in DAY[name]:
        departure = arrival + visit.seconds
        parts.append(LabelledPart(arrival, departure, visit.place, "place"))
        lead, trail = CROSSFADE / 2 * (arrival > 0), CROSSFADE / 2 * (departure < length)
        add(track, arrival - lead, _background(rng, visit, lead, trail))
        for offset, label, sound in _happenings(rng, visit):
            start = count(arrival + offset) / RATE
            level, echo = SOURCES[label][1], PLACES[visit.place].echo
            add(track, start, heard(rng, sound.samples, level, LEVEL_SPREAD, echo))
            kind = "oddity" if label == visit.oddity else "event"
            parts.append(LabelledPart(start, start + len(sound.samples) / RATE, label, kind))
            parts += [p._replace(start=start + p.start, end=start + p.end) for p in sound.parts]
        arrival = departure
    return track, as_spans(name, parts)


def as_spans(recording: str, parts: list[LabelledPart]) -> pd.DataFrame:
    rows = pd.DataFrame(parts).round(4).sort_values("start", kind="stable", ignore_index=True)
    return spans.table(recording, score=1.0, **rows)


def _background(rng: Generator, visit: Visit, lead: float, trail: float) -> np.ndarray:
    samples = getattr(backgrounds, visit.place)(rng, lead + visit.seconds + trail)
    level = PLACES[visit.place].level + rng.uniform(-1.5, 1.5)
    return faded(at_level(samples, level), 2 * lead, 2 * trail)


def _happenings(rng: Generator, visit: Visit) -> Iterator[tuple[float, str, Signal]]:
    """The sounds of a visit, each with its start and its label."""
    place = PLACES[visit.place]
    for lane in (place.events, place.interruptions):
        labels = [visit.oddity] if visit.oddity and lane is place.events else []
        for label, rate in lane.items():
            labels += [label] * math.floor(rate * visit.seconds / 60 + 0.5)
        sounds, spare = [], visit.seconds - SHORTEST_GAP
        for label in labels:
            sound = SOURCES[label][0](rng)
            if (needed := len(sound.samples) / RATE + SHORTEST_GAP) <= spare:
                sounds.append((label, sound))
                spare -= needed
        time = 0.0
        gaps = SHORTEST_GAP + spare * rng.dirichlet(np.full(len(sounds) + 1, 2))
        for index, gap in zip(rng.permutation(len(sounds)), gaps[:-1], strict=True):
            label, sound = sounds[index]
            yield time + gap, label, sound
            time += gap + len(sound.samples) / RATE


def heard(
    rng: Generator, samples: np.ndarray, level: float, spread: float, echo: float
) -> np.ndarray:
    """A sound within `spread` dB of `level`, with `echo` seconds of reverberation."""
    response = faded(burst(rng, echo, {500: 0, 4000: -4, 12000: -12}), 0.008, echo / 2)
    response *= gain(ECHO_LEVEL) / np.linalg.norm(response)
    response[0] = 1
    length = len(samples) + len(response)
    size = fft.next_fast_len(length, real=True)
    level += rng.uniform(-spread, spread)
    wet = fft.irfft(fft.rfft(at_level(samples, level), size) * fft.rfft(response, size), size)
    return wet[:length] * min(1, LOUDEST_PEAK / np.abs(wet).max())
