"""Patterns among labelled spans: labels that follow one another exactly."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd

from .contrast import Side, rate_ratio
from .found import FoundPattern
from .growth import LEAST_LIFT

LONGEST = 32
"""Labels in a phrase."""
KEPT_PER_LENGTH = 200
"""The most surprising phrases of each length that go on to compete."""
TRIED_PER_LENGTH = 30
"""The most lopsided phrases of each length that a contrast judges."""
PAUSE_IN_STEPS = 8
"""By default a phrase ends at a silence of this many usual steps from span to span."""


@dataclass(frozen=True, eq=False)
class Text:
    """Spans in order of recording and start, as symbols."""

    names: list[str]
    symbols: np.ndarray
    sequence: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def usual_step(self) -> float:
        """The median time from one start to the next, or 0 if there is none."""
        steps = np.diff(self.start)[np.diff(self.sequence) == 0]
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0

    def continued(self, pause: float | None = None) -> np.ndarray:
        """Whether the next span follows within `pause` seconds, by default 8 usual steps."""
        pause = PAUSE_IN_STEPS * self.usual_step() if pause is None else pause
        near = (np.diff(self.sequence) == 0) & (self.start[1:] - self.end[:-1] <= pause)
        return np.r_[near, False][: len(self.symbols)]

    def phrase(self, firsts: np.ndarray, length: int, score: float = 0.0) -> FoundPattern:
        """The phrase of `length` spans that begins at each of `firsts`."""
        words = self.symbols[firsts[0] : firsts[0] + length].tolist()
        ends = self.end[firsts[:, None] + np.arange(length)].max(axis=1)
        text = " ".join(spelled(self.names[each]) for each in words)
        return FoundPattern(
            text, score, frozenset(words), self.sequence[firsts], self.start[firsts], ends
        )

    def words(self) -> list[FoundPattern]:
        """Each label as a phrase of one, the commonest first."""
        groups = pd.Series(self.symbols).groupby(self.symbols).indices.values()
        return [self.phrase(rows, 1) for rows in sorted(groups, key=len, reverse=True)]


def spelled(label: str) -> str:
    """A label as one word of a pattern, in quotes if it could be read as more or less than that."""
    return label if re.fullmatch(r'[^\s"*{},]+', label) else json.dumps(label, ensure_ascii=False)


def recurring(
    symbols: np.ndarray, continued: np.ndarray, min_count: int
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each length from 2: it, where phrases that occur `min_count` times begin, and which.

    A phrase's occurrences are taken from the left, and never overlap.
    """
    firsts, phrases, size = np.arange(len(symbols)), symbols, symbols.max(initial=0) + 1
    for length in range(2, LONGEST + 1):
        goes_on = continued[firsts + length - 2]
        firsts = firsts[goes_on]
        phrases = pd.factorize(phrases[goes_on] * size + symbols[firsts + length - 1])[0]
        counted = _counted(firsts, phrases, length)
        frequent = np.bincount(phrases, counted)[phrases] >= min_count
        if not frequent.any():
            return
        yield length, firsts[frequent & counted], phrases[frequent & counted]
        firsts, phrases = firsts[frequent], phrases[frequent]


def surprising(text: Text, min_count: int, pause: float | None = None) -> Iterator[FoundPattern]:
    """Best first, the phrases that are far commoner than if labels came in any order."""
    symbols = text.symbols
    if not len(symbols):
        return
    spent = np.r_[0, np.log(np.bincount(symbols)[symbols] / len(symbols)).cumsum()]
    least_score, best = np.log(len(symbols) * len(text.names)), []
    for length, firsts, phrases in recurring(symbols, text.continued(pause), min_count):
        order, bounds = grouped(phrases)
        counts, example = np.diff(bounds), firsts[order[bounds[:-1]]]
        chance = np.log(LEAST_LIFT * len(symbols)) + spent[example + length] - spent[example]
        scores = counts * (np.log(counts) - chance)
        for at in np.argsort(-scores, kind="stable")[:KEPT_PER_LENGTH]:
            if scores[at] > least_score:
                best.append((firsts[order[bounds[at] : bounds[at + 1]]], length, float(scores[at])))
    for each in sorted(best, key=lambda each: -each[2]):
        yield text.phrase(*each)


def lopsided(text: Text, sides: Sequence[Side], min_count: int) -> Iterator[FoundPattern]:
    """Every label, and of each length the phrases that are shared most unevenly between `sides`."""
    yield from text.words()
    middles = (text.start + text.end) / 2
    inside = [each.locate(text.sequence, middles) >= 0 for each in sides]
    seconds = np.array([[(each.end - each.start).sum()] for each in sides])
    for length, firsts, phrases in recurring(text.symbols, text.continued(), min_count):
        order, bounds = grouped(phrases)
        middle = firsts[order] + length // 2
        counts = np.array(
            [np.add.reduceat(each[middle], bounds[:-1], dtype=int) for each in inside]
        )
        for at in np.argsort(-rate_ratio(counts, seconds), kind="stable")[:TRIED_PER_LENGTH]:
            yield text.phrase(firsts[order[bounds[at] : bounds[at + 1]]], length)


def grouped(phrases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings each phrase's rows together, and the bounds of the groups in it."""
    counts = np.bincount(phrases)
    return np.argsort(phrases, kind="stable"), np.r_[0, counts[counts > 0].cumsum()]


@numba.njit(cache=True, nogil=True)
def _counted(firsts: np.ndarray, phrases: np.ndarray, length: int) -> np.ndarray:
    free, counted = np.zeros(len(firsts), np.int64), np.zeros(len(firsts), np.bool_)
    for row in range(len(firsts)):
        if firsts[row] >= free[phrases[row]]:
            counted[row], free[phrases[row]] = True, firsts[row] + length
    return counted
