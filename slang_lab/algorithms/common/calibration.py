"""From a model's outputs to probabilities."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_softmax, softmax

USUAL_SLOPE, SLOPE_DEVIATION, OFFSET_DEVIATION = 8.0, 4.0, 2.0
"""The prior: an output of 1 is a probability of 0.98, and one of a half is even odds."""
LEAST_SLOPE = 1.0
"""A higher output never counts against its label."""


def calibrated(
    outputs: np.ndarray, truth: np.ndarray, multi_label: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and offsets that turn `outputs`, which aim at 0 and 1, into logits."""
    if not multi_label:
        return _softmax_fit(outputs, truth), np.zeros(truth.shape[1])
    slopes, offsets = np.transpose(list(map(_sigmoid_fit, outputs.T, truth.T)))
    return slopes, offsets


def probabilities(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    return expit(logits) if multi_label else softmax(logits, axis=1)


def fit_logistic(
    evidence: np.ndarray,
    truth: np.ndarray,
    usual: ArrayLike,
    stiffness: ArrayLike,
    least: list[float],
) -> np.ndarray:
    """Logistic regression: the weights that turn each row of `evidence` into log-odds.

    They are drawn towards the `usual` ones, by the inverse variances `stiffness`, which keeps them
    sane when examples are few or all right. The first weights are at `least` as given.
    """

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = evidence @ weights
        value = (np.logaddexp(0, logits) - truth * logits).sum()
        return value, evidence.T @ (expit(logits) - truth)

    return _most_probable(loss, usual, stiffness, least)


def _softmax_fit(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    def loss(slope: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(slope * scores, axis=1)
        return -(logs * truth).sum(), ((np.exp(logs) - truth) * scores).sum()

    return _most_probable(loss, [USUAL_SLOPE], SLOPE_DEVIATION**-2, [LEAST_SLOPE])[0]


def _sigmoid_fit(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    known = ~np.isnan(truth)
    evidence = np.c_[scores[known] - 0.5, np.ones(known.sum())]
    stiffness = [SLOPE_DEVIATION**-2, OFFSET_DEVIATION**-2]
    slope, offset = fit_logistic(evidence, truth[known], [USUAL_SLOPE, 0], stiffness, [LEAST_SLOPE])
    return slope, offset - slope / 2


def _most_probable(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
    usual: ArrayLike,
    stiffness: ArrayLike,
    least: list[float],
) -> np.ndarray:
    from scipy.optimize import minimize

    def posterior(weights: np.ndarray) -> tuple[float, np.ndarray]:
        (value, gradient), strays = loss(weights), weights - np.asarray(usual)
        pull = np.multiply(stiffness, strays)
        return value + pull @ strays / 2, gradient + pull

    bounds = [(each, None) for each in least] + [(None, None)] * (np.size(usual) - len(least))
    return minimize(posterior, usual, jac=True, bounds=bounds).x
