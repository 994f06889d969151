"""Frequent sets: items that are heard in the same windows, in any order.

Time is cut into cells, and a window of four cells begins at each. Which windows hold an item is
a row of bits, so a set's windows are the `and` of its rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np
from scipy.special import rel_entr

from ...spans.intervals import true_runs

CELLS = 4
"""Windows begin a quarter of their length apart."""
LARGEST = 8
"""The most members of a set."""
BEAM = 100
"""The sets of each size that grow on. All of them would take exponential time."""
ONE = np.uint64(1)


class ItemSet(NamedTuple):
    score: float
    items: tuple[int, ...]
    occasions: int
    """Stretches of consecutive windows that hold every item."""
    windows: int


class Baskets:
    """`lengths` are the recordings' in cells. Empty cells keep each from its neighbours."""

    def __init__(self, items: int, lengths: np.ndarray) -> None:
        self.firsts = np.r_[0, np.cumsum(lengths + CELLS)] + CELLS
        self.total = int((lengths + CELLS - 1).sum())
        self.bits = np.zeros((items, self.firsts[-1] // 64 + 1), np.uint64)

    def add(self, items: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
        """Each item sounds from its `first` cell to its `last`, counted as in `firsts`."""
        _mark(self.bits, items, first - (CELLS - 1), last)

    def occasions(self, items: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The recording of each, and the first and the stop cell there of its windows."""
        held = np.unpackbits(self._holding(items).astype("<u8").view(np.uint8), bitorder="little")
        first, stop = true_runs(held.view(bool)).T
        sequence = np.searchsorted(self.firsts, first + CELLS - 1, "right") - 1
        origin = self.firsts[sequence]
        return sequence, (first - origin).clip(0), stop + CELLS - 1 - origin

    def mine(self, min_count: int, alike: np.ndarray) -> list[ItemSet]:
        """Best first, the sets in which each item is tied to the rest. No two items are `alike`.

        Sets grow an item at a time from the best 100 of each size.
        """
        alone = np.bitwise_count(self.bits).sum(axis=1) / max(self.total, 1)
        least_score = 2 * np.log(max(int(np.count_nonzero(alone)), 2)) + 3
        level = [
            ItemSet(0.0, (each,), 0, round(alone[each] * self.total)) for each in range(len(alone))
        ]
        found: list[ItemSet] = []
        for _ in range(LARGEST - 1):
            grown = {
                each.items: each
                for smaller in level
                for each in self._larger(smaller, alone, alike, min_count, least_score)
            }
            level = []
            for each in sorted(grown.values(), key=lambda each: (-each.score, each.items)):
                if len(level) < BEAM and self._needs_all(each, alone, least_score):
                    level.append(each)
            found += level
        return sorted(found, key=lambda each: -each.score)

    def _larger(
        self,
        smaller: ItemSet,
        alone: np.ndarray,
        alike: np.ndarray,
        min_count: int,
        least_score: float,
    ) -> Iterator[ItemSet]:
        members = list(smaller.items)
        windows, counts = shared(self._holding(smaller.items), self.bits)
        tied = (
            self._evidence(windows, counts, alone * smaller.windows / max(self.total, 1))
            > least_score
        )
        scores = self._evidence(windows, counts, alone * alone[members].prod())
        fit = tied & (counts >= min_count) & ~alike[members].any(axis=0)
        for item in np.flatnonzero(fit).tolist():
            items = tuple(sorted([*members, item]))
            yield ItemSet(float(scores[item]), items, int(counts[item]), int(windows[item]))

    def _needs_all(self, each: ItemSet, alone: np.ndarray, least_score: float) -> bool:
        rests = [self._holding(tuple(set(each.items) - {item})) for item in each.items]
        expected = alone[list(each.items)] * np.bitwise_count(rests).sum(axis=1) / self.total
        return bool((self._evidence(each.windows, each.occasions, expected) > least_score).all())

    def _evidence(
        self, windows: np.ndarray | int, counts: np.ndarray | int, chance: np.ndarray
    ) -> np.ndarray:
        """The log-likelihood ratio against `chance` in nats, with an occasion as one trial."""
        share, chance = windows / max(self.total, 1), chance.clip(1e-300, 1 - 1e-12)
        ratio = self.total * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance))
        return np.where(share > chance, ratio * counts / np.maximum(windows, 1), 0)

    def _holding(self, items: tuple[int, ...]) -> np.ndarray:
        return np.bitwise_and.reduce(self.bits[list(items)])


@numba.njit(cache=True, nogil=True)
def _mark(bits: np.ndarray, items: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
    for row in range(len(items)):
        for window in range(first[row], last[row] + 1):
            bits[items[row], window >> 6] |= ONE << np.uint64(window & 63)


@numba.njit(cache=True, nogil=True)
def shared(held: np.ndarray, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `bits`: how many windows it shares with `held`, and in how many stretches."""
    words = np.flatnonzero(held)
    windows, counts = np.zeros(len(bits), np.int64), np.zeros(len(bits), np.int64)
    for item in range(len(bits)):
        for word in words:
            both = held[word] & bits[item, word]
            if both:
                # The last word ends in empty cells, so the first carries nothing over from it.
                carried = (held[word - 1] & bits[item, word - 1]) >> np.uint64(63)
                windows[item] += _ones(both)
                counts[item] += _ones(both & ~(both << ONE | carried))
    return windows, counts


@numba.njit(cache=True, nogil=True)
def _ones(word: np.uint64) -> int:
    count, left = 0, np.uint64(word)
    while left != 0:  # The compiler knows this loop, and makes it one instruction.
        left = left & (left - ONE)
        count += 1
    return count
