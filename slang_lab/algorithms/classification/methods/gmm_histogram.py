"""A clip as a histogram: how much it uses each component of one mixture that covers all MFCCs."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ....snips import Rows
from ...common.cepstra import audible
from ...common.mixtures import log_joint
from .gmm import in_blocks

COMPONENTS = 256
"""The most Gaussians: as many as a default alphabet has snips."""
SAMPLED_FRAMES = 20_000
"""Drawn evenly from the clips, which bounds the time of EM."""
FRAMES_PER_COMPONENT = 20
"""With little sound there are fewer Gaussians, so that each can be estimated."""
EM_STEPS = 10
"""The mixture only has to cover the frames, so EM is stopped early."""


@dataclass(frozen=True, eq=False)
class Histograms:
    """Rows are square roots of shares, so that their distance is Hellinger's."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(cls, clips: Sequence[Rows], truth: np.ndarray) -> tuple[Histograms, np.ndarray]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        rng, each = np.random.default_rng(0), -(-SAMPLED_FRAMES // len(clips))
        sample = np.vstack([rng.permutation(audible(clip))[:each] for clip in clips])
        mixture = GaussianMixture(
            int(np.clip(len(sample) // FRAMES_PER_COMPONENT, 2, COMPONENTS)),
            covariance_type="diag",
            reg_covar=1.0,
            max_iter=EM_STEPS,
            init_params="k-means++",
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(sample)
        fitted = cls(mixture.weights_, mixture.means_, mixture.covariances_)
        return fitted, fitted(clips)

    def __call__(self, clips: Sequence[Rows]) -> np.ndarray:
        counts = np.zeros((len(clips), len(self.weights)))
        for row, clip in zip(counts, clips, strict=True):
            for block in in_blocks(audible(clip)):
                joint = log_joint(block, self.weights, self.means, self.variances)
                row += softmax(joint, axis=1).sum(axis=0)
        return np.sqrt(counts / counts.sum(axis=1, keepdims=True))
