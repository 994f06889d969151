"""A corpus as one sequence of runs, and imitations of it that hold no real pattern."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from ...spans.intervals import run_starts

SHUFFLED_PAIRS = 64
"""A shuffle moves pairs within blocks of this many, so that the background stays in place."""
PASSAGE_RUNS = 1024
"""The length of a sampled passage: many times that of the longest pattern."""
FORGETTING, NEARBY_RUNS = 0.25, 64
"""In this share of its steps the imitation goes on from up to so many runs away."""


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
        first, stop = stretches[:, 0], stretches[:, 1]
        return np.searchsorted(self.ends, first), self.frames[first], self.frames[stop]


def spread_sample(symbols: np.ndarray, most: int) -> np.ndarray:
    """`symbols` if they are no more than `most`, or else passages from all through them."""
    if len(symbols) <= most:
        return symbols
    starts = np.linspace(0, len(symbols) - PASSAGE_RUNS, most // PASSAGE_RUNS).astype(np.int64)
    passages = symbols[starts[:, None] + np.arange(PASSAGE_RUNS)]
    passages[:, -1] = symbols[-1]  # Nothing may match across a cut.
    return passages.ravel()


def markov_imitation(
    symbols: np.ndarray, rng: np.random.Generator, *, forgetting: float = FORGETTING
) -> np.ndarray:
    """As many symbols, each drawn from those that really follow the one before it.

    A chain would reproduce a sound that never varies, and so make it unsurprising. This one loses
    its place in a share of its steps, `forgetting`, and goes on from somewhere nearby.
    """
    places = np.argsort(symbols, kind="stable")
    bounds = np.r_[0, np.bincount(symbols).cumsum()]
    return _walk(symbols, places, bounds, forgetting, rng)


def local_shuffle(symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The symbols with pairs of them moved about a little.

    A steady background keeps to a few snips for longer than a Markov chain would, which looks like
    a pattern. This keeps that, and destroys only order.
    """
    shuffled = symbols.copy()
    whole = (len(symbols) - 1) // (2 * SHUFFLED_PAIRS) * (2 * SHUFFLED_PAIRS)
    for part, width in (shuffled[:whole], SHUFFLED_PAIRS), (shuffled[whole:-1], -1):
        if pairs := len(part) // 2:
            rows = part[: 2 * pairs].view(np.uint32).reshape(-1, width if width > 0 else pairs)
            rng.permuted(rows, axis=1, out=rows)
    return shuffled


@numba.njit(cache=True, nogil=True)
def _walk(
    symbols: np.ndarray,
    places: np.ndarray,
    bounds: np.ndarray,
    forgetting: float,
    rng: np.random.Generator,
) -> np.ndarray:
    walk, symbol = np.full_like(symbols, symbols[-1]), symbols[-1]
    for i in range(len(walk) - 1):
        choices = bounds[symbol + 1] - bounds[symbol]
        at = places[bounds[symbol] + int(rng.random() * choices)] + 1
        if rng.random() < forgetting:
            at += int(rng.random() * 2 * NEARBY_RUNS) - NEARBY_RUNS
        symbol = walk[i] = symbols[at % len(symbols)]
    return walk
