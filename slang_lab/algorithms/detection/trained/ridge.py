"""Kernel ridge regression from an event's description to its label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ...._base.parallel import ordered_map
from ....snips import Snips
from ...common.event_ridge import Ridge, fit_ridge
from ...common.kernel_ridge import gaussian_kernel
from ...common.standardiser import Standardiser
from ..training_set import TrainingExcerpt
from . import calibration
from .description import AFTER, BEFORE, Describer
from .embedded import EmbeddedRidge
from .finder import EMBEDDED_DOUBT, FRAMES_AT_ONCE, in_context, nearest
from .rhythm import LONGEST_PULSE, Rhythm, rhythm_blocks
from .self_training import self_trained

RIDGE, NEARBY_RIDGE = 0.07, 0.15
SURROUNDINGS_GAIN = 0.04
"""What surrounds an event is heard only if that names this many more of the held-out examples."""
EMBEDDING_GAIN = 0.02
"""A pretrained model takes its place if that gains so much held-out average precision."""
RHYTHM_GAIN = 0.03  # The share of the held-out squared error that rhythm must take off.
FEWEST_RECORDINGS = 4  # With fewer, stretches of time are held out in the place of recordings.
WITHIN_REACH = 0.85  # Of a label's examples.
LEAST_REACH = 0.3  # However uniform the examples, another pitch or background moves a sound so far.


def stacked(rows: Sequence[np.ndarray]) -> np.ndarray:
    """Each excerpt's rows, after its number."""
    return np.vstack([np.insert(each, 0, at, axis=1) for at, each in enumerate(rows)])


def in_corpus(excerpts: Sequence[TrainingExcerpt], rows: np.ndarray) -> np.ndarray:
    """Rows that begin (excerpt, first, stop), as (part of the corpus, first, stop)."""
    part, first = np.array([(each.part, each.first) for each in excerpts])[rows[:, 0]].T
    return np.column_stack([part, rows[:, 1:3] + first[:, None], rows[:, 3:]])


def described(describer: Describer, corpus: Sequence[Snips], rows: np.ndarray) -> list[np.ndarray]:
    """The blocks for rows of (part, first, stop)."""
    return _in_batches(lambda snips, events: describer.blocks(snips, events)[0], corpus, rows)


def _in_batches(
    describe: Callable[[Snips, np.ndarray], list[np.ndarray]],
    corpus: Sequence[Snips],
    rows: np.ndarray,
) -> list[np.ndarray]:
    """Neighbours share the work."""
    keys = rows[:, 0] * (rows[:, 2].max() + 1) + rows[:, 2] // FRAMES_AT_ONCE
    order = np.argsort(keys, stable=True)
    shares = np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)
    parts = ordered_map(lambda each: describe(corpus[each[0, 0]], each[:, 1:3]), shares)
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
        unjudged: np.ndarray,
        proposals: np.ndarray,
        band: np.ndarray,
        hears_frames: bool,
        rng: np.random.Generator,
    ) -> None:
        rows = in_corpus(excerpts, np.vstack([examples, others, unjudged, proposals]))
        count, classes = len(rows) - len(proposals), excerpts[0].known.shape[1]
        sounds = [(corpus[part], a, b) for part, a, b, _ in rows[: len(examples)].tolist()]
        odds = np.bincount(examples[:, 3])[examples[:, 3]] ** -0.7
        alone = Describer.of(sounds, odds, band, hears_frames, rng)
        is_varied = len(np.unique(rows[: len(examples), 0])) >= FEWEST_RECORDINGS
        wide = replace(alone, hears_surroundings=bool(is_varied and classes > 1 and len(proposals)))
        blocks = described(wide, corpus, rows)
        wide = wide.standardised([each[:count] for each in blocks])
        keys = rows[:, 0] if is_varied else rows[:, 0] << 32 | rows[:, 1] // (FRAMES_AT_ONCE // 4)
        targets = np.eye(classes + 1)[
            np.r_[examples[:, 3], [classes] * len(others)].astype(int), :-1
        ]
        vectors, ridges = wide.vectors(blocks), np.full(count, RIDGE)
        if len(unjudged):
            among = gaussian_kernel(vectors[:count], vectors[:count])
            targets, ridges = self_trained(among, targets, RIDGE)
        self.events, outputs, kernel = fit_ridge(vectors, targets, keys, ridges)
        self.rhythm: tuple[Rhythm, ...] = ()
        if is_varied and len(proposals) and np.median(np.diff(examples[:, 1:3])) <= LONGEST_PULSE:
            beside = _in_batches(partial(rhythm_blocks, band), corpus, rows)
            rhythm = Rhythm(Standardiser.of(beside[0][:count]))
            fitted = fit_ridge(rhythm(vectors, beside), targets, keys, ridges)
            plain, timed = (np.square(e[:count] - targets).sum() for e in (outputs, fitted[1]))
            if timed < (1 - RHYTHM_GAIN) * plain:
                self.rhythm, (self.events, outputs, kernel) = (rhythm,), fitted
        self.describer, own = replace(wide, hears_surroundings=False), outputs
        self.nearby: tuple[Ridge, ...] = ()
        if wide.hears_surroundings:
            around = wide.surroundings(blocks)
            ridge, nearby, _ = fit_ridge(around, _nearby(rows[:count], targets), keys, NEARBY_RIDGE)
            both = in_context(outputs, nearby)
            alone, helped = (
                (e[: len(examples)].argmax(1) == examples[:, 3]).mean() for e in (outputs, both)
            )
            if helped > alone + SURROUNDINGS_GAIN:
                self.describer, self.nearby, outputs = wide, (ridge,), both
        self.embedded: tuple[EmbeddedRidge, ...] = ()
        if (snipper := corpus[0].snipper).pretrained:
            half = round(snipper.pretrained.embedder.window / 2 / snipper.grid.hop)
            heard = _nearby(rows[:count], targets, half, half)
            embedded, nearby = EmbeddedRidge.fit(corpus, rows, heard)
            both, truth = (
                in_context(own, nearby, EMBEDDED_DOUBT),
                targets[: len(examples) + len(others)] > 0.5,
            )
            gain = _precision(truth, both) - _precision(truth, outputs)
            if gain > EMBEDDING_GAIN + 1 / len(examples):
                self.describer = replace(wide, hears_surroundings=False)
                self.nearby, self.embedded, outputs = (), (embedded,), both
        self.held_out, apart = outputs[count:], kernel * (keys[:, None] != keys[:count])
        self.bounds = np.searchsorted(examples[:, 3], range(classes + 1))
        distances = nearest(apart, self.bounds)
        owns = (distances[a:b, at] for at, (a, b) in enumerate(pairwise(self.bounds)))
        reach = [np.quantile(each, WITHIN_REACH) if len(each) > 2 else np.inf for each in owns]
        self.reach = np.clip(reach, LEAST_REACH, calibration.FARTHEST)
        self.likeness = calibration.likeness(distances[count:], self.reach)


def _precision(truth: np.ndarray, outputs: np.ndarray) -> float:
    """The average precision of the first rows, over all labels at once."""
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(truth.ravel(), outputs[: len(truth)].ravel()))


def _nearby(
    rows: np.ndarray, targets: np.ndarray, before: int = BEFORE, after: int = AFTER
) -> np.ndarray:
    """Which labels sound in the surroundings of each of the rows of (part, first, stop)."""
    part, first, stop = rows[:, :3, None].transpose(1, 0, 2)
    is_near = (part == part.T) & (first - before < stop.T) & (stop + after > first.T)
    return (is_near.astype(np.float32) @ targets.astype(np.float32)).clip(max=1).astype(float)
