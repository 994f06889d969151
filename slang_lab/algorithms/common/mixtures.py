"""Mixtures of diagonal Gaussians, for the many small fits at which scikit-learn is too slow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

PRIOR_ROWS, PRIOR_VARIANCE = 10, 0.5
"""A component's variance is that of its own rows, and of so many more that have this variance."""
FIRST_ROUNDS = 5
NEGLIGIBLE = -30  # Nats. Smaller shares are raised to this, since denormal numbers are slow.


def log_joint(
    rows: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """log p(row, component), with a row per frame and then the axes of `weights`."""
    constant = np.log(weights) - (means**2 / variances + np.log(2 * np.pi * variances)).sum(-1) / 2
    terms = np.concatenate([means / variances, -0.5 / variances], axis=-1).reshape(weights.size, -1)
    joint = np.hstack([rows, rows**2]) @ terms.T.astype(rows.dtype)
    joint += constant.ravel().astype(rows.dtype)
    return joint.reshape(len(rows), *weights.shape)


@dataclass(frozen=True, eq=False)
class DiagonalMixture:
    """For rows whose columns have a variance of about 1."""

    counts: np.ndarray
    """The rows that each component stands for."""
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, components: int) -> DiagonalMixture:
        """Fitted by EM, starting from evenly spaced rows."""
        seeds = rows[(2 * np.arange(components) + 1) * len(rows) // (2 * components)]
        nearest = (rows @ seeds.T - (seeds**2).sum(axis=1) / 2).argmax(axis=1)
        start = cls._estimated(rows, np.eye(components, dtype=rows.dtype)[:, nearest])
        return start.refitted(rows, FIRST_ROUNDS)

    @classmethod
    def _estimated(cls, rows: np.ndarray, shares: np.ndarray) -> DiagonalMixture:
        counts = shares.sum(axis=1, keepdims=True) + 1e-3
        means = shares @ rows / counts
        scatter = np.maximum(shares @ rows**2 - counts * means**2, 0)
        variances = (scatter + PRIOR_ROWS * PRIOR_VARIANCE) / (counts + PRIOR_ROWS)
        return cls(counts[:, 0], means, variances)

    def __add__(self, other: DiagonalMixture) -> DiagonalMixture:
        """With the components of both, and so with as many parameters as the two."""
        return DiagonalMixture(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def refitted(self, rows: np.ndarray, rounds: int = 1) -> DiagonalMixture:
        for _ in range(rounds):
            self = self._estimated(rows, self.shares(rows))
        return self

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """Shape (components, rows): the probability that each row came from each."""
        scaled, _ = self._scaled(rows)
        return scaled / scaled.sum(axis=0)

    def log_likelihoods(self, rows: np.ndarray) -> np.ndarray:
        scaled, top = self._scaled(rows)
        return top + np.log(scaled.sum(axis=0))

    def _scaled(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = self.counts / self.counts.sum()
        joint = np.ascontiguousarray(log_joint(rows, weights, self.means, self.variances).T)
        top = joint.max(axis=0)
        return np.exp(np.maximum(joint - top, NEGLIGIBLE)), top
