"""Find where in its clips a tag sounds, by realigning against a background that all clips share."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...features import Grid
from ...parallel import ordered_map
from .foreground import foreground
from .lessons import ABSENT, PRESENT, TAGGED, UNKNOWN, Lesson, runs
from .scorer import Scorer
from .syllabus import FOLDS, Syllabus, assign_folds, held_out_chances, learn_alphabets, snip_lessons
from .training import Network

ROUNDS, STEPS = 3, 300
SALIENT = 4.0  # dB above the background, in the loudest quarter of the bands.
SMOOTHING, SHORTEST = 7, 5


def realign(lessons: list[Lesson], grid: Grid, rng: np.random.Generator) -> list[Lesson]:
    """`lessons` with events in the place of tags.

    At first a tag claims all that stands out in its clip. Then, in turn, scorers learn from the
    claims, and each clip's claims are cut back to what scorers that never heard it agree with.
    """
    salient = [_salient(each.mel) for each in lessons]
    current = [
        replace(each, known=np.where((each.known == TAGGED) & loud[:, None], PRESENT, each.known))
        for each, loud in zip(lessons, salient, strict=True)
    ]
    snipper = learn_alphabets(current, grid, rng)
    codes = snip_lessons(snipper, lessons)
    folds = assign_folds(lessons, [np.vstack([each.events, each.tags]) for each in lessons])
    for _ in range(ROUNDS):
        syllabus = Syllabus.of(current, codes, folds)

        def train(task: tuple[int, np.random.Generator], syllabus: Syllabus = syllabus) -> Scorer:
            left_out, rng = task
            network = Network(snipper, syllabus.known.shape[1], rng)
            odds = syllabus.odds * (syllabus.fold != left_out)
            odds = odds if odds.any() else syllabus.odds
            network.train(syllabus.codes, syllabus.known, odds, STEPS, rng)
            return network.scorer(syllabus.codes)

        scorers = list(ordered_map(train, enumerate(rng.spawn(FOLDS))))
        current = [
            _aligned(lesson, held_out_chances(scorers, snips, fold), loud)
            for lesson, snips, fold, loud in zip(lessons, codes, folds, salient, strict=True)
        ]
    return current


def _salient(mel: np.ndarray) -> np.ndarray:
    rise = ndimage.uniform_filter1d(foreground(mel).above.coarse, SMOOTHING, axis=0)
    return np.sort(rise, axis=1)[:, -2:].mean(axis=1) > 3 + SALIENT


def _aligned(lesson: Lesson, chances: np.ndarray, salient: np.ndarray) -> Lesson:
    """Each tag keeps its likeliest stretch, and any other that is nearly as likely."""
    tagged = lesson.known == TAGGED
    chances = ndimage.uniform_filter1d(chances, SMOOTHING, axis=0) * tagged
    known, events = np.where(tagged, UNKNOWN, lesson.known), [lesson.events]
    sounding = chances.max(axis=1)
    for first, stop, label in lesson.tags:
        own = chances[first:stop, label]
        if not own.any():
            continue
        level = min(0.5, own.max() / 2)
        pieces = runs(_closed((sounding[first:stop] > level) & tagged[first:stop, label])) + first
        if not len(pieces):
            continue
        means = np.array([chances[a:b].mean(axis=0) for a, b in pieces])
        lengths = np.diff(pieces)[:, 0]
        leads = means[:, label] / (means.max(axis=1) + 1e-9)
        kept = (leads == 1) | (leads > 0.99) & (lengths >= SHORTEST)
        kept &= (means[:, label] > 0.5) & (lengths >= SHORTEST)
        kept[np.argmax(means[:, label] * leads * np.minimum(lengths, 3 * SHORTEST))] = True
        known[first:stop, label][(own < level) & tagged[first:stop, label]] = ABSENT
        for (a, b), keep, lead in zip(pieces, kept, leads, strict=True):
            if keep or lead < 0.8:
                known[a:b, label] = PRESENT if keep else ABSENT
        events.append(np.column_stack([pieces[kept], np.full(kept.sum(), label)]))
    return replace(lesson, known=known.astype(np.int8), events=np.vstack(events))


def _closed(flags: np.ndarray) -> np.ndarray:
    return ndimage.minimum_filter1d(ndimage.maximum_filter1d(flags, SMOOTHING), SMOOTHING)
