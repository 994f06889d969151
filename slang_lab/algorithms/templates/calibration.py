"""From a matcher's evidence to probabilities, with few verdicts or none.

Evidence is first scaled to run from 0, for a usual hit, to 1, for a usual example.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from ..common.calibration import fit_logistic
from .adaptation import Adapted

TAIL = 0.33  # Above this, other sound thins out exponentially, and the wanted sound is a bell.
USUAL_SPREAD, SPREAD_EXAMPLES = 0.24, 4  # The bell's width, and how many examples that counts as.
MOST_HITS = 6  # Hits move the bell's middle as this many examples would, so it cannot drift.
LOWEST, HIGHEST = 0.4, 0.9  # Where even odds may lie before there are rejections.
SLOPES = 8.0, 30.0
MISTAKEN = 0.03  # The share of verdicts that are slips of the hand.
OFFSET_DEVIATION = 2.0  # Log-odds. It takes a few verdicts that agree to move the threshold far.
THICKEST = 3  # The most other sound above `TAIL`, as times the hits that lie just under it.
CAUTION = 0.7  # Of the log-odds. Real sounds stray further than a bell and a tail allow.
BLUR, DEEP, SIGNIFICANT = 0.02, 3, 3  # Of a valley: its width, and how far its sides must rise.
ROUNDS, BEST_HITS = 30, 16


def calibrate(adapted: Adapted, is_wrong: np.ndarray) -> tuple[float, float]:
    """The slope and the offset that turn evidence into log-odds.

    `is_wrong` says which of the hits are known to be another sound.
    """
    hits, right = adapted.hits[~is_wrong], adapted.right
    wrong = np.r_[adapted.wrong, adapted.hits.evidence[is_wrong]]
    evidence, weight = np.r_[hits.evidence, wrong], np.r_[hits.weight, np.ones(len(wrong))]
    if len(right) > 1:
        level = float(np.median(right))
    else:  # Nothing but the best hits says how well another rendition matches.
        level = float(np.sort(np.r_[evidence, 0])[-BEST_HITS:].mean())
        level = max(level, adapted.matcher.copy_evidence / 3)
        right = np.array([level])
    below = evidence < level / 2  # The others may be the wanted sound, however many they are.
    usual = weighted_quantile(evidence[below], weight[below], 0.5) if below.sum() > 4 else 0.0
    scale = max(level - usual, 0.1)
    evidence, right, wrong = (1 + (each - level) / scale for each in (evidence, right, wrong))
    slope, middle = _mixture(evidence, weight, len(hits.weight), right.clip(0.5, 1.5))
    if len(right) > 2 and right.min() > middle:
        middle = _past_rivals(evidence, weight, middle, right.min())
    offset = 0.0
    right, wrong = right[right > TAIL], wrong[wrong > TAIL]
    if len(wrong):
        rows = np.c_[np.r_[right, wrong] - middle, np.ones(len(right) + len(wrong))]
        truth = np.repeat([1 - MISTAKEN, MISTAKEN], [len(right), len(wrong)])
        stiffness = [(slope / 3) ** -2, OFFSET_DEVIATION**-2]
        slope, offset = fit_logistic(rows, truth, [slope, 0], stiffness, least=[SLOPES[0]])
    return CAUTION * slope / scale, CAUTION * (offset + slope * (1 - middle - level / scale))


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def _past_rivals(evidence: np.ndarray, weight: np.ndarray, middle: float, lowest: float) -> float:
    """A like sound, such as a neighbouring syllable, is a heap of hits and no tail. Even odds then
    lie in the valley between that heap and the one that holds the `lowest` example."""
    grid = np.r_[np.linspace(middle, lowest, 40), lowest + np.linspace(0, 0.1, 5)]
    heights = np.exp(-0.5 * np.square((grid[:, None] - evidence) / BLUR)) @ weight
    valley = heights[:40].argmin()
    sides = heights[: valley + 1].max(), heights[valley:].max()
    return float(grid[valley]) if min(sides) > DEEP * heights[valley] + SIGNIFICANT else middle


def _mixture(
    evidence: np.ndarray, weight: np.ndarray, unjudged: int, right: np.ndarray
) -> tuple[float, float]:
    """By expectation-maximisation: how steeply the odds rise, and where they are even.

    The first of the `evidence` is `unjudged`, and the rest is known to be wrong.
    """
    is_open = np.flatnonzero(evidence > TAIL) < unjudged
    # A tail is thinner than what it hangs from. Above a gap, all is the wanted sound.
    most = THICKEST * weight[abs(evidence - 0.7 * TAIL) < 0.3 * TAIL].sum() + (~is_open).sum()
    weight, values = weight[evidence > TAIL], evidence[evidence > TAIL]
    grid = np.linspace(LOWEST, HIGHEST, 41)
    shares, capped = expit((values - 0.75) / 0.05), values.clip(max=1.6)
    for _ in range(ROUNDS):
        wanted = weight * shares * is_open
        other = weight - wanted
        say = min(1, MOST_HITS / (wanted.sum() + 1e-9))
        mean = (say * wanted @ capped + right.sum()) / (say * wanted.sum() + len(right))
        squares = wanted @ (capped - mean) ** 2 + np.square(right - mean).sum()
        squares += SPREAD_EXAMPLES * USUAL_SPREAD**2
        variance = squares / (wanted.sum() + len(right) + SPREAD_EXAMPLES)
        decay = (other @ (values - TAIL) + 0.1) / (other.sum() + 1)
        at, odds = np.r_[grid, values], (wanted.sum() + len(right)) / (min(other.sum(), most) + 1)
        log_odds = (
            np.log(odds * decay / np.sqrt(2 * np.pi * variance))
            - np.minimum(at - mean, 0) ** 2 / (2 * variance)
            + (at - TAIL) / decay
        )
        shares = expit(log_odds[len(grid) :])
    middle = float(np.interp(0, log_odds[: len(grid)], grid))
    return float(np.clip(1 / decay + max(mean - middle, 0) / variance, *SLOPES)), middle
