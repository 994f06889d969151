"""A pattern of any kind with its occurrences, and the choice of those that say something new."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numba
import numpy as np

SHARED_AT_MOST = 0.5  # Of a pattern's extent, with the patterns above it.
PROBES = 256
"""Moments at which that share is measured, so that its cost does not grow with the corpus."""


@dataclass(frozen=True, eq=False)
class FoundPattern:
    text: str
    score: float
    words: frozenset[int]
    """The symbols that it can match."""
    sequence: np.ndarray
    start: np.ndarray
    end: np.ndarray
    """For each occurrence, in order of time: which recording it is in, and its seconds there."""
    columns: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def _reach(self) -> tuple[np.ndarray, np.ndarray]:
        ends = on_axis(self.sequence, self.end)
        return on_axis(self.sequence, self.start), np.maximum.accumulate(ends)

    def probes(self) -> tuple[np.ndarray, np.ndarray]:
        """Moments spread evenly through the occurrences, as sequences and seconds."""
        passed = (self.end - self.start).cumsum()
        places = (np.arange(PROBES) + 0.5) / PROBES * passed[-1]
        rows = np.searchsorted(passed, places)
        return self.sequence[rows], self.end[rows] - (passed[rows] - places)

    def covers(self, moments: np.ndarray) -> np.ndarray:
        starts, ends = self._reach
        rows = np.searchsorted(starts, moments, "right") - 1
        return (rows >= 0) & (moments <= ends[rows])


def on_axis(sequence: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Moments of all recordings in one order. Complex numbers sort by their real part first."""
    return sequence + 1j * seconds


def distinct(ranked: Iterable[FoundPattern], top: int) -> list[FoundPattern]:
    """The first `top`, less any that is half covered by earlier ones with a symbol in common."""
    kept: list[FoundPattern] = []
    for each in ranked:
        if not len(each):
            continue
        moments, covered = on_axis(*each.probes()), np.zeros(PROBES, bool)
        for other in kept:
            if each.words & other.words:
                covered |= other.covers(moments)
        if covered.mean() <= SHARED_AT_MOST:
            kept.append(each)
            if len(kept) == top:
                break
    return kept


def best_first(found: Iterable[FoundPattern]) -> list[FoundPattern]:
    return sorted(found, key=lambda each: -each.score)


@numba.njit(cache=True, nogil=True)
def disjoint(sequence: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which rows, given in order of their ends, begin after the last one that was kept."""
    kept, last = np.zeros(len(start), np.bool_), -1
    for row in range(len(start)):
        if last < 0 or sequence[row] != sequence[last] or start[row] >= end[last]:
            kept[row], last = True, row
    return kept
