"""Give each second to a place, which puts every boundary where the places' models change over."""

from __future__ import annotations

import numba
import numpy as np

from .background import Background
from .clustering import Gaussians

MOST_EVIDENCE = 10.0
"""Nats. No one second, however odd, counts for more than this against a place."""
CHANGE_PRICE = 20.0
CHUNK_SECONDS = 1 << 14


def costs(timeline: Background, places: Gaussians) -> np.ndarray:
    """Shape (seconds, places): how much worse each place explains a second than the best does."""
    means, whiteners = places.means.astype(np.float32), places.whiteners
    result = np.empty((len(timeline.weights), len(means)), np.float32)
    volumes = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
    for first in range(0, len(result), CHUNK_SECONDS):
        rows = slice(first, first + CHUNK_SECONDS)
        features = timeline.features[rows].astype(np.float32)
        for place, (mean, whitener) in enumerate(zip(means, whiteners, strict=True)):
            whitened = (features - mean) @ whitener
            result[rows, place] = np.einsum("ij,ij->i", whitened, whitened) / 2 - volumes[place]
    result -= result.min(axis=1, keepdims=True)
    np.minimum(result, MOST_EVIDENCE, out=result)
    result *= np.sqrt(timeline.weights)[:, None]
    return result


@numba.njit(cache=True, nogil=True)
def cheapest_path(costs: np.ndarray, shortest: int, price: float) -> np.ndarray:
    """The place of each row, where a change has a `price` and a stay lasts `shortest` rows."""
    length, count = costs.shape
    shortest = min(shortest, length)
    best = np.full(length + 1, np.inf)  # Of the rows before each edge, if a stay ends there.
    best[0] = 0
    place, began = np.zeros(length + 1, np.int64), np.zeros(length + 1, np.int64)
    staying, since, recent = np.full(count, np.inf), np.zeros(count, np.int64), np.zeros(count)
    for stop in range(1, length + 1):
        start = stop - shortest
        for each in range(count):
            staying[each] += costs[stop - 1, each]
            recent[each] += costs[stop - 1, each] - (costs[start - 1, each] if start > 0 else 0.0)
            if start >= 0 and best[start] + price + recent[each] < staying[each]:
                staying[each], since[each] = best[start] + price + recent[each], start
            if staying[each] < best[stop]:
                best[stop], place[stop], began[stop] = staying[each], each, since[each]
    path, stop = np.empty(length, np.int64), length
    while stop:
        path[began[stop] : stop] = place[stop]
        stop = int(began[stop])
    return path
