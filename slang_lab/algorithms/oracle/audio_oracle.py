"""The Audio Oracle: a factor oracle in which points within a threshold count as equal."""

from __future__ import annotations

import numba
import numpy as np

from ..._base.parallel import ordered_map
from .divergence import divergence, paired

LINK, LENGTH, SYMBOL, LATEST = range(4)
TARGET, EARLIER = range(2)
THRESHOLDS = 20
"""How many are tried, evenly spaced in their logarithm."""
SAMPLED_PAIRS = 5000
"""Random pairs of states, whose divergences set the range to try."""
TRIED_STATES, EXCERPTS = 4000, 4
"""Each threshold builds an oracle, so it is tried on this many states, in a few excerpts."""
SMALLEST_THRESHOLD = 1e-4
"""Nats. It keeps the range above 0 where all states are equal."""


class AudioOracle:
    """An automaton that grows by a state for each point. State 0 is the start, and has no point.

    Forward transitions spell every stretch of the input. A state's suffix link leads back to
    where the longest stretch that ends in it was heard before, or to 0 if its point is new.
    """

    def __init__(self, threshold: float, bands: int) -> None:
        self.threshold = float(threshold)
        self.points = np.zeros((1, 2, bands), np.float32)
        self._states = np.array([[-1, 0, -1, -1]], np.int64)
        self._edges = np.empty((0, 2), np.int64)

    def __len__(self) -> int:
        return len(self.points) - 1

    def push(self, points: np.ndarray) -> None:
        """Add states. No earlier link changes, so the size of the blocks does not matter."""
        first = len(self.points)
        self.points = np.concatenate([self.points, points])
        self._states = np.concatenate([self._states, np.full((len(points), 4), -1)])
        self._edges = _grow(self.points, self._states, self._edges, first, self.threshold)

    @property
    def links(self) -> np.ndarray:
        """For each point, the earlier point that its suffix link leads to, or -1."""
        return self._states[1:, LINK] - 1

    @property
    def lengths(self) -> np.ndarray:
        """For each point, how many points up to it match those up to its link."""
        return self._states[1:, LENGTH]

    @property
    def symbols(self) -> np.ndarray:
        """For each point, which tree of suffix links it is in, numbered as they appear."""
        return self._states[1:, SYMBOL]

    def transitions(self, state: int) -> list[int]:
        targets, edge = [], self._states[state, LATEST]
        while edge >= 0:
            targets.append(int(self._edges[edge, TARGET]))
            edge = self._edges[edge, EARLIER]
        return targets[::-1]

    def information_rate(self) -> np.ndarray:
        """Bits for each point: what it costs alone, less what it costs given the past.

        The input is coded greedily in blocks, each a new symbol or a copy of an earlier stretch.
        Alone, a point is one of the symbols so far. Given the past, it shares the cost of one of
        the blocks so far with the rest of its block. A copy may not overlap its source, or a
        threshold that blurs everything into one steady sound would score best.
        """
        blocks = _blocks(np.minimum(self.lengths, np.arange(len(self)) - self.links))
        alone = np.log2(np.maximum.accumulate(self.symbols) + 1)
        return np.maximum(alone - np.log2(blocks + 1) / np.bincount(blocks)[blocks], 0)


def rates_by_threshold(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds that span the divergences in `points`, and the mean information rate at each."""

    def rate(threshold: float) -> float:
        oracle = AudioOracle(threshold, points.shape[2])
        oracle.push(points)
        return float(oracle.information_rate().mean())

    if len(points) > TRIED_STATES:
        firsts = np.linspace(0, len(points) - TRIED_STATES // EXCERPTS, EXCERPTS).astype(int)
        points = points[(firsts[:, None] + np.arange(TRIED_STATES // EXCERPTS)).ravel()]
    rows = np.random.default_rng(0).integers(len(points), size=(2, SAMPLED_PAIRS))
    highest = max(np.quantile(paired(*points[rows]), 0.75), 50 * SMALLEST_THRESHOLD)
    thresholds = np.geomspace(highest / 50, highest, THRESHOLDS)
    return thresholds, np.array(list(ordered_map(rate, thresholds)))


@numba.njit(cache=True, nogil=True)
def _grow(
    points: np.ndarray, states: np.ndarray, edges: np.ndarray, first: int, threshold: float
) -> np.ndarray:
    """Each state's transitions are a list in `edges`, from its latest to its earliest."""
    count, symbols = len(edges), states[:first, SYMBOL].max() + 1
    for new in range(first, len(points)):
        state, link = new - 1, 0
        while state >= 0:
            edge, nearest = states[state, LATEST], threshold
            while edge >= 0:
                apart = divergence(points[new], points[edges[edge, TARGET]], nearest)
                if apart <= nearest:
                    link, nearest = edges[edge, TARGET], apart
                edge = edges[edge, EARLIER]
            if link:
                break
            if count == len(edges):
                edges = np.concatenate((edges, np.empty((count + 16, 2), np.int64)))
            edges[count, TARGET], edges[count, EARLIER] = new, states[state, LATEST]
            states[state, LATEST], count = count, count + 1
            state = states[state, LINK]
        length = 0
        if link and link == states[new - 1, LINK] + 1:
            length = states[new - 1, LENGTH] + 1
        else:
            while (
                length < link
                and divergence(points[new - length], points[link - length], threshold) <= threshold
            ):
                length += 1
        states[new, LINK], states[new, LENGTH] = link, length
        states[new, SYMBOL] = states[link, SYMBOL] if link else symbols
        symbols += link == 0
    return edges[:count]


@numba.njit(cache=True, nogil=True)
def _blocks(lengths: np.ndarray) -> np.ndarray:
    """The block of each point. A block goes on while all of it is a copy."""
    blocks, block, first = np.empty(len(lengths), np.int64), -1, 0
    for at in range(len(lengths)):
        if lengths[at] <= at - first or at == 0:
            block, first = block + 1, at
        blocks[at] = block
    return blocks
