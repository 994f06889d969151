"""An inverted index of landmark pairs, and the stretches that it shows to be the same."""

from __future__ import annotations

from typing import Any

import numba
import numpy as np

from .landmarks import BINS
from .matching import MATCH, Landmarks, align, bin_of

# A pair's key is its first bin, and the steps in bins and frames to its second landmark.
BIN_STEPS, FRAME_STEPS = 128, 64
KEYS = BINS * BIN_STEPS * FRAME_STEPS
FAN_OUT, QUERY_FAN_OUT = 4, 8
"""Pairs for each landmark. A query makes more, since noise changes which are strongest."""
MOST_LATER = 64  # A pair meets only this many later ones, which keeps the time linear.
MOST_LED = 4  # Nor does a landmark lead to more matches than this: the nearest are enough.
VOTING_FRAMES, FEWEST_VOTES, SLOTS = 192, 3, 1 << 20
"""An offset is followed up if it gets 3 votes in 3 s. Votes are tallied in so many slots."""
SHORTEST_LAP = 48  # 0.77 s


class Index:
    """For each key, the frames at which such a pair begins, in order."""

    def __init__(self, marks: Landmarks, inverted: tuple[np.ndarray, ...] = ()) -> None:
        """`inverted` is the `bounds` and `postings` of an earlier index of these marks."""
        self.marks = marks
        self.bounds, self.postings = inverted or _inverted(marks)

    def matches(self, query: Landmarks, least: float) -> np.ndarray:
        """The stretches of `query` that are in the index with this much evidence."""
        return _matches(query, self.marks, self.bounds, self.postings, least, False)

    def own_matches(self, least: float) -> np.ndarray:
        """The stretches that recur later in the index."""
        return _matches(self.marks, self.marks, self.bounds, self.postings, least, True)


@numba.njit(cache=True, nogil=True, inline="always")
def _pair(
    frames: np.ndarray, pitches: np.ndarray, strengths: np.ndarray, i: int, keys: np.ndarray
) -> int:
    """Fill `keys` with landmark `i`'s pairs, and count them. Strong partners outlast noise."""
    keys[:] = -1
    count, own = 0, bin_of(pitches[i])
    for j in range(i + 1, len(frames)):
        later, higher = frames[j] - frames[i], bin_of(pitches[j]) - own + BIN_STEPS // 2
        if later >= FRAME_STEPS - 1:
            break
        if later >= 2 and 0 <= higher < BIN_STEPS:
            count += 1
            ranked = strengths[j] * KEYS + (own * BIN_STEPS + higher) * FRAME_STEPS + later
            for at in range(len(keys)):
                keys[at], ranked = max(keys[at], ranked), min(keys[at], ranked)
    for at in range(len(keys)):
        keys[at] &= KEYS - 1
    return min(count, len(keys))


@numba.njit(cache=True, nogil=True)
def _inverted(marks: Landmarks) -> tuple[np.ndarray, np.ndarray]:
    frames, pitches, strengths, _ = marks
    bounds, keys = np.zeros(KEYS + 2, np.uint32), np.empty(FAN_OUT, np.int64)
    for i in range(len(frames)):
        for at in range(_pair(frames, pitches, strengths, i, keys)):
            bounds[keys[at] + 2] += 1
    for key in range(KEYS + 1):
        bounds[key + 1] += bounds[key]
    postings = np.empty(bounds[-1], np.int32)
    for i in range(len(frames)):
        for at in range(_pair(frames, pitches, strengths, i, keys)):
            postings[bounds[keys[at] + 1]] = frames[i]
            bounds[keys[at] + 1] += 1
    return bounds, postings


@numba.njit(cache=True, nogil=True)
def _matches(
    query: Landmarks,
    marks: Landmarks,
    bounds: np.ndarray,
    postings: np.ndarray,
    least: float,
    own: bool,
) -> np.ndarray:
    """Let the pairs of each few seconds vote for offsets, and follow up those that win."""
    frames, pitches, strengths, _ = query
    keys = np.empty(FAN_OUT if own else QUERY_FAN_OUT, np.int64)
    passed = bounds.copy() if own else bounds
    tally = np.zeros(SLOTS, np.uint8)
    followed, reached = np.zeros(SLOTS, np.int32), np.full(SLOTS, -1, np.int32)
    led = np.zeros(len(frames), np.uint8)
    found, size, i = np.empty(64, MATCH), 0, 0
    while i < len(frames):
        ballots, closing = [], frames[i] + VOTING_FRAMES
        while i < len(frames) and frames[i] < closing:
            for at in range(_pair(frames, pitches, strengths, i, keys)):
                key = keys[at]
                if own:
                    passed[key] += 1
                    first = np.int64(passed[key])
                    ballots.append((i, first, min(np.int64(bounds[key + 1]), first + MOST_LATER)))
                else:  # The second landmark may be a frame early or late.
                    ballots.append((i, np.int64(bounds[key - 1]), np.int64(bounds[key + 2])))
            i += 1
        for offset, voter in _winners(frames, postings, ballots, tally):
            if own and (offset < SHORTEST_LAP or led[voter] >= MOST_LED):
                continue
            if followed[offset % SLOTS] == offset and reached[offset % SLOTS] >= frames[voter]:
                continue
            if size == len(found):
                found = np.concatenate((found, found))
            align(query, marks, voter, offset, found[size])
            if found[size].evidence >= least:
                for near in range(offset - 1, offset + 2):
                    followed[near % SLOTS], reached[near % SLOTS] = near, found[size].last
                led[voter] += 1
                size += 1
    return found[:size]


@numba.njit(cache=True, nogil=True)
def _winners(
    frames: np.ndarray, postings: np.ndarray, ballots: list[Any], tally: np.ndarray
) -> list[tuple[Any, Any]]:
    """Each offset with enough votes, give or take a frame, and a landmark that voted for it.

    Most offsets get one vote. A small hashed `tally` drops those, and only the rest are sorted.
    """
    mask, votes = SLOTS - 1, []
    for voter, first, stop in ballots:
        for at in range(first, stop):
            slot = np.uint64((postings[at] - frames[voter]) & mask)
            tally[slot] = min(tally[slot] + 1, FEWEST_VOTES)
    for voter, first, stop in ballots:
        for at in range(first, stop):
            offset = np.int64(postings[at] - frames[voter])
            near = tally[np.uint64((offset - 1) & mask)] + tally[np.uint64((offset + 1) & mask)]
            if tally[np.uint64(offset & mask)] + near >= FEWEST_VOTES:
                votes.append(offset << 32 | voter)
    for voter, first, stop in ballots:
        for at in range(first, stop):
            tally[np.uint64((postings[at] - frames[voter]) & mask)] = 0
    votes.sort()
    winners, first = [], 0
    for stop in range(1, len(votes) + 1):
        if stop == len(votes) or (votes[stop] >> 32) - (votes[stop - 1] >> 32) > 1:
            if stop - first >= FEWEST_VOTES:
                middle = votes[(first + stop) // 2]
                winners.append((middle >> 32, middle & 0xFFFFFFFF))
            first = stop
    return winners
