"""From what the network and the ridge say of an event to the probability of each label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ...common.calibration import fit_logistic
from ..events import FrameEvent
from .proposals import Group

USUAL = np.array([6.0, 4.0, 0.4, 1.5, 3.0, 8.0, 0.0])
"""Weights before there is anything to measure: for the ridge's output, its lead over other labels,
the network's confidence, shortness, overlap, likeness to the examples, and a constant."""
SELF_TRAINED = np.array([6.0, 1.0, 0.3, 0.8, 1.5, 4.0, -0.9])
"""The same for a ridge that chose most of its own examples, and so is too sure of itself."""
DEVIATIONS, CLASS_DEVIATION = np.array([3.0, 2.0, 0.4, 1.0, 1.0, 1.0, 2.0]), 0.5
LEAST = [4.0, 0.0, 0.1, 0.3, 1.0, 4.0]  # More of any never counts against a label.
FAINTEST_OUTPUT, CLEAR_LEAD = 0.02, 0.3
SLACK, FARTHEST = 0.1, 5.0  # Squared distances between events.
THRESHOLDS = np.arange(0.15, 0.91, 0.05).round(2)
USUAL_THRESHOLD = 0.5
FEWEST_TO_RAISE, SAFETY = 20, 2.0  # Events, and a margin in log-odds.


class LabelEvidence(NamedTuple):
    """Each says that an event may be of a label."""

    event: np.ndarray
    label: np.ndarray
    evidence: np.ndarray

    def scores(self, weights: np.ndarray) -> np.ndarray:
        shared = (self.evidence * weights[: len(USUAL)]).sum(axis=1)
        return expit(shared + weights[len(USUAL) + self.label]).round(6)

    def only(self, rows: np.ndarray) -> LabelEvidence:
        return LabelEvidence(*(each[rows] for each in self))


def likeness(distances: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """0 within a label's reach, and falling beyond it. A ridge only tells apart what it has heard,
    and would give any strange sound to the nearest label."""
    return np.minimum(np.log((reach + SLACK) / (distances.clip(max=FARTHEST) + SLACK)), 0).round(6)


def claims(
    events: Sequence[FrameEvent], outputs: np.ndarray, likeness: np.ndarray, groups: Sequence[Group]
) -> LabelEvidence:
    """For the network's label, and for those that the ridge's `outputs` speak for."""
    first, stop, named, mean, overlap = np.array([e[:5] for e in events], float).reshape(-1, 5).T
    brief = np.empty(outputs.shape[1])
    for each in groups:
        brief[each.members] = each.timing.brief
    is_named = named[:, None] == np.arange(len(brief))
    ranked = np.sort(np.pad(outputs, [(0, 0), (1, 0)]), axis=1)
    event, label = np.nonzero(is_named | (outputs > FAINTEST_OUTPUT))
    own, is_named = outputs[event, label], is_named[event, label]
    other = np.where(own == ranked[event, -1], ranked[event, -2], ranked[event, -1])
    sure = logit(mean[event].clip(0.05, 0.995))
    # Two sounds at once look alike to the ridge, so there the network has the say.
    share = overlap[event].clip(0, 0.5) * 2
    evidence = np.column_stack(
        [
            np.sqrt(own.clip(0, 1)) - 0.7,
            np.minimum(own - other, CLEAR_LEAD) * (1 - share),
            np.where(is_named, sure, np.minimum(-sure, 0)),
            np.log((stop - first)[event] / brief[label]).clip(-1.5, 0),
            share * np.where(is_named, 0.6, -0.5),
            likeness[event, label] * (1 - share),
            np.ones(len(event)),
        ]
    )
    return LabelEvidence(event, label, evidence)


def calibrate(
    made: LabelEvidence, right: np.ndarray, classes: int, usual: np.ndarray
) -> np.ndarray:
    """Logistic regression on held-out claims, drawn towards the `usual` weights."""
    evidence = np.hstack([made.evidence, made.label[:, None] == np.arange(classes)])
    deviations = np.r_[DEVIATIONS, np.full(classes, CLASS_DEVIATION)]
    return fit_logistic(evidence, right, np.r_[usual, np.zeros(classes)], deviations**-2, LEAST)


def thresholds(
    scores: np.ndarray, labels: np.ndarray, right: np.ndarray, true: np.ndarray
) -> np.ndarray:
    """For each label, which has so many `true` events. Each starts from the best for all."""
    common = threshold(scores, right, true.sum(), USUAL_THRESHOLD)
    owns = (labels == label for label in range(len(true)))
    return np.array(
        [threshold(scores[own], right[own], n, common) for own, n in zip(owns, true, strict=True)]
    )


def threshold(found: np.ndarray, right: np.ndarray, true_events: int, usual: float) -> float:
    """The threshold with the best held-out F1. It takes a gain of an event or so to leave `usual`.

    Where true events all score far higher, it rises towards them: that costs next to nothing, and
    guards against sounds that the labelled audio did not hold.
    """
    kept = expit((found - THRESHOLDS[:, None]) / 0.03)
    f1 = 2 * (kept @ right) / (kept.sum(axis=1) + max(true_events, 1))
    best = THRESHOLDS[np.argmax(f1 - 5 * np.abs(THRESHOLDS - usual) / max(true_events, 1))]
    if right.sum() < FEWEST_TO_RAISE:
        return float(best)
    free = expit(logit(np.quantile(found[right > 0], 0.02)) - SAFETY)
    return float(THRESHOLDS[max(best, free) >= THRESHOLDS][-1])
