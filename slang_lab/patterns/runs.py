"""A corpus as one sequence of runs, and a Markov imitation of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from ..snips.sequence import run_starts


@dataclass(frozen=True)
class Runs:
    """Sequences end to end, with repeats collapsed and the symbol `size` closing each."""

    symbols: np.ndarray
    frames: np.ndarray
    """The frame at which each run begins in its own sequence."""
    ends: np.ndarray
    """Where each sequence's closing symbol lies."""

    @classmethod
    def of(cls, sequences: Sequence[np.ndarray], size: int) -> Runs:
        symbols, frames = [np.empty(0, np.uint16)], [np.empty(0, np.uint32)]
        for sequence in sequences:
            starts = run_starts(sequence)
            symbols.append(np.append(sequence[starts].astype(np.uint16), np.uint16(size)))
            frames.append(np.append(starts, len(sequence)).astype(np.uint32))
        ends = np.cumsum([len(each) for each in symbols[1:]], dtype=np.int64) - 1
        return cls(np.concatenate(symbols), np.concatenate(frames), ends)

    def locate(self, stretches: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For (first run, stop run) rows: the sequence, the first frame and the stop frame."""
        first, stop = stretches.T
        return np.searchsorted(self.ends, first), self.frames[first], self.frames[stop]


def markov_imitation(symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many symbols, each drawn from those that really follow the one before it."""
    followers = np.roll(symbols, -1)[np.argsort(symbols, kind="stable")]
    bounds = np.r_[0, np.bincount(symbols).cumsum()]
    return _walk(followers, bounds, symbols[-1], rng)


@numba.njit(cache=True, nogil=True)
def _walk(
    followers: np.ndarray, bounds: np.ndarray, closing: int, rng: np.random.Generator
) -> np.ndarray:
    walk, symbol = np.full(len(followers), closing, followers.dtype), closing
    for i in range(len(walk) - 1):
        choices = bounds[symbol + 1] - bounds[symbol]
        symbol = walk[i] = followers[bounds[symbol] + int(rng.random() * choices)]
    return walk
