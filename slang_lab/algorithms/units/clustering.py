"""Group points into types without being told how many there are.

Ward's method makes many small clumps. Clumps are then joined where their points are each other's
neighbours, so a type may be long or curved, as long as it stays tight enough to be one sound.
"""

from __future__ import annotations

import numpy as np

NEIGHBOURS = 15
"""Each point is linked to this many: a few more than a clump holds."""
CLUMP = 12
"""Points in a clump, on average: few enough that a clump seldom mixes two types."""
LINKED = 0.04
"""Two groups are one if this share of the smaller one's links to neighbours lead to the other."""
OVERLAPPING, LENGTH_RATIO = 1.1, 1.8
"""Or if their centres are within this many combined radii, and their lengths within this ratio."""
DISTINCT, NEAR = 2.0, 0.45
"""Links count only within this many radii, or this distance: a rare type's lead to strangers."""
WIDEST = 0.36
"""The largest radius that joining may give. Shapes with nothing in common are 1.41 apart."""
LOOSEST = 0.45
"""A clump that is wider than this from the start holds sounds that do not recur."""
MOST_HALVED = 2000
"""Ward's method is quadratic, so a type is split on a sample of this many."""
ROWS = 1024


def nearest(points: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    """For each point its `count` nearest `others`, the nearest first."""
    count, norms = min(count, len(others)), (others**2).sum(axis=1)
    found = np.empty((len(points), count), np.intp)
    for first in range(0, len(points), ROWS):
        rows = slice(first, first + ROWS)
        squared = norms - 2 * points[rows] @ others.T
        near = np.argpartition(squared, count - 1, axis=1)[:, :count]
        found[rows] = np.take_along_axis(near, np.take_along_axis(squared, near, 1).argsort(1), 1)
    return found


def clumps(points: np.ndarray, count: int) -> np.ndarray:
    """Each point's number among at most `count` compact clumps."""
    from scipy.cluster.hierarchy import fcluster, ward

    if len(points) < 2:
        return np.zeros(len(points), int)
    return fcluster(ward(points), count, "maxclust") - 1


def group(points: np.ndarray, lengths: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's clump, and its type: -1 where it is not among `fewest` that sound alike."""
    groups = start = clumps(points, max(len(points) // CLUMP, min(len(points) // 2, 2 * CLUMP), 1))
    count = groups.max() + 1
    links = np.zeros((count, count))
    neighbours = nearest(points, points, NEIGHBOURS + 1)[:, 1:]
    np.add.at(links, (groups[:, None], groups[neighbours]), 1)
    links += links.T
    # Each row is a group's sums of 1, log length, squared norm and point, so joining adds rows.
    terms = np.c_[np.ones(len(points)), np.log(lengths), (points**2).sum(axis=1), points]
    moments = np.zeros((count, terms.shape[1]))
    np.add.at(moments, groups, terms)
    while pair := _best_pair(links, moments):
        kept, gone = pair
        moments[kept] += moments[gone]
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        moments, links = np.delete(moments, gone, 0), np.delete(np.delete(links, gone, 0), gone, 1)
        groups = np.where(groups == gone, kept, groups - (groups > gone))
    is_type = (moments[:, 0] >= fewest) & (_variances(moments) <= LOOSEST**2)
    return start, np.where(is_type[groups], groups, -1)


def halves(points: np.ndarray) -> np.ndarray:
    """Marks the smaller of the two most distinct parts. None is marked if all points are equal."""
    sample = points[:: 1 + len(points) // MOST_HALVED]
    second = clumps(sample, 2)[nearest(points, sample, 1)[:, 0]] == 1
    return second if second.mean() <= 0.5 else ~second


def _variances(moments: np.ndarray) -> np.ndarray:
    means = moments[:, 2:] / moments[:, :1]
    return np.maximum(means[:, 0] - (means[:, 1:] ** 2).sum(axis=1), 0)


def _best_pair(links: np.ndarray, moments: np.ndarray) -> tuple[int, int] | None:
    sizes, variances, centres = moments[:, 0], _variances(moments), moments[:, 3:] / moments[:, :1]
    norms, volumes = (centres**2).sum(axis=1), np.maximum(links.sum(axis=1), 1)
    first, second = np.triu(links, 1).nonzero()
    apart = norms[first] + norms[second] - 2 * (centres[first] * centres[second]).sum(axis=1)
    share = sizes[first] / (sizes[first] + sizes[second])
    joined = share * variances[first] + (1 - share) * (variances[second] + share * apart)
    linked = links[first, second] / np.minimum(volumes[first], volumes[second])
    radius = np.sqrt(variances[first] + variances[second])
    log_lengths = moments[:, 1] / sizes
    as_long = np.abs(log_lengths[first] - log_lengths[second]) < np.log(LENGTH_RATIO)
    unlinked = OVERLAPPING * radius * as_long
    reach = np.where(linked >= LINKED, np.maximum(DISTINCT * radius, NEAR), unlinked)
    allowed = (joined <= WIDEST**2) & (apart <= reach**2)
    if not allowed.any():
        return None
    best = np.where(allowed, linked, -1).argmax()
    return int(first[best]), int(second[best])
