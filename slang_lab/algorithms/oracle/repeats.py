"""Passages that were heard before: the oracle's suffix links, followed in both directions.

Two playings of a passage are seldom cut into the same balls, and one odd ball breaks a chain of
links. So a link only proposes a lag, which is then followed frame by frame. A frame speaks for it
by being nearer to the frame a lag earlier than to its own neighbours. A steady sound, which is
like itself at any lag, therefore never counts as a repeat.
"""

from __future__ import annotations

import numba
import numpy as np
from scipy.ndimage import uniform_filter1d

from ..patterns.found import SHARED_AT_MOST
from .divergence import divergence
from .memory import Memory

NEIGHBOURS = np.array([-112, -70, -42, -17, 17, 42, 70, 112])
"""Frames, up to 2.4 s of music away, that show how fast a frame's surroundings change."""
SLACK = 2  # Frames by which a link may miss the lag.
TOLL = 0.3  # In nats per frame, so that passages with no evidence either way are left out.
FORGIVEN = 12.0
"""Nats that a repeat may lose before it ends, so that one odd note does not end it."""
LEAST_GAIN = 12.0
"""Nats that a repeat must gain in all."""
TINY = 1e-6
SMOOTHED = 3
"""Frames that are averaged, since two playings are seldom framed alike."""
FEWEST_SIBLINGS = 3
"""Earlier states with the same link that also propose a lag."""
USUAL_PAIRS = 5000  # A short piece has few links, and can afford to try more siblings.


def repeats(memory: Memory, shortest: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (first frame, stop frame, lag), the best first, and the evidence for each."""
    frames, edges = (
        np.empty((len(memory.shares), 2, memory.shares.shape[1]), np.float32),
        memory.edges,
    )
    np.log(uniform_filter1d(memory.shares, SMOOTHED, 0, frames[:, 0]), out=frames[:, 1])
    later, sooner = _proposals(memory.oracle.links).T
    # A linked pair of states may agree in where they begin, or in where they end.
    seeds = np.c_[edges[later], edges[later + 1] - 1].ravel()
    earlier = np.c_[edges[sooner], edges[sooner + 1] - 1].ravel()
    change = _local_change(frames, memory.bounds)
    found = _followed(frames, change, memory.bounds, seeds, earlier, shortest)
    covered, kept = np.zeros(len(frames), bool), []
    for first, stop, lag, gain in sorted(found, key=lambda each: -each[3]):
        if covered[first:stop].mean() <= SHARED_AT_MOST:
            covered[first:stop] = True
            kept.append((first, stop, lag, gain))
    table = np.array(kept).reshape(-1, 4)
    return table[:, :3].astype(np.int64), table[:, 3]


def _proposals(links: np.ndarray) -> np.ndarray:
    """Pairs of a state and an earlier one: its link, and the latest others with the same link."""
    linked = np.flatnonzero(links >= 0)
    pairs, order = [np.c_[linked, links[linked]]], linked[np.argsort(links[linked], kind="stable")]
    siblings = max(FEWEST_SIBLINGS, USUAL_PAIRS // len(links))
    for back in range(1, min(siblings + 1, len(order))):
        both = np.c_[order[back:], order[:-back]]
        pairs.append(both[links[both[:, 0]] == links[both[:, 1]]])
    every = np.concatenate(pairs)
    return every[np.argsort(every[:, 0], kind="stable")]


@numba.njit(cache=True, nogil=True)
def _local_change(frames: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Each frame's median divergence from its neighbours."""
    change, apart = np.empty(len(frames)), np.empty(len(NEIGHBOURS))
    for stretch in range(len(bounds) - 1):
        first, stop = bounds[stretch], bounds[stretch + 1]
        for frame in range(first, stop):
            for at, offset in enumerate(NEIGHBOURS):
                other = frame + offset if first <= frame + offset < stop else frame - offset
                apart[at] = divergence(
                    frames[frame], frames[min(max(other, first), stop - 1)], np.inf
                )
            apart.sort()
            change[frame] = (apart[len(apart) // 2 - 1] + apart[len(apart) // 2]) / 2
    return change


@numba.njit(cache=True, nogil=True)
def _followed(
    frames: np.ndarray,
    change: np.ndarray,
    bounds: np.ndarray,
    seeds: np.ndarray,
    earlier: np.ndarray,
    shortest: int,
) -> list[tuple[int, int, int, float]]:
    """From each seed, go both ways until `FORGIVEN` is lost, and keep the part that gained most."""
    found, reached = [], np.zeros(len(frames) + SLACK + 1, np.int64)
    for row, seed in enumerate(seeds):
        here, there = (
            np.searchsorted(bounds, seed, "right"),
            np.searchsorted(bounds, earlier[row], "right"),
        )
        for lag in range(
            max(seed - earlier[row] - SLACK, shortest), seed - earlier[row] + SLACK + 1
        ):
            if reached[lag] > seed:
                continue
            earliest = max(bounds[here - 1], bounds[there - 1] + lag)
            latest = min(bounds[here], bounds[there] + lag)
            first, stop, total = seed, seed, 0.0
            for step in (1, -1):
                frame, gain, best = seed - (step < 0), 0.0, 0.0
                while earliest <= frame < latest and gain > best - FORGIVEN:
                    apart = divergence(frames[frame], frames[frame - lag], np.inf)
                    usual = min(change[frame], change[frame - lag])
                    gain += min(max(np.log((usual + TINY) / (apart + TINY)), -1), 2) - TOLL
                    if gain > best:
                        best, first, stop = gain, min(first, frame), max(stop, frame + 1)
                    frame += step
                total += best
            reached[lag] = stop
            if stop - first >= shortest and total >= LEAST_GAIN:
                found.append((first, stop, lag, total))
    return found
