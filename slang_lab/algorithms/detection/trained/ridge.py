"""Kernel ridge regression from an event's description to its label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...._base.parallel import ordered_map
from ....snips import Snips
from ...common.event_ridge import Ridge, fit_ridge
from ...common.kernel_ridge import gaussian_kernel
from ...common.standardiser import Standardiser
from ..training_set import TrainingExcerpt
from . import calibration
from .description import AFTER, BEFORE, LONGEST_PULSE, Blocks, Describer
from .embedded import EmbeddedRidge
from .finder import EMBEDDED_DOUBT, FRAMES_AT_ONCE, in_context, nearest
from .rhythm import Rhythm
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


def described(
    describer: Describer, corpus: Sequence[Snips], rows: np.ndarray, rhythm: bool = False
) -> Blocks:
    """The blocks for rows of (part, first, stop). Neighbours share the work."""
    keys = rows[:, 0] * (rows[:, 2].max() + 1) + rows[:, 2] // FRAMES_AT_ONCE
    order = np.argsort(keys, stable=True)
    shares = np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)
    parts = list(
        ordered_map(lambda e: describer.blocks(corpus[e[0, 0]], e[:, 1:3], rhythm), shares)
    )
    return {name: np.concatenate([e[name] for e in parts])[np.argsort(order)] for name in parts[0]}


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
        self._rows = rows = in_corpus(excerpts, np.vstack([examples, others, unjudged, proposals]))
        count, classes = len(rows) - len(proposals), excerpts[0].known.shape[1]
        self._labels = labels = examples[:, 3]
        sounds = [(corpus[part], a, b) for part, a, b, _ in rows[: len(examples)].tolist()]
        alone = Describer.of(sounds, np.bincount(labels)[labels] ** -0.7, band, hears_frames, rng)
        is_varied = len(np.unique(rows[: len(examples), 0])) >= FEWEST_RECORDINGS
        stretches = rows[:, 0] << 32 | rows[:, 1] // (FRAMES_AT_ONCE // 4)
        self._keys = rows[:, 0] if is_varied else stretches
        can_compare = is_varied and len(proposals) > 0
        has_pulses = can_compare and bool(np.median(np.diff(examples[:, 1:3])) <= LONGEST_PULSE)
        wide = replace(alone, hears_surroundings=can_compare and classes > 1)
        blocks = described(wide, corpus, rows, has_pulses)
        wide = wide.standardised(blocks, count)

        vectors = wide.vectors(blocks)
        known = np.eye(classes + 1)[np.r_[labels, [classes] * len(others)].astype(int), :-1]
        self._targets, self._ridges = known, np.full(count, RIDGE)
        if len(unjudged):
            among = gaussian_kernel(vectors[:count], vectors[:count])
            self._targets, self._ridges = self_trained(among, known, RIDGE)
        self._fit(vectors, blocks if has_pulses else None)

        self._outputs = self._own
        self.nearby: tuple[Ridge, ...] = ()
        self.embedded: tuple[EmbeddedRidge, ...] = ()
        if wide.hears_surroundings:
            self._try_surroundings(wide.surroundings(blocks))
        if pretrained := corpus[0].snipper.pretrained:
            self._try_embedding(corpus, pretrained.embedder.window, len(known))
        self.describer = replace(wide, hears_surroundings=bool(self.nearby))
        self.held_out = self._outputs[count:]
        self._measure_reach()

    def _fit(self, vectors: np.ndarray, blocks: Blocks | None) -> None:
        """With rhythm, if there are `blocks` for it and it lowers the held-out error."""
        targets, count = self._targets, len(self._targets)
        self.rhythm: tuple[Rhythm, ...] = ()
        best = fit_ridge(vectors, targets, self._keys, self._ridges)
        if blocks:
            rhythm = Rhythm(Standardiser.of(blocks["contrast"][:count]))
            other = fit_ridge(rhythm(vectors, blocks), targets, self._keys, self._ridges)
            plain, timed = (np.square(each[1][:count] - targets).sum() for each in (best, other))
            if timed < (1 - RHYTHM_GAIN) * plain:
                self.rhythm, best = (rhythm,), other
        self.events, self._own, self._kernel = best

    def _try_surroundings(self, around: np.ndarray) -> None:
        ridge, nearby, _ = fit_ridge(around, self._sounding(), self._keys, NEARBY_RIDGE)
        both, labels = in_context(self._own, nearby), self._labels
        alone, helped = ((e[: len(labels)].argmax(1) == labels).mean() for e in (self._own, both))
        if helped > alone + SURROUNDINGS_GAIN:
            self.nearby, self._outputs = (ridge,), both

    def _try_embedding(self, corpus: Sequence[Snips], window: float, judged: int) -> None:
        """In the place of the surroundings. The first `judged` rows have a person's verdict."""
        half = round(window / 2 / corpus[0].snipper.grid.hop)
        embedded, nearby = EmbeddedRidge.fit(corpus, self._rows, self._sounding(half, half))
        both, truth = in_context(self._own, nearby, EMBEDDED_DOUBT), self._targets[:judged] > 0.5
        gain = _precision(truth, both) - _precision(truth, self._outputs)
        if gain > EMBEDDING_GAIN + 1 / len(self._labels):
            self.nearby, self.embedded, self._outputs = (), (embedded,), both

    def _measure_reach(self) -> None:
        count, classes = self._targets.shape
        self.bounds = np.searchsorted(self._labels, range(classes + 1))
        distances = nearest(self._kernel * (self._keys[:, None] != self._keys[:count]), self.bounds)
        owns = (distances[a:b, at] for at, (a, b) in enumerate(pairwise(self.bounds)))
        reach = [np.quantile(each, WITHIN_REACH) if len(each) > 2 else np.inf for each in owns]
        self.reach = np.clip(reach, LEAST_REACH, calibration.FARTHEST)
        self.likeness = calibration.likeness(distances[count:], self.reach)

    def _sounding(self, before: int = BEFORE, after: int = AFTER) -> np.ndarray:
        """Which labels sound within so many frames of each row that it learns from."""
        part, first, stop = self._rows[: len(self._targets), :3, None].transpose(1, 0, 2)
        is_near = (part == part.T) & (first - before < stop.T) & (stop + after > first.T)
        counts = is_near.astype(np.float32) @ self._targets.astype(np.float32)
        return counts.clip(max=1).astype(float)


def _precision(truth: np.ndarray, outputs: np.ndarray) -> float:
    """The average precision of the first rows, over all labels at once."""
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(truth.ravel(), outputs[: len(truth)].ravel()))
