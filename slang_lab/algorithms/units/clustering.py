"""Group points into types without being told how many there are.

Ward's method makes many small clumps. The two that overlap most are then joined, again and again,
until a gap lies between all that are left.
"""

from __future__ import annotations

import numpy as np

CLUMP, FEWEST_CLUMPS = 15, 24
"""Points in a clump, on average: few enough that a clump seldom mixes two types."""
APART = 2.65
"""Two groups are two types if their centres lie this many of their deviations apart, along the line
between them. That is how far apart the halves of one bell curve lie."""
JITTER = 0.1
"""Added to each deviation, so that a slight difference between two tight groups makes no type."""
LUCK, NEAR = 10.0, 0.4
"""Within `NEAR`, a group of `LUCK` points needs twice the gap: a few outliers always seem apart."""
WIDEST = 0.38
"""The largest radius of a type. Shapes with nothing in common are 1.41 apart."""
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


def group(points: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's clump, and its type: -1 where it is not among `fewest` that sound alike."""
    start = clumps(points, max(len(points) // CLUMP, min(len(points) // 2, FEWEST_CLUMPS), 1))
    groups, members = start.copy(), [points[start == each] for each in range(start.max() + 1)]
    sizes, centres, spreads = map(np.array, zip(*map(_moments, members), strict=True))
    gaps = np.array([_gaps(each, sizes, centres, spreads) for each in range(len(sizes))])
    while gaps.min() < APART:
        kept, gone = divmod(int(gaps.argmin()), len(gaps))
        groups[groups == gone], sizes[gone] = kept, 0
        sizes[kept], centres[kept], spreads[kept] = _moments(points[groups == kept])
        gaps[kept] = gaps[:, kept] = _gaps(kept, sizes, centres, spreads)
        gaps[gone] = gaps[:, gone] = np.inf
    is_type = (sizes >= fewest) & (np.einsum("kii->k", spreads) <= WIDEST**2)
    return start, np.where(is_type[groups], groups, -1)


def halves(points: np.ndarray) -> np.ndarray:
    """Marks the smaller of the two most distinct parts. None is marked if all points are equal."""
    sample = points[:: 1 + len(points) // MOST_HALVED]
    second = clumps(sample, 2)[nearest(points, sample, 1)[:, 0]] == 1
    return second if second.mean() <= 0.5 else ~second


def _moments(points: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """Their number, their centre and their covariance."""
    centred = points - points.mean(axis=0)
    return len(points), points.mean(axis=0), centred.T @ centred / len(points)


def _gaps(own: int, sizes: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """In deviations, from one group to each. It is infinite where the two cannot be joined."""
    lines = centres - centres[own]
    squares, share = np.square(lines).sum(axis=1), sizes / (sizes + sizes[own])
    along = (((spreads @ lines[:, :, None])[..., 0] + lines @ spreads[own]) * lines).sum(axis=1)
    gaps = np.sqrt(squares / (along / (2 * squares + 1e-12) + JITTER**2))
    gaps /= 1 + (squares < NEAR**2) * LUCK / np.clip(sizes, 1, sizes[own])
    variances = np.einsum("kii->k", spreads)
    joined = share * variances + (1 - share) * (variances[own] + share * squares)
    gaps[(sizes == 0) | (joined > WIDEST**2) | (np.arange(len(sizes)) == own)] = np.inf
    return gaps
