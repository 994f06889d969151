"""A clip as one Gaussian: the mean and full covariance of its MFCCs, compared by KL divergence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....snips import Snips
from ...common.cepstra import audible
from .svm import Svm

PRIOR_FRAMES = 30
NEAR_NATS = 10


@dataclass(frozen=True, eq=False)
class Moments:
    usual: np.ndarray
    """The mean covariance of a clip. Each is drawn towards it, which steadies short ones."""

    @classmethod
    def fit(cls, clips: Sequence[Snips], truth: np.ndarray) -> tuple[Moments, np.ndarray]:
        usual = np.mean([np.cov(audible(clip).T, bias=True) for clip in clips], axis=0)
        fitted = cls(usual + 0.01 * np.eye(len(usual)))
        return fitted, fitted(clips)

    def __call__(self, clips: Sequence[Snips]) -> np.ndarray:
        def described(rows: np.ndarray) -> np.ndarray:
            scatter = len(rows) * np.cov(rows.T, bias=True) + PRIOR_FRAMES * self.usual
            return gaussian(rows.mean(axis=0), scatter / (len(rows) + PRIOR_FRAMES))

        return np.array([described(audible(clip)) for clip in clips])


def gaussian(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The second moments of (x, 1), and their inverse. The divergence is bilinear in these."""
    moments = np.outer(np.r_[mean, 1], np.r_[mean, 1])
    moments[:-1, :-1] += covariance
    return np.stack([moments, np.linalg.inv(moments)])


def divergences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """KL(p, q) + KL(q, p) for each pair of Gaussians."""
    traces = first[:, ::-1].reshape(len(first), -1) @ second.reshape(len(second), -1).T
    return traces / 2 - first.shape[-1]


class KlSvm(Svm):
    @staticmethod
    def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Divergences span decades, which the logarithm tames."""
        return np.log1p(np.maximum(divergences(first, second), 0) / NEAR_NATS)
