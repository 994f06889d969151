"""Kernel ridge regression on the labels, with scores calibrated on left-out examples.

Least squares gives every leave-one-out prediction from one fit, so the strength of the ridge and
the calibration cost nothing more, and no example has to be held back for them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .calibration import calibrated, probabilities

MOST_LANDMARKS = 1024
"""Fitting is cubic in this, and a model file holds this many vectors."""
RIDGES = (0.01, 0.03, 0.1, 0.3)
"""The one with the least leave-one-out error is used."""
LONGEST_VECTOR = 2048
"""Vectors are rounded to whole numbers at this length, where float32 products of them are exact.
So a clip's score depends neither on the clips beside it nor on the BLAS library."""


@dataclass(frozen=True, eq=False)
class KernelRidge:
    landmarks: np.ndarray
    """The training vectors that new ones are compared with, times `gain`, as int16."""
    gain: np.ndarray
    coefficients: np.ndarray
    """Shape (labels, landmarks). They give logits, with `offsets`."""
    offsets: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, truth: np.ndarray, multi_label: bool) -> KernelRidge:
        """`truth` has a column per label, with NaN where it is unknown."""
        gain = np.array(LONGEST_VECTOR / max(np.sqrt(_squares(vectors).max()), 1), np.float32)
        chosen = balanced_rows(truth, MOST_LANDMARKS)
        landmarks = np.rint(vectors[chosen] * gain).astype(np.int16)
        kernel = cls(landmarks, gain, np.empty(0), np.empty(0))._kernel(vectors)
        whitening = nystrom(kernel[chosen])
        features = kernel @ whitening
        weights, left_out = (
            np.empty((features.shape[1], truth.shape[1])),
            np.full_like(truth, np.nan),
        )
        masks, which = np.unique(~np.isnan(truth), axis=1, return_inverse=True)
        for at, known in enumerate(masks.T):
            block = np.ix_(known, which == at)
            weights[:, which == at], left_out[block] = _solve(features[known], truth[block])
        slopes, offsets = calibrated(left_out, truth, multi_label)
        return cls(landmarks, gain, np.ascontiguousarray((whitening @ weights * slopes).T), offsets)

    def scores(self, vectors: np.ndarray, multi_label: bool) -> np.ndarray:
        logits = np.einsum("cm,lm->cl", self._kernel(vectors), self.coefficients) + self.offsets
        return probabilities(logits, multi_label)

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        points = self.landmarks.astype(np.float32)
        return points, _squares(points)

    def _kernel(self, vectors: np.ndarray) -> np.ndarray:
        """A Gaussian kernel, and a constant that stands for the intercept."""
        rounded, (points, squares) = np.rint(vectors * self.gain), self._points
        distances = _squares(rounded)[:, None] + squares - 2 * (rounded @ points.T)
        return np.exp(distances / (-2 * float(self.gain) ** 2)) + 1


class GroupRidge:
    """Ridge regression on fixed features, for many targets, in which no group predicts itself."""

    def __init__(self, features: np.ndarray, groups: np.ndarray, ridge: float) -> None:
        inverse = np.linalg.inv(features.T @ features + ridge * np.eye(features.shape[1]))
        self._features, self._solved = features, features @ inverse
        self._groups = [
            (rows, np.linalg.inv(np.eye(len(rows)) - self._solved[rows] @ features[rows].T))
            for group in np.unique(groups)
            for rows in [np.flatnonzero(groups == group)]
        ]

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """For each row and column of `targets`, what the other groups predict."""
        centred = targets - targets.mean(axis=0)
        errors = centred - self._features @ (self._solved.T @ centred)
        for rows, correction in self._groups:
            errors[rows] = correction @ errors[rows]
        return targets - errors


def gaussian_kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between all pairs of rows, which should lie about 1 apart."""
    squares = [np.einsum("ij,ij->i", each, each) for each in (first, second)]
    distances = squares[0][:, None] + squares[1] - 2 * first @ second.T
    return np.exp(-distances.clip(0), dtype=float)


def nystrom(among_landmarks: np.ndarray, least: float = 1e-6) -> np.ndarray:
    """The matrix that turns a row's kernel with the landmarks into features for a linear model.

    Axes with an eigenvalue under `least` hold only rounding, and are left out.
    """
    values, axes = np.linalg.eigh(among_landmarks)
    return axes[:, values > least] / np.sqrt(values[values > least])


def balanced_rows(truth: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, taken from each label in turn, so that rare labels keep all theirs."""
    order = np.random.default_rng(0).permutation(len(truth))
    members = truth[order] == 1
    members = np.column_stack([members, ~members.any(axis=1)])
    turn = np.where(members, members.cumsum(axis=0), len(truth) + 1).min(axis=1)
    return np.sort(order[np.argsort(turn, stable=True)[:most]])


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows, dtype=float)


def _solve(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and leave-one-out predictions of the ridge that predicts those best."""
    values, axes = np.linalg.eigh(features.T @ features)
    turned = features @ axes
    projected, squared, fits = turned.T @ targets, np.square(turned), []
    for ridge in RIDGES:
        weights = projected / (values + ridge)[:, None]
        errors = (targets - turned @ weights) / (1 - squared @ (1 / (values + ridge)))[:, None]
        fits.append((axes @ weights, errors))
    weights, errors = min(fits, key=lambda fit: np.square(fit[1]).sum())
    return weights, targets - errors
