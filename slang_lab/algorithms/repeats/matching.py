"""Landmarks in columns, and the evidence that two stretches of them are the same sound."""

from __future__ import annotations

from typing import Any, NamedTuple

import numba
import numpy as np

from .landmarks import BINS, PITCH_STEPS

PITCH_TOLERANCE = 4  # 3.9 Hz
CROWD_FRAMES, LONGEST_GAP, LONGEST_PAUSE = 250, 125, 1875  # 4, 2 and 30 s
MISS = 0.08  # Noise hides many landmarks, so one that is missing counts for little.


class Landmarks(NamedTuple):
    """Landmarks in order of time."""

    frames: np.ndarray
    pitches: np.ndarray
    strengths: np.ndarray
    crowds: np.ndarray
    """How many landmarks have this frequency in the seconds around, itself included."""

    @classmethod
    def of(cls, rows: np.ndarray) -> Landmarks:
        frames, pitches, strengths = (rows[name].copy() for name in ("frame", "pitch", "strength"))
        return cls(frames, pitches, strengths, _crowds(frames, pitches))

    def take(self, which: np.ndarray | slice) -> Landmarks:
        return Landmarks(*(column[which] for column in self))

    def between(self, first: int, last: int) -> Landmarks:
        # A Python integer would have NumPy copy all the frames to its type.
        return self.take(slice(*self.frames.searchsorted(np.array([first, last + 1], "i4"))))


MATCH = np.dtype(
    [(name, "i4") for name in ("first", "last", "offset", "count")]
    + [("share", "f4"), ("evidence", "f4")]
)
"""Frames `first` to `last` recur `offset` frames later: `count` landmarks, a `share` of all."""


@numba.njit(cache=True, nogil=True, inline="always")
def bin_of(pitch: Any) -> Any:
    return (pitch + PITCH_STEPS // 2) // PITCH_STEPS


@numba.njit(cache=True, nogil=True)
def _crowds(frames: np.ndarray, pitches: np.ndarray) -> np.ndarray:
    crowds, counts = np.empty(len(frames), np.uint8), np.zeros(BINS + 1, np.int32)
    first = stop = 0
    for i in range(len(frames)):
        while stop < len(frames) and frames[stop] <= frames[i] + CROWD_FRAMES:
            counts[bin_of(pitches[stop])] += 1
            stop += 1
        while frames[first] < frames[i] - CROWD_FRAMES:
            counts[bin_of(pitches[first])] -= 1
            first += 1
        own = bin_of(pitches[i])
        crowds[i] = min(counts[own - 1] + counts[own] + counts[own + 1], 255)
    return crowds


@numba.njit(cache=True, nogil=True)
def align(query: Landmarks, marks: Landmarks, voter: int, offset: int, match: Any) -> None:
    """Grow `match` both ways from `voter` for as long as its evidence rises.

    A landmark counts for less the more often its frequency sounds nearby, as an insect's does.
    """
    frames, pitches, _, crowds = query
    ends, count, evidence = [voter, voter], 0, 0.0
    start = np.searchsorted(marks.frames, np.int32(frames[voter] + offset))
    for side, step in enumerate((-1, 1)):
        i, near, pending, gain = voter + side, start, 0, 0.0
        while 0 <= i < len(frames):
            # A match that is already long and sure, such as a copy's, may cross a longer lull.
            lull = min(max(2 * evidence, LONGEST_GAP), LONGEST_PAUSE)
            if abs(frames[i] - frames[ends[side]]) > lull:
                break
            near, twin = _twin(marks.frames, marks.pitches, near, frames[i] + offset, pitches[i])
            if twin < 0:
                gain -= MISS / np.sqrt(crowds[i])
            else:
                pending += 1
                gain += 1 / np.sqrt(max(crowds[i], marks.crowds[twin]))
            if gain > 0:
                ends[side], count, evidence = i, count + pending, evidence + gain
                pending, gain = 0, 0.0
            i += step
    match.first, match.last, match.offset = frames[ends[0]], frames[ends[1]], offset
    match.count, match.share, match.evidence = count, count / (ends[1] - ends[0] + 1), evidence


@numba.njit(cache=True, nogil=True, inline="always")
def _twin(
    frames: np.ndarray, pitches: np.ndarray, near: Any, frame: int, pitch: int
) -> tuple[Any, int]:
    """Move the cursor `near` to `frame`, and give it with the landmark within a step, or -1."""
    while near > 0 and frames[near - 1] >= frame - 1:
        near -= 1
    while near < len(frames) and frames[near] < frame - 1:
        near += 1
    at, twin = near, -1
    while at < len(frames) and frames[at] <= frame + 1:
        if abs(pitches[at] - pitch) <= PITCH_TOLERANCE:
            twin = at
        at += 1
    return near, twin


@numba.njit(cache=True, nogil=True)
def support(query: Landmarks, marks: Landmarks, offsets: np.ndarray) -> np.ndarray:
    """At how many of `offsets` each landmark of `query` recurs."""
    counts = np.zeros(len(query.frames), np.int64)
    for offset in offsets:
        near = np.searchsorted(marks.frames, np.int32(query.frames[0] + offset))
        for i in range(len(counts)):
            near, twin = _twin(
                marks.frames, marks.pitches, near, query.frames[i] + offset, query.pitches[i]
            )
            counts[i] += twin >= 0
    return counts
