"""Let a ridge learn from sounds that nobody has judged, when it has only a few examples."""

from __future__ import annotations

import numpy as np
from scipy import linalg

DOUBTED, TRUSTED = 2.0, 0.5
"""The ridge of an unjudged sound that is taken for other, and of one taken for an example."""
TAKEN = 3, 6, 12, 24  # Of each label, round by round. With no limit, a label drifts.
LIKE_EXAMPLES = 0.55  # The share of the examples' own output that a sound needs to be taken.
LEAD = 2.0  # Times its output for any other label.
LEAST_LEVEL = 0.2


def self_trained(
    kernel: np.ndarray, known: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """Targets and ridges for all rows of the `kernel`, of which the first have `known` targets.

    At first every unjudged sound counts a little against every label. Those that are most like a
    label then become its examples. Targets are scaled so that a left-out example gets about 1.
    """
    count = len(known)
    targets = np.pad(known, [(0, len(kernel) - count), (0, 0)])
    ridges = np.r_[np.full(count, ridge), np.full(len(kernel) - count, DOUBTED)]

    def left_out() -> tuple[np.ndarray, float]:
        inverse = linalg.inv(kernel + np.diag(ridges))
        outputs = targets - inverse @ targets / np.diag(inverse)[:, None]
        return outputs[count:], float(outputs[:count][known > 0].mean())

    for most in TAKEN:
        outputs, level = left_out()
        second = np.sort(np.pad(outputs, [(0, 0), (1, 0)]), axis=1)[:, -2:-1]
        is_clear = (outputs > LIKE_EXAMPLES * max(level, 0)) & (outputs > LEAD * second)
        ranks = np.argsort(np.argsort(-outputs * is_clear, axis=0, stable=True), axis=0)
        targets[count:] = is_clear & (ranks < most)
        ridges[count:] = np.where(targets[count:].any(axis=1), TRUSTED, DOUBTED)
    return targets / max(left_out()[1], LEAST_LEVEL), ridges
