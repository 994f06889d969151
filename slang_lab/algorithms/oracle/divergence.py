"""Symmetrised KL divergence between spectra, in nats.

A *point* has shape (2, bands): a distribution over the bands, and its logarithm. Those are its
two dual coordinates, and the divergence is half the product of the differences in each.
"""

from __future__ import annotations

import numba
import numpy as np

CHECKED_EVERY = 32


def as_points(shares: np.ndarray) -> np.ndarray:
    """Points from rows that are positive and sum to 1."""
    return np.stack([shares, np.log(shares)], axis=-2).astype(np.float32)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
def divergence(point: np.ndarray, other: np.ndarray, limit: float = np.inf) -> float:
    """No term is negative, so the sum stops early once it is past `limit`."""
    total = np.float32(0)
    for first in range(0, point.shape[1], CHECKED_EVERY):
        for each in range(first, min(first + CHECKED_EVERY, point.shape[1])):
            band = np.uint64(each)  # Without a check for negative indices, this vectorises.
            total += (point[0, band] - other[0, band]) * (point[1, band] - other[1, band])
        if total > 2 * limit:
            break
    return float(total) / 2


def divergences(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between each of `points` and each of `others`."""
    own, theirs = (np.einsum("ij,ij->i", each[:, 0], each[:, 1]) for each in (points, others))
    table = points[:, ::-1].reshape(len(points), -1) @ others.reshape(len(others), -1).T
    table -= own[:, None]
    table -= theirs
    table *= -0.5
    return np.maximum(table, 0, out=table)


def paired(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between the points in the same row."""
    return (points - others).prod(axis=-2).sum(axis=-1) / 2
