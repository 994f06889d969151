"""From an event's mean chance and length to the chance that it is right, and when to report it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from ..common.calibration import fit_logistic
from .trigger import FrameEvent, Timing

USUAL = np.array([1.3, 2.0, 0.0])
"""Weights for confidence, shortness and a constant, before there is anything to measure."""
STIFFNESS, CLASS_STIFFNESS = 1.0, 3.0
THRESHOLDS = np.arange(0.35, 0.91, 0.05).round(2)
USUAL_THRESHOLD = 0.5
FEWEST_TO_RAISE, SAFETY = 20, 2.0  # Events, and a margin in log-odds.


def usual_weights(classes: int) -> np.ndarray:
    return np.r_[USUAL, np.zeros(classes)]


def scores(events: Sequence[FrameEvent], timing: Timing, weights: np.ndarray) -> np.ndarray:
    return expit((_evidence(events, timing) * weights).sum(axis=1))


def calibrate(events: Sequence[FrameEvent], right: np.ndarray, timing: Timing) -> np.ndarray:
    """Logistic regression on held-out events, drawn towards the usual weights."""
    evidence, usual = _evidence(events, timing), usual_weights(len(timing.brief))
    stiffness = np.where(np.arange(len(usual)) < len(USUAL), STIFFNESS, CLASS_STIFFNESS)
    # More confidence, or a less stunted length, never counts against an event.
    return fit_logistic(evidence, right, usual, stiffness, least=[0.3, 0.5])


def threshold(found: np.ndarray, right: np.ndarray, true_events: int) -> float:
    """The threshold with the best held-out F1. It takes a gain of an event or so to leave 0.5.

    Where true events all score far higher, it rises towards them: that costs next to nothing, and
    guards against sounds that the labelled audio did not hold.
    """
    kept = expit((found - THRESHOLDS[:, None]) / 0.03)
    f1 = 2 * (kept @ right) / (kept.sum(axis=1) + max(true_events, 1))
    distance = np.abs(THRESHOLDS - USUAL_THRESHOLD)
    best = THRESHOLDS[np.argmax(f1 - 5 * distance / max(true_events, 1))]
    if right.sum() < FEWEST_TO_RAISE:
        return float(best)
    free = expit(logit(np.quantile(found[right > 0], 0.05)) - SAFETY)
    return float(THRESHOLDS[max(best, free) >= THRESHOLDS][-1])


def _evidence(events: Sequence[FrameEvent], timing: Timing) -> np.ndarray:
    first, stop, label, chance, _ = np.array(events, float).reshape(-1, len(FrameEvent._fields)).T
    label = label.astype(int)
    shortness = np.minimum(np.log((stop - first) / timing.brief[label]), 0)
    confidence = logit(np.clip(chance, 0.01, 0.999))
    classes = label[:, None] == np.arange(len(timing.brief))
    return np.column_stack([confidence, shortness, np.ones(len(label)), classes])
