"""How like its label's examples an event is. The scorer only tells apart what it has heard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from ....features.background import MEMORY
from .scorer import Ledger

OPENING = MEMORY
"""An event is judged by this many first frames. After them it is its own background."""
SPREAD_WEIGHT = 2.0
NEIGHBOURS = 8
SLACK, STRICTNESS = 0.05, 4.5
EXCUSING_OVERLAP = 0.5


def profiles(ledger: Ledger, sounds: Sequence[np.ndarray]) -> np.ndarray:
    """A unit row for each sound's snips: the mean and the spread of its entries in the ledger."""
    openings = [codes[:OPENING] for codes in sounds]
    lengths = np.array([len(codes) for codes in openings])
    return _profiles(ledger(np.concatenate(openings)), lengths)


@dataclass(frozen=True, eq=False)
class Likeness:
    profiles: np.ndarray
    """A row per example."""
    classes: np.ndarray
    """The class of each example."""
    reach: np.ndarray
    """For each class, how far most of its examples lie from the rest. Nothing lies beyond 1."""

    def distances(self, sounds: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """From 0 to 1: one less the mean cosine to the nearest examples of each sound's label."""
        return _distances(sounds, labels, self.profiles, self.classes)

    def lowered(
        self, scores: np.ndarray, labels: np.ndarray, distances: np.ndarray, overlaps: np.ndarray
    ) -> np.ndarray:
        """`scores` with their odds divided by a power of how far each is out of reach.

        Two sounds at once are like neither, so an event is excused as far as another overlaps it.
        """
        power = STRICTNESS * np.maximum(1 - overlaps / EXCUSING_OVERLAP, 0)
        excess = np.maximum((distances + SLACK) / (self.reach[labels] + SLACK), 1)
        return scores / (scores + (1 - scores) * excess**power)


class Openings:
    """Remembers how events began, in flat memory however long they last.

    `lag` is how many frames late a start may come to be known.
    """

    def __init__(self, alphabets: int, lag: int) -> None:
        self._recent, self._first = np.empty((0, alphabets), np.uint16), 0
        self._needed = OPENING + lag
        self._older: dict[int, np.ndarray] = {}

    def push(self, codes: np.ndarray) -> None:
        self._recent = np.concatenate([self._recent, codes])

    def at(self, first: int) -> np.ndarray:
        if first < self._first:
            return self._older[first]
        return self._recent[first - self._first :][:OPENING]

    def keep_only(self, starts: Sequence[int]) -> None:
        """Forget all but the openings at `starts`, and those that may yet be asked for."""
        dropped = max(len(self._recent) - self._needed, 0)
        kept_from = self._first + dropped
        self._older = {first: self.at(first).copy() for first in starts if first < kept_from}
        self._recent, self._first = self._recent[dropped:], kept_from


@numba.njit(cache=True, nogil=True)
def _profiles(entries: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    kinds, first = entries.shape[1], 0
    out = np.empty((len(lengths), 2 * kinds), np.float32)
    for at, length in enumerate(lengths):
        totals, squares = np.zeros(kinds, np.int64), np.zeros(kinds, np.int64)
        for frame in range(first, first + length):
            entry = entries[frame]
            for kind in range(kinds):
                totals[kind] += entry[kind]
                squares[kind] += entry[kind] * entry[kind]
        first += length
        row = out[at]
        for kind in range(kinds):
            row[kind] = totals[kind]
            row[kinds + kind] = SPREAD_WEIGHT * np.sqrt(length * squares[kind] - totals[kind] ** 2)
        row /= max(np.sqrt((row * row).sum()), 1)
    return out


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def _distances(
    sounds: np.ndarray,
    labels: np.ndarray,
    examples: np.ndarray,
    classes: np.ndarray,
) -> np.ndarray:
    """A sound at a time: a matrix product would round differently for other block sizes."""
    out = np.empty(len(sounds))
    for at, sound in enumerate(sounds):
        own = np.flatnonzero(classes == labels[at])
        wanted = min(max(len(own) // 3, 1), NEIGHBOURS)
        nearest = np.zeros(wanted, np.float32)
        for row in own:
            example, cosine = examples[row], np.float32(0)
            for i in range(len(sound)):
                cosine += sound[i] * example[i]
            if cosine > nearest[-1]:
                for rank in range(len(nearest)):
                    held = nearest[rank]
                    nearest[rank], cosine = max(held, cosine), min(held, cosine)
        out[at] = 1 - nearest.mean()
    return out
