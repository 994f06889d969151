"""More lessons from few: labelled sounds, varied and laid over other backgrounds.

Powers add, so the mixing is done on band powers and needs no further Fourier transform.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .training_set import ABSENT, DOUBTFUL, PRESENT, REJECTED, TrainingExcerpt

SCENE_FRAMES = 1024
LONGEST_SOUND = 640
NEARBY_FRAMES = 60
SHORTEST_BED = 32
SUBTRACTED = 1.5
# Standard deviations: of a shift as a share of the bands, of the tempo's logarithm, and in dB.
SHIFT, STRETCH, TILT, GAIN = 0.045, 0.15, 4.0, 5.0
LOUDER = 2.0
ANY_LEVEL, OVERLAPPING, DECOYS, STEPS, NOISE_BEDS = 0.1, 0.08, 0.04, 0.25, 0.1
OTHERS = 0.2
"""How often each kind of variation is made."""


@dataclass(frozen=True, eq=False)
class Stretch:
    mel: np.ndarray
    known: np.ndarray
    usual: float = 0.0
    """The power of the background that a sound was lifted from."""


class Remixer:
    """The sounds and backgrounds of `lessons`, where `usable` marks their frames."""

    def __init__(self, lessons: Sequence[TrainingExcerpt], usable: Sequence[np.ndarray]) -> None:
        self.bands, self.classes = lessons[0].mel.shape[1], lessons[0].known.shape[1]
        self.beds: list[Stretch] = []
        groups: dict[int, list[Stretch]] = {}
        for lesson, allowed in zip(lessons, usable, strict=True):
            busy = np.isin(lesson.known, (PRESENT, DOUBTFUL)).any(axis=1)
            free = ~ndimage.maximum_filter1d(busy, 5) & allowed
            if free.sum() >= SHORTEST_BED and lesson.mel[free].any():
                self.beds.append(Stretch(lesson.mel[free], lesson.known[free]))
            rejected = lesson.rejections * [1, 1, 0] - [0, 0, 1]  # One group, as class -1.
            others = [
                (first, stop, row.argmax() if row.any() else -1)
                for first, stop in lesson.others
                for row in [lesson.known[(first + stop) // 2] == PRESENT]
            ]
            for first, stop, label in [*lesson.events, *rejected, *others]:
                if allowed[(first + stop) // 2]:
                    sound = _lifted(lesson, first, stop, np.flatnonzero(~busy), label >= 0)
                    groups.setdefault(label, []).append(sound)
        self.others = groups.pop(-1, [])
        self.sounds = list(groups.values())

    def scene(self, rng: np.random.Generator) -> TrainingExcerpt:
        mel, known = self._bed(rng)
        if rng.random() < STEPS:
            cut, (other, other_known) = rng.integers(SCENE_FRAMES), self._bed(rng)
            mel[cut:], known[cut:] = other[cut:] * _decibels(rng.normal(0, 15)), other_known[cut:]
        power, at = mel.sum(axis=1), int(rng.integers(100))
        while self.sounds:
            group = self.sounds[rng.integers(len(self.sounds))]
            group = self.others if self.others and rng.random() < OTHERS else group
            sound = group[rng.integers(len(group))]
            if rng.random() < DECOYS:
                sound = self._decoy(len(sound.mel), rng)
            varied, present = _varied(sound, rng)
            place = slice(at, at + len(varied))
            if place.stop > SCENE_FRAMES:
                break
            ratio = varied.sum(axis=1).mean() / sound.usual if sound.usual else np.inf
            if ratio > 1e4 or rng.random() < ANY_LEVEL:
                ratio = _decibels(rng.uniform(0, 30))
            wanted = power[place].mean() * ratio * _decibels(rng.normal(LOUDER, GAIN))
            mel[place] += varied * np.float32(wanted / (varied.sum(axis=1).mean() + 1e-30))
            known[place] = np.where(known[place] == PRESENT, PRESENT, present)
            longest_pause = int(np.clip(3 * len(varied), 40, 150))
            overlaps = rng.random() < OVERLAPPING
            at += int(rng.integers(len(varied))) if overlaps else len(varied)
            at += 0 if overlaps else int(rng.integers(longest_pause // 10, longest_pause))
        return TrainingExcerpt(mel, known, np.empty((0, 3), int))

    def _bed(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if not self.beds or rng.random() < NOISE_BEDS:
            # A wide band adds up many bins, and so flickers less.
            bins = np.geomspace(1.5, rng.uniform(2, 12), self.bands)
            mel = rng.gamma(bins, 1 / bins, (SCENE_FRAMES, self.bands)).astype(np.float32)
            mel *= _decibels(np.linspace(0, rng.uniform(-40, 15), self.bands))
            known = np.full((SCENE_FRAMES, self.classes), ABSENT, np.int8)
        else:
            bed = self.beds[rng.integers(len(self.beds))]
            rows = (np.arange(SCENE_FRAMES) + rng.integers(len(bed.mel))) % len(bed.mel)
            mel, known = _shifted(bed.mel[rows], rng), bed.known[rows]
        mel *= _tilt(self.bands, rng)
        return mel / np.float32(mel.sum(axis=1).mean() + 1e-30) * np.float32(1e-3), known

    def _decoy(self, frames: int, rng: np.random.Generator) -> Stretch:
        """A burst of noise or a gliding whistle, so that a new sound is not taken for a class."""
        frames = int(np.clip(frames * rng.lognormal(-0.5, 1), 2, LONGEST_SOUND))
        time = np.linspace(0, 1, frames)[:, None]
        centre = self.bands * (rng.random() + rng.normal(0, 0.1) * time)
        width = np.exp(rng.uniform(np.log(0.5), np.log(self.bands)))
        shape = np.exp(-0.5 * ((np.arange(self.bands) - centre) / width) ** 2) + 1e-6
        envelope = _decibels(rng.normal(-8, 12) * time)
        grain = rng.gamma(4, 1 / 4, shape.shape)
        known = np.full((frames, self.classes), ABSENT, np.int8)
        return Stretch((shape * envelope * grain).astype(np.float32), known)


def _lifted(
    lesson: TrainingExcerpt, first: int, stop: int, quiet: np.ndarray, is_event: bool
) -> Stretch:
    """A labelled sound, less the background on either side of it."""
    mel, known = lesson.mel[first:stop], lesson.known[first:stop]
    if is_event:  # It is what it was called, and so is taken to be nothing else.
        known = np.where(np.isin(known, (PRESENT, REJECTED)), known, ABSENT).astype(np.int8)
    before, after = np.searchsorted(quiet, [first, stop])
    half = NEARBY_FRAMES // 2
    nearby = np.r_[quiet[max(before - half, 0) : before], quiet[after : after + half]]
    if not len(nearby):
        return Stretch(mel, known)
    # Neighbours may be unlabelled events, which a median ignores. It lies below the mean of noise.
    usual = 1.2 * np.median(lesson.mel[nearby], axis=0)
    kept = 1 - SUBTRACTED * usual / (ndimage.uniform_filter(mel, 3).clip(0) + np.float32(1e-30))
    return Stretch((mel * kept.clip(0.01, 1)).astype(np.float32), known, float(usual.sum()))


def _varied(sound: Stretch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    length = max(round(len(sound.mel) * rng.lognormal(0, STRETCH)), 2)
    rows = np.rint(np.linspace(0, len(sound.mel) - 1, length)).astype(int)
    rows = rows[rng.integers(max(length - LONGEST_SOUND, 0) + 1) :][:LONGEST_SOUND]
    plain = sound.mel[rows]
    mel = _shifted(plain, rng) * _tilt(plain.shape[1], rng)
    return mel * np.float32(plain.sum() / (mel.sum() + 1e-30)), sound.known[rows]


def _shifted(mel: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    bands = mel.shape[1]
    source = np.clip(np.arange(bands) - rng.normal(0, SHIFT * bands), 0, bands - 1)
    below, above = np.floor(source).astype(int), np.ceil(source).astype(int)
    share = (source - below).astype(np.float32)
    return mel.take(below, axis=1) * (1 - share) + mel.take(above, axis=1) * share


def _tilt(bands: int, rng: np.random.Generator) -> np.ndarray:
    return _decibels(np.interp(range(bands), np.linspace(0, bands - 1, 5), rng.normal(0, TILT, 5)))


def _decibels(level: float | np.ndarray) -> np.ndarray:
    return np.asarray(10 ** (level / 10), np.float32)
