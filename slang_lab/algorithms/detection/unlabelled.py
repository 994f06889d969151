"""Sort the sounds in unlabelled time, which is no negative: it may hold more of every class."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...spans.intervals import true_runs
from .foreground import ForegroundSnipper
from .pieces import MOST_PIECES, SALIENT, PieceRidge, salience, solid
from .training_set import ABSENT, DOUBTFUL, PRESENT, UNKNOWN, TrainingExcerpt

UNLIKE = 0.25  # As a share of the median vote for the examples, each left out.
ALIKE = 0.6  # As a quantile of those votes.
NEAR = 0.9  # As a share of the likeness between neighbouring examples.
FEWEST_TO_EXTEND = 3


def sort_unlabelled(
    lessons: list[TrainingExcerpt], snipper: ForegroundSnipper, rng: np.random.Generator
) -> list[TrainingExcerpt]:
    """Each unlabelled sound becomes a counter-example, doubtful, or a further example.

    It counts against a class only if it is less like it than nearly all of its own examples are.
    """
    marked = _marked(lessons)
    refused = np.vstack([np.insert(e.rejections, 0, at, axis=1) for at, e in enumerate(lessons)])
    is_open = [(e.known == UNKNOWN).any(axis=1) & (e.known != PRESENT).all(axis=1) for e in lessons]
    if not len(sounds := _sounds(lessons, is_open)):
        return lessons
    judged = rng.permutation(len(sounds))[:MOST_PIECES]
    pieces = np.vstack([marked[:, :3], sounds[judged], refused[:, :3]])
    jury = PieceRidge(snipper, lessons, pieces, np.arange(len(pieces)), rng)
    classes, theirs = lessons[0].known.shape[1], slice(len(marked), len(marked) + len(judged))
    targets = np.zeros((len(pieces), classes))
    targets[np.arange(len(marked)), marked[:, 3]] = 1
    states = np.full((len(sounds), classes), DOUBTFUL, np.int8)
    votes = jury(targets)
    for label in np.unique(marked[:, 3]):
        rows = np.flatnonzero(marked[:, 3] == label)
        own, others = votes[rows, label], votes[theirs, label]
        unlike = others < min(np.quantile(own, 0.1), UNLIKE * np.median(own))
        # Where the class is all that there is, the votes are noise, but every sound is near it.
        nearest = jury.nearest(rows)
        unlike &= nearest[theirs] < NEAR * min(np.median(nearest[rows]), 0.8)
        alike = (others > np.quantile(own, ALIKE)) & (votes[theirs].argmax(axis=1) == label)
        alike &= len(own) >= FEWEST_TO_EXTEND
        states[judged, label] = np.select([unlike, alike], [ABSENT, PRESENT], DOUBTFUL)
    result = []
    for at, lesson in enumerate(lessons):
        known, here = lesson.known.copy(), sounds[:, 0] == at
        for (_, first, stop), state in zip(sounds[here], states[here], strict=True):
            part = known[first:stop]
            part[:] = np.where(part == UNKNOWN, state, part)
        sure = (states[here] == ABSENT).all(axis=1) | (states[here] == PRESENT).any(axis=1)
        result.append(replace(lesson, known=known, others=sounds[here][sure, 1:]))
    return result


def _marked(lessons: list[TrainingExcerpt]) -> np.ndarray:
    """Rows of (lesson, first, stop, class)."""
    return np.vstack([np.insert(each.events, 0, at, axis=1) for at, each in enumerate(lessons)])


def _sounds(lessons: list[TrainingExcerpt], searched: list[np.ndarray]) -> np.ndarray:
    """Rows of (lesson, first, stop): what stands out, cut about as the examples were."""
    marked = _marked(lessons)
    lengths = marked[:, 2] - marked[:, 1]
    width = int(np.clip(np.median(lengths) // 12, 0, 3)) * 2 + 1
    rises = [salience(each.mel, width) for each in lessons]
    usual = np.median([np.median(rises[at][first:stop]) for at, first, stop, _ in marked])
    level, longest, found = max(min(SALIENT, 0.7 * usual), 0.4 * usual), 2 * int(lengths.max()), []
    for at, (is_open, rise) in enumerate(zip(searched, rises, strict=True)):
        for first, stop in true_runs(solid((rise > level) & is_open, width)):
            edges = np.linspace(first, stop, (stop - first) // longest + 2).astype(int)
            found += [(at, a, b) for a, b in pairwise(edges) if b - a >= lengths.min() / 3]
    return np.array(found, int).reshape(-1, 3)
