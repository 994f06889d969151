"""Passages of a corpus end to end, so that many short recordings are swept as quickly as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...snips import Snips
from ..common.pictures import frames_of

SAMPLE_FRAMES, PASSAGE_FRAMES = 1 << 17, 1 << 11
"""Sounds are discovered in this many frames, which is 47 minutes in the general preset."""
REEL_FRAMES = 1 << 15
CLEAR = 1  # Frames between a whole sound and the end of its recording.
MARGIN = 256  # Frames around a passage: more than half of the longest sound.


class Passage(NamedTuple):
    part: int
    first: int
    stop: int


class Reel:
    """With `margins`, each passage keeps the sound around it, which is otherwise silence."""

    def __init__(self, corpus: Sequence[Snips], passages: Sequence[Passage], margins: bool) -> None:
        self._part, self._first, self._stop = np.array(passages).T
        self._lengths = np.array([len(corpus[part]) for part in self._part])
        self.heard = int((self._stop - self._first).sum())
        """Frames in all the passages."""
        rows = []
        for part, first, stop in passages:
            tiles = corpus[part].tiles
            assert tiles is not None
            held, since = (tiles, first) if margins else (tiles[first:stop], 0)
            before = MARGIN if margins and first else 0
            rows.append(frames_of(held, since - before, before + stop - first + MARGIN))
        ends = np.cumsum([len(each) for each in rows])
        self._origins = ends - MARGIN - (self._stop - self._first)
        """Where each passage's first frame lies on the reel."""
        tiles = np.concatenate(rows)
        nothing = np.empty((len(tiles), 0), np.uint8)
        self.snips = replace(corpus[0], codes=nothing, levels=nothing, tiles=tiles, first=0)

    def shuffled(self) -> Snips:
        """With the frames of each passage in a random order."""
        assert self.snips.tiles is not None
        rng, tiles = np.random.default_rng(0), self.snips.tiles.copy()
        for origin, length in zip(self._origins, self._stop - self._first, strict=True):
            tiles[origin : origin + length] = tiles[origin + rng.permutation(length)]
        return replace(self.snips, tiles=tiles)

    def is_inside(self, first: np.ndarray | int, stop: np.ndarray | int) -> np.ndarray:
        """Whether frames keep clear of a passage's ends. All recordings are alike in those."""
        at = np.maximum(np.searchsorted(self._origins, first, "right") - 1, 0)
        origin = self._origins[at]
        return (origin + CLEAR < first) & (stop < origin + (self._stop - self._first)[at] - CLEAR)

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


def batches(corpus: Sequence[Snips]) -> Iterator[list[Passage]]:
    """The passages of one reel after another, which cover the corpus."""
    held: list[Passage] = []
    frames = 0
    for each in _passages(corpus, REEL_FRAMES):
        held.append(each)
        if (frames := frames + each.stop - each.first + MARGIN) >= REEL_FRAMES:
            yield held
            held, frames = [], 0
    if held:
        yield held


def _passages(corpus: Sequence[Snips], longest: int) -> list[Passage]:
    return [
        Passage(part, first, min(first + longest, len(snips)))
        for part, snips in enumerate(corpus)
        for first in range(0, len(snips), longest)
    ]
