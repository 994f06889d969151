"""Guidage: follow a query through an oracle, by dynamic programming over all paths at once.

Each frame of the query is compared with the oracle's states, never with the sound itself. A path
moves on a frame at a time, so it stays in a state about as long as the sound did.
"""

from __future__ import annotations

from collections.abc import Iterator

import numba
import numpy as np

from .divergence import divergences
from .memory import Memory

# Costs, in units of the memory's tolerance.
BEND = 0.5  # A step off the query's tempo.
LINKED_JUMP = 4.0  # On from another state in the same tree of suffix links.
FREE_JUMP = 7.0
"""On from anywhere. It costs more, so that the links are preferred."""
MOST_SHARED = 0.25
"""Of a match with better ones: neighbours in a loop share a few frames at their ends."""
BLOCK = 64
MOST_EXITS = 1 << 23  # Bounds the memory. A longer query is followed a part at a time.


def matches(memory: Memory, query: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The best paths with no jump and no overlap: (first frame, stop frame), and mean costs."""
    states, opens = memory.states, _opens(memory)
    totals = np.zeros(len(states))
    began = np.arange(len(states))
    for at, costs in _costs(memory, query):
        _warp(costs, at, states, opens, BEND * memory.tolerance, totals, began)
    taken = np.zeros(len(states), bool)
    ends: list[int] = []
    for last in np.argsort(totals, kind="stable"):
        if len(ends) == count or totals[last] == np.inf:
            break
        if taken[began[last] : last + 1].mean() <= MOST_SHARED:
            taken[began[last] : last + 1] = True
            ends.append(last)
    return np.c_[began[ends], np.array(ends, int) + 1], totals[ends] / len(query)


def pieces(memory: Memory, query: np.ndarray) -> np.ndarray:
    """The cheapest path with jumps. For each piece: its place in the query, first frame, length."""
    room = max(MOST_EXITS // (memory.oracle.symbols.max() + 1), BLOCK)
    rows = np.concatenate(
        [_pieces(memory, query[at : at + room]) for at in range(0, len(query), room)]
    )
    rows[:, 0] = rows[:, 2].cumsum() - rows[:, 2]
    goes_on = (rows[:-1, 1] + rows[:-1, 2] == rows[1:, 1]) & ~_opens(memory)[rows[1:, 1]]
    firsts = np.flatnonzero(np.r_[True, ~goes_on])
    return np.c_[rows[firsts, :2], np.add.reduceat(rows[:, 2], firsts)]


def _pieces(memory: Memory, query: np.ndarray) -> np.ndarray:
    states, opens, tolerance = memory.states, _opens(memory), memory.tolerance
    symbols = memory.oracle.symbols[states]
    totals, entries = np.zeros(len(states)), np.zeros((len(states), 2), np.int32)
    exits = np.zeros((len(query), symbols.max() + 1, 3), np.int32)
    jumps, best = (LINKED_JUMP * tolerance, FREE_JUMP * tolerance), np.zeros(exits.shape[1])
    for at, costs in _costs(memory, query):
        _jump(costs, at, states, symbols, opens, *jumps, totals, entries, best, exits)
    rows, stop, symbol = [], len(query), best.argmin()
    while stop:
        last, entered, symbol = exits[stop - 1, symbol]
        rows.append((entered, last + 1 - (stop - entered), stop - entered))
        stop = entered
    return np.array(rows[::-1], np.int64)


def _opens(memory: Memory) -> np.ndarray:
    """Which frames begin a stretch."""
    return np.isin(np.arange(memory.bounds[-1]), memory.bounds)


def _costs(memory: Memory, query: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for at in range(0, len(query), BLOCK):
        yield at, divergences(query[at : at + BLOCK], memory.centres)


@numba.njit(cache=True, nogil=True)
def _warp(
    costs: np.ndarray,
    at: int,
    states: np.ndarray,
    opens: np.ndarray,
    bend: float,
    totals: np.ndarray,
    began: np.ndarray,
) -> None:
    """A step takes one frame, two, or on every other step none: half to twice the tempo."""
    for row in range(len(costs)):
        step = at + row
        for frame in range(len(states) - 1, -1, -1):  # Backwards, so that it can work in place.
            if step:
                best, source = (totals[frame] + bend if step % 2 else np.inf), frame
                if not opens[frame]:
                    if totals[frame - 1] <= best:
                        best, source = totals[frame - 1], frame - 1
                    if not opens[frame - 1] and totals[frame - 2] + bend < best:
                        best, source = totals[frame - 2] + bend, frame - 2
                totals[frame], began[frame] = best, began[source]
            totals[frame] += costs[row, states[frame]]


@numba.njit(cache=True, nogil=True)
def _jump(
    costs: np.ndarray,
    at: int,
    states: np.ndarray,
    symbols: np.ndarray,
    opens: np.ndarray,
    linked: float,
    free: float,
    totals: np.ndarray,
    entries: np.ndarray,
    best: np.ndarray,
    exits: np.ndarray,
) -> None:
    """`entries[frame]` is the step at which its path's last piece began, and the symbol it left.

    `exits[step, symbol]` is the last frame of the best path in that symbol, and that frame's entry.
    """
    for row in range(len(costs)):
        step, before = at + row, best.copy()
        leader = before.argmin()
        best[:] = np.inf
        for frame in range(len(states) - 1, -1, -1):
            total, entered, left = (before[leader] + free if step else 0.0), step, leader
            if step and not opens[frame]:
                if before[symbols[frame - 1]] + linked < total:
                    total, left = before[symbols[frame - 1]] + linked, symbols[frame - 1]
                if totals[frame - 1] <= total:
                    total = totals[frame - 1]
                    entered, left = entries[frame - 1, 0], entries[frame - 1, 1]
            total += costs[row, states[frame]]
            totals[frame], entries[frame, 0], entries[frame, 1] = total, entered, left
            symbol = symbols[frame]
            if total <= best[symbol]:
                best[symbol], exits[step, symbol, 0] = total, frame
                exits[step, symbol, 1], exits[step, symbol, 2] = entered, left
