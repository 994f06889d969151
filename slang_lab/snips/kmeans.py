"""Bregman k-means. Under any Bregman divergence a cluster's best centre is its mean, so one loop
serves squared distance and KL alike."""

from __future__ import annotations

from dataclasses import replace

import numba
import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..features.featurizers import Divergence
from .quantizer import Quantizer

SEEDING_POINTS_PER_CENTROID = 12
ROUNDS = ((4, 5), (2, 3), (1, 3))  # (stride, passes): early passes need only part of the sample.
FEWEST_POINTS_PER_CENTROID = 32


def kmeans(
    features: np.ndarray, count: int, divergence: Divergence, rng: np.random.Generator
) -> Quantizer:
    """At most `count` centroids, none of them empty, with similar ones next to each other."""
    quantizer = Quantizer.standardising(features, divergence)
    shuffled = features[rng.permutation(len(features))]
    points, encoded = quantizer.points(shuffled), quantizer.encode(shuffled)
    pool = points[: SEEDING_POINTS_PER_CENTROID * count]
    # Distance between square roots stands in for KL, which is slower and only seeds here.
    seeds = _spread_seeds(np.sqrt(pool) if divergence == "kl" else pool, rng.random(count))
    quantizer = replace(quantizer, centroids=pool[seeds].astype(float))
    for stride, passes in ROUNDS:
        used = max(len(points) // stride, FEWEST_POINTS_PER_CENTROID * count)
        for _ in range(passes):
            members = quantizer.nearest(encoded[:used])
            sums, counts = totals(points[:used], members, len(quantizer.centroids))
            quantizer = replace(quantizer, centroids=sums[counts > 0] / counts[counts > 0, None])
    return replace(quantizer, centroids=quantizer.centroids[similarity_order(quantizer)])


def similarity_order(quantizer: Quantizer) -> np.ndarray:
    """An order of the centroids in which neighbours are alike."""
    if len(quantizer.centroids) < 3:
        return np.arange(len(quantizer.centroids))
    condensed = squareform(quantizer.distances, checks=False)
    return hierarchy.leaves_list(hierarchy.linkage(condensed, "ward", optimal_ordering=True))


@numba.njit(cache=True, nogil=True)
def totals(rows: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the rows in each group, and how many there are."""
    sums, counts = np.zeros((count, rows.shape[1])), np.zeros(count, np.int64)
    for row in range(len(rows)):
        source, target = rows[row], sums[groups[row]]
        counts[groups[row]] += 1
        for i in range(len(source)):
            target[i] += source[i]
    return sums, counts


@numba.njit(cache=True, nogil=True)
def _spread_seeds(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """k-means++: each seed is drawn with odds that grow with its distance from those before."""
    columns = np.ascontiguousarray(points.T)
    seeds, nearest = np.zeros(len(draws), np.int64), np.full(len(points), np.inf)
    for taken in range(1, len(draws)):
        distance = np.zeros(len(points), np.float32)
        for column in columns:
            centre = column[seeds[taken - 1]]
            for i in range(len(column)):
                distance[i] += (column[i] - centre) * (column[i] - centre)
        total = 0.0
        for i in range(len(points)):
            nearest[i] = min(nearest[i], distance[i])
            total += nearest[i]
        if total == 0:
            return seeds[:taken]
        remaining = draws[taken] * total
        for i in range(len(points)):
            if nearest[i] > 0:
                seeds[taken] = i
                remaining -= nearest[i]
                if remaining < 0:
                    break
    return seeds
