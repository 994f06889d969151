"""Nearest-centroid search under a Bregman divergence, in exact arithmetic.

Features and centroids are rounded to whole numbers small enough that a float32 matrix product
makes no rounding error. So a frame's snip depends on neither the block it came in, nor the BLAS
library, nor the number of threads.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.special import rel_entr

from .._base.errors import InputError
from ..features.featurizers import Divergence

EXACT = 2**23  # Float32 holds every multiple of a half up to here.
DEVIATIONS = 8  # Standardised features are clipped to this.
SHARE_STEPS = 4096
LOG_STEPS = 256
LOG_LIMIT = 12
SMALLEST_SHARE = 1e-7
CACHED_SCORES = 1 << 17


@dataclass(frozen=True, eq=False)
class Quantizer:
    divergence: Divergence
    mean: np.ndarray
    scale: np.ndarray
    centroids: np.ndarray
    """Shape (centroids, features), in the space of `points`."""

    @classmethod
    def standardising(cls, features: np.ndarray, divergence: Divergence) -> Quantizer:
        """A quantizer with no centroids yet, scaled to `features`."""
        mean = features.mean(axis=0, dtype=float)
        deviation = np.sqrt(np.square(features - mean.astype(np.float32)).mean(axis=0, dtype=float))
        # A feature that barely varies, such as an empty band, must not become amplified noise.
        varies = deviation > 1e-5 * np.abs(mean)
        scale = np.where(varies, deviation, np.maximum(np.abs(mean), 1))
        return cls(divergence, mean, scale, np.empty((0, features.shape[1])))

    def points(self, features: np.ndarray) -> np.ndarray:
        """Features as the divergence sees them: standardised, or adding up to one."""
        if self.divergence == "euclidean":
            points = (features - self.mean.astype(np.float32)) / self.scale.astype(np.float32)
            return np.clip(points, -DEVIATIONS, DEVIATIONS, out=points)
        if (features < 0).any():
            raise InputError("KL k-means needs features that are never negative, such as spectra.")
        total = features.sum(axis=1, keepdims=True)
        shares = np.full_like(features, 1 / features.shape[1])
        return np.divide(features, total, out=shares, where=total > 0)

    def features(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        return points * self.scale + self.mean if self.divergence == "euclidean" else points

    def encode(self, features: np.ndarray) -> np.ndarray:
        """Whole-numbered rows for `nearest`. A last column of ones carries each centroid's bias."""
        if features.shape[1] != len(self.mean):
            raise InputError(
                f"The codebook was learned on {len(self.mean)} features, not {features.shape[1]}."
            )
        if self.divergence == "kl":
            zero, steps = np.zeros_like(self.mean), np.full_like(self.mean, SHARE_STEPS)
            return _rounded(self.points(features), zero, steps, SHARE_STEPS)
        return _rounded(features, self.mean, self._steps / self.scale, self._steps * DEVIATIONS)

    def nearest(self, encoded: np.ndarray) -> np.ndarray:
        """The index of each row's nearest centroid."""
        step = max(CACHED_SCORES // len(self.centroids), 1)
        indices = np.empty(len(encoded), np.intp)
        for first in range(0, len(encoded), step):
            rows = slice(first, first + step)
            (encoded[rows] @ self._weights).argmax(axis=1, out=indices[rows])
        return indices

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.nearest(self.encode(features))

    def divergences(self, points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
        """From `points` to `centroids`, broadcast: squared distance, or KL in nats."""
        if self.divergence == "kl":
            return rel_entr(points, np.maximum(centroids, SMALLEST_SHARE)).sum(axis=-1).clip(0)
        difference = points - centroids
        return np.einsum("...i,...i->...", difference, difference)

    @cached_property
    def distances(self) -> np.ndarray:
        """Between all centroids: Euclidean, or the root of symmetrised KL."""
        table = np.array([self.divergences(each, self.centroids) for each in self.centroids])
        return np.sqrt((table + table.T) / 2)

    @property
    def _steps(self) -> int:
        return int(np.sqrt(EXACT / (1.5 * len(self.mean))) / DEVIATIONS)

    @cached_property
    def _weights(self) -> np.ndarray:
        if self.divergence == "kl":
            relative = np.log(np.maximum(self.centroids * len(self.mean), SMALLEST_SHARE))
            weights = np.rint(LOG_STEPS * np.clip(relative, -LOG_LIMIT, LOG_LIMIT))
            bias = np.zeros(len(weights))
        else:
            weights = np.rint(np.clip(self.centroids, -DEVIATIONS, DEVIATIONS) * self._steps)
            bias = -np.square(weights).sum(axis=1) / 2
        return np.ascontiguousarray(np.column_stack([weights, bias]).T, np.float32)


def _rounded(rows: np.ndarray, offset: np.ndarray, gain: np.ndarray, limit: int) -> np.ndarray:
    rows, offset, gain = (np.ascontiguousarray(each, np.float32) for each in (rows, offset, gain))
    return _round_rows(rows, offset, gain, np.float32(limit))


@numba.njit(cache=True, nogil=True)
def _round_rows(
    rows: np.ndarray, offset: np.ndarray, gain: np.ndarray, limit: np.float32
) -> np.ndarray:
    count, width = rows.shape
    out = np.empty((count, width + 1), np.float32)
    for row in range(count):
        source, target = rows[row], out[row]
        for i in range(width):
            target[i] = np.rint(min(max((source[i] - offset[i]) * gain[i], -limit), limit))
        target[width] = 1
    return out
