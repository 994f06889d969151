"""A clip as one Gaussian: the mean and full covariance of its MFCCs, compared by KL divergence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....features import gaussians
from ....snips import Rows
from ...common.cepstra import audible
from .svm import Svm

PRIOR_FRAMES = 30
"""The usual covariance counts as this many frames, more than a clip's has columns."""
NEAR_NATS = 10
"""Distance is about linear in the divergence below this, and logarithmic above it."""


@dataclass(frozen=True, eq=False)
class Moments:
    usual: np.ndarray
    """The mean covariance of a clip. Each is drawn towards it, which steadies short ones."""

    @classmethod
    def fit(cls, clips: Sequence[Rows], truth: np.ndarray) -> tuple[Moments, np.ndarray]:
        usual = np.mean([np.cov(audible(clip).T, bias=True) for clip in clips], axis=0)
        fitted = cls(usual + 0.01 * np.eye(len(usual)))
        return fitted, fitted(clips)

    def __call__(self, clips: Sequence[Rows]) -> np.ndarray:
        def described(rows: np.ndarray) -> np.ndarray:
            scatter = len(rows) * np.cov(rows.T, bias=True) + PRIOR_FRAMES * self.usual
            return gaussians.described(rows.mean(axis=0), scatter / (len(rows) + PRIOR_FRAMES))

        return np.array([described(audible(clip)) for clip in clips])


class KlSvm(Svm):
    @staticmethod
    def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Divergences span decades, which the logarithm tames."""
        return np.log1p(np.maximum(gaussians.divergences(first, second), 0) / NEAR_NATS)
