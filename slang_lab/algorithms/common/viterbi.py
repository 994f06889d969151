"""The best path through states that may follow each other in any order, at a price per change."""

from __future__ import annotations

import numba
import numpy as np


def cheapest_path(costs: np.ndarray, price: float | np.ndarray, shortest: int = 1) -> np.ndarray:
    """A state for each row of `costs`, which has a column per state, with the least total.

    A change costs `price`, which may have a value for each row. A stay lasts `shortest` rows.
    """
    prices = np.broadcast_to(price, len(costs)).astype(float)
    return _viterbi(costs, prices, min(shortest, len(costs)))


@numba.njit(cache=True, nogil=True)
def _viterbi(costs: np.ndarray, prices: np.ndarray, shortest: int) -> np.ndarray:
    length, count = costs.shape
    best = np.full(length + 1, np.inf)  # Of the rows before each edge, if a stay ends there.
    best[0] = 0
    state, began = np.zeros(length + 1, np.int64), np.zeros(length + 1, np.int64)
    staying, since, recent = np.full(count, np.inf), np.zeros(count, np.int64), np.zeros(count)
    for stop in range(1, length + 1):
        start = stop - shortest
        entering = best[start] + prices[start] if start >= 0 else np.inf
        for each in range(count):
            staying[each] += costs[stop - 1, each]
            recent[each] += costs[stop - 1, each] - (costs[start - 1, each] if start > 0 else 0.0)
            if entering + recent[each] < staying[each]:
                staying[each], since[each] = entering + recent[each], start
            if staying[each] < best[stop]:
                best[stop], state[stop], began[stop] = staying[each], each, since[each]
    path, stop = np.empty(length, np.int64), length
    while stop:
        path[began[stop] : stop] = state[stop]
        stop = int(began[stop])
    return path
