"""Where to draw each snip of a network: the same place every time, with none on top of another.

Each community is an island. Stress majorization says which islands are neighbours and where each
snip belongs on its own, and the islands are then drawn together until they fill an oval.
Lengths are in units of the least distance between two snips.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..snips import Codebook
from ..snips.network import communities

NEIGHBOURS = 5
BETWEEN_COMMUNITIES = 2.5  # In edges.
STRAIT = 2.0  # Between snips of different islands.
ASPECT = 1.6
STRESS_PASSES, PACKING_PASSES, SETTLING_PASSES = 40, 150, 160
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@lru_cache(maxsize=16)
def network_layout(codebook: Codebook) -> np.ndarray:
    """Shape (snips, 2) within -1..1, wider than tall. Snips that are confused lie close."""
    groups = communities(codebook)
    hops = _hops(codebook)
    rough = _stressed(hops + BETWEEN_COMMUNITIES * (groups[:, None] != groups))
    places = _settled(_islands(rough, groups), groups, hops == 1)
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    return places / max(np.abs(places).max(), 1e-9)


def _hops(codebook: Codebook) -> np.ndarray:
    closeness = codebook.confusion + codebook.confusion.T + 0.05 * codebook.similarity + 1e-12
    np.fill_diagonal(closeness, 0)
    linked = np.argsort(np.argsort(-closeness, axis=1, kind="stable"), axis=1) < NEIGHBOURS
    hops = shortest_path(linked & (closeness > 1e-9), directed=False, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].mean() + 2
    return hops


def _stressed(wanted: np.ndarray) -> np.ndarray:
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
    return places


def _islands(rough: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each community as a disc of evenly spaced snips, and no disc on another."""
    members = [np.flatnonzero(groups == each) for each in range(groups.max() + 1)]
    radii = np.array([0.55 * np.sqrt(len(each)) for each in members])
    centres = _standard(np.array([rough[each].mean(axis=0) for each in members]))
    centres *= 0.6 * np.sqrt(len(rough)) * np.array([ASPECT, 1])
    pairs = np.column_stack(np.triu_indices(len(members), 1))
    for _ in range(PACKING_PASSES):
        centres = _apart(_drawn_in(centres, 0.02), pairs, radii[pairs].sum(axis=1) + STRAIT - 1)
    places = np.empty_like(rough)
    for each, centre, radius in zip(members, centres, radii, strict=True):
        turns = np.arange(len(each))
        sunflower = radius * np.sqrt((turns + 0.5) / len(each)) * np.exp(1j * GOLDEN_ANGLE * turns)
        slots = np.column_stack([sunflower.real, sunflower.imag])
        _, taken = linear_sum_assignment(cdist(_standard(rough[each]), slots, "sqeuclidean"))
        places[each] = centre + slots[taken]
    return places


def _settled(places: np.ndarray, groups: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """Let the discs give way to each other. The pulls fade out, and leave only the spacing."""
    same = groups[:, None] == groups
    ties = (linked & same) + 3 * same / same.sum(axis=1)
    ties /= ties.sum(axis=1, keepdims=True)
    for strength in np.linspace(1, -0.3, SETTLING_PASSES).clip(0):
        places = _drawn_in(places + 0.05 * strength * (ties @ places - places), 0.004 * strength)
        pairs = KDTree(places).query_pairs(STRAIT, output_type="ndarray")
        places = _apart(places, pairs, np.where(same[pairs[:, 0], pairs[:, 1]], 1, STRAIT))
    return places


def _drawn_in(places: np.ndarray, share: float) -> np.ndarray:
    """Towards the middle, and harder along whichever side is too long for the picture."""
    width, height = np.ptp(places, axis=0) + 1
    excess = np.clip((width / height / ASPECT) ** 4, 0.2, 5)
    return (places - places.mean(axis=0)) * (1 - share * np.array([excess, 1 / excess]))


def _apart(places: np.ndarray, pairs: np.ndarray, least: np.ndarray) -> np.ndarray:
    between = places[pairs[:, 0]] - places[pairs[:, 1]]
    distances = np.maximum(np.hypot(*between.T), 1e-9)
    push = between * (0.4 * np.maximum(least / distances - 1, 0))[:, None]
    moved = places.copy()
    np.add.at(moved, pairs[:, 0], push)
    np.subtract.at(moved, pairs[:, 1], push)
    return moved


def _standard(places: np.ndarray) -> np.ndarray:
    return (places - places.mean(axis=0)) / np.maximum(places.std(axis=0), 1e-9)
