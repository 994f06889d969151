"""Exact kernel ridge regression on a few thousand sounds, each with a weight of its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from .kernel_ridge import gaussian_kernel


@dataclass(frozen=True, eq=False)
class Ridge:
    support: np.ndarray
    """The vectors that it learned from, as float16."""
    coefficients: np.ndarray

    @cached_property
    def _points(self) -> np.ndarray:
        return self.support.astype(float)

    def __call__(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The output for each label, and the kernel with the support."""
        kernel = gaussian_kernel(vectors, self._points)
        # Rounding takes out the last bits, in which a matrix product depends on its shape.
        return (kernel @ self.coefficients).round(6), kernel


def fit_ridge(
    vectors: np.ndarray, targets: np.ndarray, keys: np.ndarray, ridge: np.ndarray | float
) -> tuple[Ridge, np.ndarray, np.ndarray]:
    """On the first `vectors`, which have `targets`. Also gives the output for each of the vectors
    from a fit without the rows of its key, and their kernel with the first."""
    points = vectors.astype(np.float16).astype(np.float32)
    kernel = gaussian_kernel(points, points[: len(targets)]).astype(np.float32)
    coefficients, outputs = _solved(kernel, targets, keys, ridge)
    return Ridge(points[: len(targets)].astype(np.float16), coefficients), outputs, kernel


def _solved(
    kernel: np.ndarray, targets: np.ndarray, keys: np.ndarray, ridge: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the held-out outputs. One inverse gives all the fits."""
    count = len(targets)
    inverse = linalg.inv(kernel[:count] + np.diag(np.full(count, ridge, np.float32)))
    coefficients, influence = inverse @ targets, kernel @ inverse
    outputs = kernel @ coefficients
    for key in np.unique(keys[:count]):
        own, asked = np.flatnonzero(keys[:count] == key), np.flatnonzero(keys == key)
        taken = np.linalg.solve(inverse[np.ix_(own, own)], coefficients[own])
        outputs[asked] -= influence[np.ix_(asked, own)] @ taken
    return coefficients, outputs
