"""Group pieces into places: spectral clustering (Ng, Jordan and Weiss, 2001) on KL2 affinity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr

from ...features import gaussians
from .background import Background
from .change_points import LEAST_VARIANCE

MOST_PLACES = 20
"""With more groups than this, the scale is made coarser."""
MOST_LANDMARKS = 300
"""Pieces that are compared in all pairs."""
PRIOR_SECONDS = 10
"""A piece's covariance leans on the pooled one as much as on this much of its own sound."""
FINEST_SCALE = 8.0
"""The KL2 at which affinity falls to 1/e. Two visits to one place are seldom 5 apart."""
COARSENING = 1.5
"""The factor by which that scale grows while there are too many places."""
UNSURE_SECONDS = 10
"""Short pieces differ more by chance. Two of this length may be three times as far apart."""
LEAST_SHARE = 0.001
"""Of all the sound, what a place must have."""
OWN_PLACE = 0.5
"""The eigenvalue of a group that has as much affinity within itself as with all else."""


@dataclass(frozen=True)
class Gaussians:
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def fit(cls, groups: Sequence[Background]) -> Gaussians:
        counts = np.array([each.weights.sum() for each in groups], float)[:, None, None]
        means = np.array([each.mean() for each in groups])
        centred = (each.features - mean for each, mean in zip(groups, means, strict=True))
        scatter = np.array(
            [(rows.T * each.weights) @ rows for rows, each in zip(centred, groups, strict=True)]
        )
        pooled = scatter.sum(axis=0) / counts.sum()
        shrunk = (scatter + PRIOR_SECONDS * pooled) / (counts + PRIOR_SECONDS)
        return cls(means, shrunk + LEAST_VARIANCE * np.eye(len(pooled)))

    @cached_property
    def whiteners(self) -> np.ndarray:
        """Triangular matrices that turn each one's centred rows into standard normal ones."""
        return np.linalg.cholesky(np.linalg.inv(self.covariances)).astype(np.float32)

    def kl2(self) -> np.ndarray:
        """The divergence of every pair."""
        described = gaussians.described(self.means, self.covariances)
        return gaussians.divergences(described, described)


def places(pieces: Sequence[Background], count: int | None, shortest: float) -> Gaussians:
    """A model of each place. With no `count`, there is one for each group that keeps to itself."""
    landmarks, seconds = _landmarks(pieces)
    chance = UNSURE_SECONDS / np.array([len(each.weights) for each in landmarks])
    divergence = Gaussians.fit(landmarks).kl2() / (1 + chance + chance[:, None])
    scale = FINEST_SCALE
    # Added to each degree, it keeps a group with less sound than this from being a place.
    least = max(0.75 * shortest, LEAST_SHARE * seconds.sum())
    while True:
        affinity = np.exp(-divergence / scale)
        shares = np.sqrt(seconds / (affinity @ seconds + least))
        values, vectors = np.linalg.eigh(shares[:, None] * affinity * shares)
        found = max(int((values > OWN_PLACE).sum()), 1)
        if found <= (count or MOST_PLACES):
            break
        scale *= COARSENING
    labels = _assigned(vectors[:, -(count or found) :])
    groups = (np.flatnonzero(labels == each).tolist() for each in np.unique(labels))
    return Gaussians.fit([Background.joined([landmarks[at] for at in each]) for each in groups])


def _landmarks(pieces: Sequence[Background]) -> tuple[Sequence[Background], np.ndarray]:
    """Few enough pieces to compare in pairs, each with the seconds that it stands for."""
    seconds = np.array([len(each.weights) for each in pieces], float)
    if len(pieces) <= MOST_LANDMARKS:
        return pieces, seconds
    from sklearn.cluster import kmeans_plusplus
    from sklearn.metrics import pairwise_distances_argmin

    means = np.array([each.mean() for each in pieces])
    centres, chosen = kmeans_plusplus(
        means, MOST_LANDMARKS, sample_weight=seconds, random_state=0, n_local_trials=1
    )
    nearest = pairwise_distances_argmin(means, centres)
    used = np.unique(nearest)
    return [pieces[at] for at in chosen[used]], np.bincount(nearest, seconds)[used]


def _assigned(vectors: np.ndarray) -> np.ndarray:
    """Each row's group, by a pivoted QR (Damle, Minden and Ying), which needs no random start."""
    pivots = qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    left, _, right = np.linalg.svd(vectors[pivots].T)
    return np.abs(vectors @ left @ right).argmax(axis=1)
