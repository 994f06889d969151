"""Compare sets of feature rows as Gaussians, through statistics that can be added and subtracted.

The *moments* of rows with `d` columns are a (d + 1, d + 1) matrix: the sums of products of the
rows with a 1 put before each. So `[0, 0]` is the count, and the moments of two sets together are
the sum of theirs. Every function broadcasts over leading axes. `floor` is added to each variance,
so that few or constant rows still make a Gaussian.
"""

from __future__ import annotations

import numpy as np

FLOOR = 1e-3


def moments(rows: np.ndarray) -> np.ndarray:
    """(..., n, d) rows to (..., d + 1, d + 1) moments."""
    padded = np.concatenate([np.ones((*rows.shape[:-1], 1)), rows], axis=-1)
    return padded.swapaxes(-1, -2) @ padded


def fitted(moments: np.ndarray, *, floor: float = FLOOR) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the covariance."""
    scaled = moments / moments[..., :1, :1]
    mean = scaled[..., 0, 1:]
    covariance = scaled[..., 1:, 1:] - mean[..., :, None] * mean[..., None, :]
    return mean, covariance + floor * np.eye(mean.shape[-1])


def kl2(one: np.ndarray, other: np.ndarray, *, floor: float = FLOOR) -> np.ndarray:
    """The Kullback-Leibler divergences both ways, summed. `kl2(m[:, None], m)` gives all pairs."""
    (mean, covariance), (mean_2, covariance_2) = (fitted(m, floor=floor) for m in (one, other))
    gap = mean - mean_2
    total = sum(
        np.einsum("...ij,...ij", precision, spread)
        + np.einsum("...i,...ij,...j", gap, precision, gap)
        for precision, spread in (
            (np.linalg.inv(covariance), covariance_2),
            (np.linalg.inv(covariance_2), covariance),
        )
    )
    return total / 2 - gap.shape[-1]
