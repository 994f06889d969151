"""Where to draw each snip of a network: the same place every time, with none on top of another."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from ..snips import Codebook
from ..snips.network import communities

NEIGHBOURS = 5
BETWEEN_COMMUNITIES = 2.5  # In edges: the gap that sets communities apart.
STRESS_PASSES, SPREAD_PASSES = 80, 60


@lru_cache(maxsize=16)
def network_layout(codebook: Codebook) -> np.ndarray:
    """Shape (snips, 2) within -1..1, wider than tall. Snips that are confused lie close."""
    wanted = _graph_distances(codebook)
    squared = wanted**2
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1, keepdims=True) + squared.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    places = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    places *= np.where(places[-1] < 0, -1, 1)  # An eigenvector's sign is arbitrary.
    places += np.random.default_rng(0).normal(0, 0.05, places.shape)
    weights = 1 / (squared + np.diag(np.full(len(wanted), np.inf)))
    for _ in range(STRESS_PASSES):
        pull = weights * wanted / np.maximum(cdist(places, places), 1e-9)
        moved = (weights - pull) @ places + pull.sum(axis=1, keepdims=True) * places
        places = moved / weights.sum(axis=1, keepdims=True)
    places = _spread(places)
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    return places / max(np.abs(places).max(), 1e-9)


def _graph_distances(codebook: Codebook) -> np.ndarray:
    closeness = codebook.confusion + codebook.confusion.T + 0.05 * codebook.similarity + 1e-12
    np.fill_diagonal(closeness, 0)
    linked = np.argsort(np.argsort(-closeness, axis=1, kind="stable"), axis=1) < NEIGHBOURS
    hops = shortest_path(linked & (closeness > 1e-9), directed=False, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].mean() + 2
    groups = communities(codebook)
    return hops + BETWEEN_COMMUNITIES * (groups[:, None] != groups)


def _spread(places: np.ndarray) -> np.ndarray:
    """Push apart whatever is closer than a fair share of the area allows."""
    room = 0.62 * np.sqrt(np.prod(4 * places.std(axis=0)) / len(places))
    for _ in range(SPREAD_PASSES):
        distances = cdist(places, places) + np.eye(len(places)) * room
        push = np.maximum(room - distances, 0) / np.maximum(distances, 1e-9) / 2
        places = places + push.sum(axis=1, keepdims=True) * places - push @ places
    return places
