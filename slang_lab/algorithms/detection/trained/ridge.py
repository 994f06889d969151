"""Kernel ridge regression from an event's description to its label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import linalg

from ...._base.parallel import ordered_map
from ....snips import Snips
from ...common.kernel_ridge import gaussian_kernel
from ..training_set import TrainingExcerpt
from . import calibration
from .description import Describer
from .finder import FRAMES_AT_ONCE, nearest

RIDGE = 0.07
SURROUNDINGS_GAIN = 0.04
"""What surrounds an event is heard only if that cuts the held-out error by this share."""
FEWEST_RECORDINGS = 4  # With fewer, stretches of time are held out in the place of recordings.
WITHIN_REACH = 0.85  # Of a label's examples.
LEAST_REACH = 0.3  # However uniform the examples, another pitch or background moves a sound so far.


def in_corpus(excerpts: Sequence[TrainingExcerpt], rows: np.ndarray) -> np.ndarray:
    """Rows that begin (excerpt, first, stop), as (part of the corpus, first, stop)."""
    part, first = np.array([(each.part, each.first) for each in excerpts])[rows[:, 0]].T
    return np.column_stack([part, rows[:, 1:3] + first[:, None], rows[:, 3:]])


def described(describer: Describer, corpus: Sequence[Snips], rows: np.ndarray) -> list[np.ndarray]:
    """The blocks for rows of (part, first, stop). Neighbours share the work."""
    keys = rows[:, 0] * (rows[:, 2].max() + 1) + rows[:, 2] // FRAMES_AT_ONCE
    order = np.argsort(keys, stable=True)
    shares = np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)
    parts = ordered_map(lambda each: describer.blocks(corpus[each[0, 0]], each[:, 1:3])[0], shares)
    return [np.concatenate(each)[np.argsort(order)] for each in zip(*parts, strict=True)]


class EventRidge:
    """Kernel ridge regression on events, and its outputs for proposals whose recording, or stretch
    of time, it did not learn from. Rows are (excerpt, first, stop, class), examples by class."""

    def __init__(
        self,
        corpus: Sequence[Snips],
        excerpts: Sequence[TrainingExcerpt],
        examples: np.ndarray,
        others: np.ndarray,
        proposals: np.ndarray,
        band: np.ndarray,
        hears_frames: bool,
        rng: np.random.Generator,
    ) -> None:
        rows = in_corpus(excerpts, np.vstack([examples, others, proposals]))
        count, classes = len(examples) + len(others), excerpts[0].known.shape[1]
        sounds = [(corpus[part], a, b) for part, a, b, _ in rows[: len(examples)].tolist()]
        odds = np.bincount(examples[:, 3])[examples[:, 3]] ** -0.7
        alone = Describer.of(sounds, odds, band, hears_frames, rng)
        is_varied = len(np.unique(rows[: len(examples), 0])) >= FEWEST_RECORDINGS
        wide = replace(alone, hears_surroundings=bool(is_varied and classes > 1))
        blocks = described(wide, corpus, rows)
        wide = wide.standardised([each[:count] for each in blocks])
        keys = rows[:, 0] if is_varied else rows[:, 0] << 32 | rows[:, 1] // (FRAMES_AT_ONCE // 4)
        targets = np.eye(classes + 1)[
            np.r_[examples[:, 3], [classes] * len(others)].astype(int), :-1
        ]
        least = np.inf
        for hears in sorted({False, wide.hears_surroundings}):
            describer = replace(wide, hears_surroundings=hears)
            vectors = describer.vectors(blocks).astype(np.float16)
            points = vectors.astype(np.float32)
            kernel = gaussian_kernel(points, points[:count]).astype(np.float32)
            coefficients, outputs = self.solved(kernel, targets, keys)
            error = np.square(outputs[:count] - targets).sum()
            if error < least * (1 - SURROUNDINGS_GAIN):
                least, self.describer, self.support = error, describer, vectors[:count]
                self.coefficients, self.held_out = coefficients, outputs[count:]
                apart = kernel * (keys[:, None] != keys[:count])
        self.bounds = np.searchsorted(examples[:, 3], range(classes + 1))
        distances = nearest(apart, self.bounds)
        owns = (distances[a:b, at] for at, (a, b) in enumerate(pairwise(self.bounds)))
        reach = [np.quantile(each, WITHIN_REACH) if len(each) > 2 else np.inf for each in owns]
        self.reach = np.clip(reach, LEAST_REACH, calibration.FARTHEST)
        self.likeness = calibration.likeness(distances[count:], self.reach)

    @staticmethod
    def solved(
        kernel: np.ndarray, targets: np.ndarray, keys: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One inverse gives the fit without each group, by taking that group's block out."""
        count = len(targets)
        inverse = linalg.inv(kernel[:count] + np.float32(RIDGE) * np.eye(count, dtype=np.float32))
        coefficients, influence = inverse @ targets, kernel @ inverse
        outputs = kernel @ coefficients
        for key in np.unique(keys[:count]):
            own, asked = np.flatnonzero(keys[:count] == key), np.flatnonzero(keys == key)
            taken = np.linalg.solve(inverse[np.ix_(own, own)], coefficients[own])
            outputs[asked] -= influence[np.ix_(asked, own)] @ taken
        return coefficients, outputs
