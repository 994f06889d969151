"""The building blocks of every generated sound. Times are in seconds, pitches in hertz."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import fft

RATE = 24_000
LOWEST_FREQUENCY = 20


class LabelledPart(NamedTuple):
    start: float
    end: float
    label: str
    kind: str


class Signal(NamedTuple):
    """Samples that begin and end with the sound, and the labelled parts inside it."""

    samples: np.ndarray
    parts: Sequence[LabelledPart] = ()


def count(seconds: float) -> int:
    return round(seconds * RATE)


def clock(seconds: float) -> np.ndarray:
    return np.arange(count(seconds), dtype=np.float32) / RATE


def gain(decibels: float) -> float:
    return 10 ** (decibels / 20)


def at_level(samples: np.ndarray, decibels: float = 0) -> np.ndarray:
    """Scaled so that the RMS level is `decibels` relative to full scale."""
    return samples * (gain(decibels) / float(np.sqrt(np.mean(samples**2))))


def curve(points: ArrayLike, seconds: float) -> np.ndarray:
    """A value per sample, along straight lines between evenly spaced `points`."""
    points = np.asarray(points, dtype=np.float32)
    steps = -(-count(seconds) // (len(points) - 1))
    ramp = np.arange(steps, dtype=np.float32) / steps
    return (points[:-1, None] + np.diff(points)[:, None] * ramp).ravel()[: count(seconds)]


def faded(samples: np.ndarray, attack: float, release: float) -> np.ndarray:
    """With smooth ends, so that it does not click."""
    result = samples.astype(np.float32)
    for edge, seconds in ((result, attack), (result[::-1], release)):
        length = min(count(seconds), len(edge))
        edge[:length] *= np.sin(np.linspace(0, np.pi / 2, length)) ** 2
    return result


def cycles(pitch: np.ndarray) -> np.ndarray:
    """The phase at each sample, from 0 to 1."""
    turns = np.cumsum(pitch, dtype=float) / RATE
    return (turns - np.floor(turns)).astype(np.float32)


def tone(pitch: np.ndarray, harmonics: Iterable[float] = (1,)) -> np.ndarray:
    """A tone that follows `pitch`. Harmonics fade out before they could alias."""
    phase = 2 * np.pi * cycles(pitch)
    samples = np.zeros_like(phase)
    for number, strength in enumerate(harmonics, 1):
        if strength:
            room = np.clip((RATE / 2 - number * pitch) / 1000, 0, 1)
            samples += strength * room * np.sin(number * phase)
    return samples


def struck(modes: Iterable[tuple[float, float, float]], seconds: float) -> np.ndarray:
    """An object ringing in `modes`, each a pitch, a strength and a decay time."""
    time = clock(seconds)
    samples = np.zeros_like(time)
    for pitch, strength, decay in modes:
        if pitch < RATE / 2:
            fall = np.exp(np.maximum(-time / float(decay), -20))
            samples += float(strength) * np.sin(float(2 * np.pi * pitch) * time) * fall
    return faded(samples, 0.0005, seconds / 5)


def noise(rng: Generator, seconds: float, spectrum: dict[float, float]) -> np.ndarray:
    """Noise with an RMS of 1, whose `spectrum` gives decibels at some rising frequencies."""
    size = fft.next_fast_len(count(seconds), real=True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / RATE), 1).astype(np.float32)
    decibels = np.interp(np.log(hertz), np.log(list(spectrum)), list(spectrum.values()))
    white = (rng.random(2 * len(hertz), dtype=np.float32) - 0.5).view(np.complex64)
    shaped = white * 10 ** (decibels.astype(np.float32) / 20) * (hertz > LOWEST_FREQUENCY)
    return at_level(fft.irfft(shaped, size)[: count(seconds)])


def burst(rng: Generator, seconds: float, spectrum: dict[float, float]) -> np.ndarray:
    """Noise that starts at once and dies away."""
    return noise(rng, seconds, spectrum) * np.exp(-5 * clock(seconds) / float(seconds))


def add(track: np.ndarray, start: float, samples: np.ndarray) -> None:
    """Mix `samples` into `track`, cut at its end."""
    target = track[count(start) : count(start) + len(samples)]
    target += samples[: len(target)]


def mixed(sounds: Iterable[tuple[float, np.ndarray]]) -> np.ndarray:
    """One track from (start, samples) pairs."""
    sounds = list(sounds)
    track = np.zeros(max(count(start) + len(samples) for start, samples in sounds), np.float32)
    for start, samples in sounds:
        add(track, start, samples)
    return track


def in_turn(items: Iterable[tuple[str, np.ndarray, float]], kind: str) -> Signal:
    """One sound from (label, samples, pause after), with each item as a part."""
    placed, parts, time = [], [], 0.0
    for label, samples, pause in items:
        placed.append((time, samples))
        parts.append(LabelledPart(time, time + len(samples) / RATE, label, kind))
        time = parts[-1].end + pause
    return Signal(mixed(placed), parts)
