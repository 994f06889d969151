"""Which stretches of time are explained by the sounds found so far."""

from __future__ import annotations

from typing import Any, NamedTuple

import numba
import numpy as np

from .matching import Landmarks, support

CELL = 8
"""Frames. Claims are kept this coarsely, to save memory."""
PARTS = 8  # An occurrence explains parts down to an eighth of it. Less is a sound of its own.
NOBODY = -1


class Claims(NamedTuple):
    """For each cell of time, the group and the length of the shortest occurrence over it."""

    groups: np.ndarray
    lengths: np.ndarray

    @classmethod
    def empty(cls, last_frame: int) -> Claims:
        cells = last_frame // CELL + 2
        return cls(np.full(cells, NOBODY, "i4"), np.full(cells, np.iinfo("i4").max, "i4"))


@numba.njit(cache=True, nogil=True)
def claim(claims: Claims, firsts: np.ndarray, lasts: np.ndarray, group: int) -> None:
    """A claim by `NOBODY` marks time that has been tried, and yields to any other."""
    for i in range(len(firsts)):
        length = lasts[i] - firsts[i]
        for cell in range(firsts[i] // CELL, min(lasts[i] // CELL + 1, len(claims.groups))):
            held = claims.lengths[cell]
            if group == NOBODY:
                taken = held > PARTS * (length + CELL)
            else:
                taken = held > length or claims.groups[cell] == NOBODY
            if taken:
                claims.groups[cell], claims.lengths[cell] = group, length


@numba.njit(cache=True, nogil=True)
def owners(claims: Claims, hits: np.ndarray) -> np.ndarray:
    """The group that explains most of each hit, or `NOBODY`."""
    found = np.full(len(hits), NOBODY)
    for i, hit in enumerate(hits):
        cells = slice(hit.first // CELL, hit.last // CELL + 1)
        groups = claims.groups[cells]
        held = groups[(groups != NOBODY) & (claims.lengths[cells] <= PARTS * CELL * len(groups))]
        if 2 * len(held) > len(groups):
            found[i] = held[len(held) // 2]
    return found


@numba.njit(cache=True, nogil=True)
def unexplained(claims: Claims, marks: Landmarks, match: Any) -> np.ndarray:
    """The landmarks that a match's two stretches share, less those claimed in both."""
    longest, found = PARTS * (match.last - match.first + CELL), []
    i = np.searchsorted(marks.frames, match.first)
    while i < len(marks.frames) and marks.frames[i] <= match.last:
        here, there = marks.frames[i] // CELL, (marks.frames[i] + match.offset) // CELL
        if max(claims.lengths[here], claims.lengths[there]) > longest:
            found.append(i)
        i += 1
    at = np.array(found, np.int64)
    stretch = Landmarks(marks.frames[at], marks.pitches[at], marks.strengths[at], marks.crowds[at])
    return at[support(stretch, marks, np.array([match.offset], np.int64)) > 0] if len(at) else at


@numba.njit(cache=True, nogil=True)
def next_open(claims: Claims, marks: Landmarks, matches: np.ndarray, at: int, least: float) -> int:
    """The first match from `at` that has this much evidence left unexplained."""
    for i in range(at, len(matches)):
        match = matches[i]
        if len(unexplained(claims, marks, match)) * match.evidence >= least * match.count:
            return i
    return len(matches)
