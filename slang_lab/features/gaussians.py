"""Compare sets of feature rows as Gaussians, through statistics that can be added and subtracted.

The *moments* of rows with `d` columns are a (d + 1, d + 1) matrix: the sums of products of the
rows with a 1 put before each. So `[0, 0]` is the count, and the moments of two sets together are
the sum of theirs. Leading axes hold several sets. `floor` is added to each variance,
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


def described(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The second moments of (x, 1) and their inverse, in which `divergences` is bilinear."""
    padded = np.concatenate([mean, np.ones((*mean.shape[:-1], 1))], axis=-1)
    second = padded[..., :, None] * padded[..., None, :]
    second[..., :-1, :-1] += covariance
    return np.stack([second, np.linalg.inv(second)], axis=-3)


def divergences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """KL(p, q) + KL(q, p) for each pair from two lists of `described` Gaussians."""
    traces = first[:, ::-1].reshape(len(first), -1) @ second.reshape(len(second), -1).T
    return traces / 2 - first.shape[-1]
