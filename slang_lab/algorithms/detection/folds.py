"""Lessons written in a detector's own alphabets, end to end, and split into folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.parallel import ordered_map
from ...features import Grid
from ...snips.fitting import fit_codebook
from ...snips.sample import Sample
from ...spans.intervals import true_runs
from .foreground import ALPHABETS, OWN_FEATURIZERS, ForegroundSnipper, foreground
from .network import EDGES
from .scorer import Scorer
from .training_set import PRESENT, REJECTED, TrainingExcerpt

FOLDS = 3
SIZE = 256
SAMPLED_FRAMES = 16_000
EVENT_ODDS = 3.0
REAL_SHARE = 0.3
EVEN_LENGTH = 100
PAD = int(np.abs(EDGES).max())


def learn_alphabets(
    lessons: Sequence[TrainingExcerpt], grid: Grid, rng: np.random.Generator
) -> ForegroundSnipper:
    """Codebooks in which labelled sounds get more snips than their share of the time."""
    odds = [np.where((each.known == PRESENT).any(axis=1), EVENT_ODDS, 1) for each in lessons]
    share = SAMPLED_FRAMES / sum(each.sum() for each in odds)
    picked = [np.flatnonzero(rng.random(len(each)) < each * share) for each in odds]

    def describe(index: int) -> list[np.ndarray]:
        lesson, rows = lessons[index], picked[index]
        sound, after = foreground(lesson.mel), np.minimum(rows + 1, len(lesson.mel) - 1)
        features = [each(sound) for each in ALPHABETS.values()]
        frame = lesson.first + rows if lesson.recording else np.full(len(rows), -1)
        log_mel = sound.whole.log_mel[rows] + sound.level[rows, None]
        # A remix has no samples to cut again, so halfway to the next frame stands for a shift.
        shifted = [(each[rows] + each[after]) / 2 for each in features]
        origin = [np.full(len(rows), index), frame, sound.level[rows], log_mel]
        return [*origin, *(each[rows] for each in features), *shifted]

    parts = ordered_map(describe, range(len(lessons)))
    index, frame, level, log_mel, *features = map(np.concatenate, zip(*parts, strict=True))
    count, names = len(ALPHABETS), np.array([each.recording for each in lessons])
    sample = Sample(index, frame, level, log_mel, features[:count], level, features[count:])
    seed = int(rng.integers(2**31))
    codebooks = ordered_map(
        lambda at: fit_codebook(sample, at, OWN_FEATURIZERS[at], grid, names, SIZE, seed),
        range(count),
    )
    return ForegroundSnipper(list(codebooks))


def snip_lessons(
    snipper: ForegroundSnipper, lessons: Sequence[TrainingExcerpt]
) -> list[np.ndarray]:
    return list(ordered_map(lambda each: snipper.write(foreground(each.mel)).codes, lessons))


def assign_folds(
    lessons: Sequence[TrainingExcerpt], marks: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """A fold for each frame. Each class's `marks` are cut into consecutive parts, which keeps
    recordings together where it can, and a frame goes with the nearest mark."""
    labels = np.concatenate([rows[:, 2] for rows in marks])
    folds = np.zeros(len(labels), np.int8)
    for label in np.unique(labels):
        count = (labels == label).sum()
        folds[labels == label] = np.arange(count) * FOLDS // count
    parts, assigned = np.split(folds, np.cumsum([len(rows) for rows in marks])[:-1]), []
    for index, (lesson, rows, own) in enumerate(zip(lessons, marks, parts, strict=True)):
        frames = np.arange(len(lesson.mel))
        if len(rows):
            middles = rows[:, :2].mean(axis=1)
            order = np.argsort(middles, stable=True)
            between = (middles[order][1:] + middles[order][:-1]) / 2
            assigned.append(own[order][np.searchsorted(between, frames)])
        else:
            assigned.append(((index + frames // 2048) % FOLDS).astype(np.int8))
    return assigned


@dataclass(frozen=True, eq=False)
class FrameSet:
    """Parallel arrays with a row per frame. Padding between lessons has `odds` of 0."""

    codes: np.ndarray
    known: np.ndarray
    fold: np.ndarray
    odds: np.ndarray
    """How often a frame is drawn."""

    @classmethod
    def of(
        cls,
        lessons: Sequence[TrainingExcerpt],
        codes: Sequence[np.ndarray],
        folds: Sequence[np.ndarray],
    ) -> FrameSet:
        def joined(parts: Sequence[np.ndarray], mode: str = "edge") -> np.ndarray:
            widths = [(PAD, PAD), (0, 0)][: parts[0].ndim]
            return np.concatenate([np.pad(each, widths, mode) for each in parts])  # type: ignore[call-overload]

        real = [_interest(each) for each in lessons if each.recording]
        made = [_interest(each) for each in lessons if not each.recording]
        if made:
            weight = sum(map(np.sum, made)) / sum(map(np.sum, real)) * REAL_SHARE / (1 - REAL_SHARE)
            real = [each * weight for each in real]
        known = joined([each.known for each in lessons])
        return cls(joined(codes), known, joined(folds), joined(real + made, "constant"))


def _interest(lesson: TrainingExcerpt) -> np.ndarray:
    """Labelled sounds teach the most, and a short one's frames more than a long one's."""
    interest = np.ones(len(lesson.mel))
    for first, stop in true_runs(np.isin(lesson.known, (PRESENT, REJECTED)).sum(axis=1) > 0):
        weight = np.clip(np.sqrt(EVEN_LENGTH / (stop - first)), 1, 3)
        interest[max(first - 4, 0) : stop + 4] = weight
    return interest


def held_out_chances(scorers: Sequence[Scorer], codes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each frame's chances from the scorer that left its fold out."""
    chances = np.empty((len(codes), len(scorers[0].output_bias)))
    for each in np.unique(fold):
        scorer = scorers[each]
        chances[fold == each] = scorer.chances(codes, scorer.aggregator(), last=True)[fold == each]
    return chances
