"""Passages of a corpus end to end, so that many short recordings are swept as quickly as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...snips import Snips
from ..common.pictures import frames_of
from .sheet import Sheet

SAMPLE_FRAMES, PASSAGE_FRAMES = 1 << 17, 1 << 11
"""Sounds are discovered in this many frames, which is 47 minutes in the general preset."""
REEL_FRAMES = 1 << 15
CLEAR = 1  # Frames between a whole sound and the end of its recording.
MARGIN = 512  # Frames around a passage: more than the longest sound.
GAP = 32  # Frames of silence between passages.


class ReelSection(NamedTuple):
    part: int
    first: int
    stop: int


class Reel:
    """With `margins`, each passage keeps the sound around it, which is otherwise silence."""

    def __init__(
        self, corpus: Sequence[Snips], passages: Sequence[ReelSection], margins: bool
    ) -> None:
        self._part, self._first, self._stop = np.array(passages).T
        self._lengths = np.array([len(corpus[part]) for part in self._part])
        self.heard = int((self._stop - self._first).sum())
        """Frames in all the passages."""
        rows, before = [], MARGIN * margins * (self._first > 0)
        after = MARGIN * margins * (self._stop < self._lengths)
        for part, first, stop in zip(
            self._part, self._first - before, self._stop + after, strict=True
        ):
            tiles = corpus[part].tiles
            assert tiles is not None
            held = frames_of(tiles, int(first), int(stop - first))
            rows += [np.zeros((GAP, *tiles.shape[1:]), np.uint8), held]
        ends = np.cumsum([len(each) for each in rows])
        self._held = ends.reshape(-1, 2)
        """The first and stop frame on the reel of each passage with its margins."""
        self._origins = self._held[:, 0] + before
        """Where each passage's first frame lies on the reel."""
        staves = corpus[0].snipper.staves
        assert staves is not None
        self.sheet = Sheet(staves, np.concatenate([*rows, rows[0]]))

    @cached_property
    def shuffled(self) -> Sheet:
        """Its first passages, with the frames of each in a random order."""
        rng, tiles = np.random.default_rng(0), self.sheet.tiles.copy()
        for first, stop in self._held:
            tiles[first:stop] = rng.permutation(tiles[first:stop])
        return Sheet(self.sheet.staves, tiles[:REEL_FRAMES])

    def is_inside(self, first: np.ndarray | int, stop: np.ndarray | int) -> np.ndarray:
        """Whether frames keep clear of a passage's ends. All recordings are alike in those."""
        held = self._around(first)
        return (held[..., 0] + CLEAR < first) & (stop < held[..., 1] - CLEAR)

    def is_near(self, frames: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether one of `others` lies within `MARGIN` of each frame, in the same passage."""
        reach = self.clipped(frames[:, None], frames[:, None] + [-MARGIN, MARGIN])
        return np.diff(np.searchsorted(np.sort(others), reach))[:, 0] > 0

    def clipped(self, frames: np.ndarray, wider: np.ndarray) -> np.ndarray:
        """`wider`, cut to the passages in which `frames` begin."""
        return wider.clip(*np.hsplit(self._around(frames[:, 0]), 2))

    def _around(self, frames: np.ndarray | int) -> np.ndarray:
        return self._held[np.maximum(np.searchsorted(self._held[:, 0], frames, "right") - 1, 0)]

    def located(self, middles: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, ...]:
        """Which `middles` lie in a passage, and for those its part and their `frames` there."""
        at = np.maximum(np.searchsorted(self._origins, middles, "right") - 1, 0)
        shift = self._first[at] - self._origins[at]
        inside = (self._first[at] <= middles + shift) & (middles + shift < self._stop[at])
        moved = (frames + shift[:, None]).clip(0, self._lengths[at, None] - [1, 0])
        return inside, self._part[at][inside], moved[inside]


def sample(corpus: Sequence[Snips]) -> Reel:
    """All of a short corpus, or else passages from all through it."""
    if sum(map(len, corpus)) <= SAMPLE_FRAMES:
        return Reel(corpus, _passages(corpus, SAMPLE_FRAMES), margins=False)
    every = _passages(corpus, PASSAGE_FRAMES)
    count = len(every) * SAMPLE_FRAMES // sum(map(len, corpus))
    chosen = np.sort(np.random.default_rng(0).permutation(len(every))[:count])
    return Reel(corpus, [every[each] for each in chosen], margins=False)


def batches(corpus: Sequence[Snips]) -> Iterator[list[ReelSection]]:
    """The passages of one reel after another, which cover the corpus."""
    held: list[ReelSection] = []
    frames = 0
    for each in _passages(corpus, REEL_FRAMES):
        held.append(each)
        if (frames := frames + each.stop - each.first + GAP) >= REEL_FRAMES:
            yield held
            held, frames = [], 0
    if held:
        yield held


def _passages(corpus: Sequence[Snips], longest: int) -> list[ReelSection]:
    return [
        ReelSection(part, first, min(first + longest, len(snips)))
        for part, snips in enumerate(corpus)
        for first in range(0, len(snips), longest)
    ]
