"""From outputs that aim at 0 and 1 to probabilities."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_softmax, softmax

USUAL_SLOPE, SLOPE_DEVIATION, OFFSET_DEVIATION = 8.0, 4.0, 2.0


def calibrated(
    outputs: np.ndarray, truth: np.ndarray, multi_label: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and offsets that turn `outputs` into logits."""
    if not multi_label:
        return _softmax_fit(outputs, truth), np.zeros(truth.shape[1])
    slopes, offsets = np.transpose(list(map(_sigmoid_fit, outputs.T, truth.T)))
    return slopes, offsets


def probabilities(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    return expit(logits) if multi_label else softmax(logits, axis=1)


def _softmax_fit(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return _likeliest(lambda slope, _: -(log_softmax(slope * scores, axis=1) * truth).sum())[0]


def _sigmoid_fit(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    known = ~np.isnan(truth)
    margins, signs = scores[known] - 0.5, 2 * truth[known] - 1
    slope, offset = _likeliest(lambda a, b: np.logaddexp(0, -signs * (a * margins + b)).sum())
    return slope, offset - slope / 2


def _likeliest(loss: Callable[[float, float], float]) -> np.ndarray:
    """A slope and an offset. Priors keep them sane when examples are few or all right."""
    from scipy.optimize import minimize

    def posterior(point: np.ndarray) -> float:
        strays = (point - [USUAL_SLOPE, 0]) / [SLOPE_DEVIATION, OFFSET_DEVIATION]
        return loss(*point) + strays @ strays / 2

    return minimize(posterior, [USUAL_SLOPE, 0], bounds=[(1, None), (None, None)]).x
