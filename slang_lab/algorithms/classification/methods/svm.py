"""A support vector machine per label, kept as plain arrays so that it outlives scikit-learn's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...common.calibration import calibrated, probabilities
from ...common.kernel_ridge import balanced_rows

MOST_EXAMPLES = 3000
"""The kernel of all pairs is held in memory."""
COST = 10.0
"""scikit-learn's `C`."""
CALIBRATION_FOLDS = 3
"""An SVM's margins on its own training clips are too sure to calibrate on."""


@dataclass(frozen=True, eq=False)
class Svm:
    """The kernel is exp(-distance / width), and the width is the median distance."""

    supports: np.ndarray
    width: np.ndarray
    coefficients: np.ndarray
    """Shape (supports, labels). They give logits, with `offsets`."""
    offsets: np.ndarray

    @staticmethod
    def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For rows of length 1, half the squared Euclidean distance."""
        return 1 - first @ second.T

    @classmethod
    def fit(cls, rows: np.ndarray, truth: np.ndarray, multi_label: bool) -> Self:
        chosen = balanced_rows(truth, MOST_EXAMPLES)
        rows, truth = rows[chosen], truth[chosen]
        distances = cls.distances(rows, rows)
        width = np.array(max(np.median(distances), 1e-6))
        kernel = np.exp(-distances / width)
        folds = np.argsort(np.lexsort(truth.T)) % CALIBRATION_FOLDS
        left_out = np.empty_like(truth)
        for fold in range(CALIBRATION_FOLDS):
            tested = folds == fold
            weights, intercepts = _machines(kernel, np.where(tested[:, None], np.nan, truth))
            left_out[tested] = kernel[tested] @ weights + intercepts
        slopes, offsets = calibrated(left_out, truth, multi_label)
        weights, intercepts = _machines(kernel, truth)
        used = weights.any(axis=1)
        return cls(rows[used], width, weights[used] * slopes, intercepts * slopes + offsets)

    def scores(self, rows: np.ndarray, multi_label: bool) -> np.ndarray:
        def logits(row: np.ndarray) -> np.ndarray:
            kernel = np.exp(-self.distances(row[None], self.supports)[0] / self.width)
            return kernel @ self.coefficients + self.offsets

        # One at a time, since a matrix product rounds a row by what is beside it.
        return probabilities(np.array(list(map(logits, rows))), multi_label)


def _machines(kernel: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts that put each label's margins at 0 and 1."""
    from sklearn.svm import SVC

    weights, intercepts = np.zeros(truth.shape), np.full(truth.shape[1], 0.5)
    for at, column in enumerate(truth.T):
        known = np.flatnonzero(~np.isnan(column))
        if len(np.unique(column[known])) == 2:
            svc = SVC(C=COST, kernel="precomputed").fit(kernel[np.ix_(known, known)], column[known])
            weights[known[svc.support_], at] = svc.dual_coef_[0] / 2
            intercepts[at] += svc.intercept_[0] / 2
    return weights, intercepts
