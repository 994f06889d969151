"""95% intervals that allow both for few cases and for cases that resemble each other.

A bootstrap over groups sees that one recording's cases stand or fall together, but it has no width
when a few cases are all right. Binomial and Poisson intervals have the opposite strengths, so an
interval here covers both.
"""

from __future__ import annotations

import numpy as np
from scipy import special

TAIL = 0.025
RESAMPLES = 1000
MOST_GROUPS = 1000
"""More are pooled, which leaves them independent and bounds the work."""

Interval = tuple[float, float]


def group_weights(groups: int) -> np.ndarray:
    """How often each group counts: once in the first row, and as resampled in the others."""
    drawn = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
    return np.vstack([np.ones(groups), drawn])


def bootstrap(values: np.ndarray, groups: int) -> Interval:
    """Percentiles of resampled `values`, set as much wider as Student's t is for so few groups."""
    values = values[np.isfinite(values)]
    if groups < 2 or not len(values):
        return np.nan, np.nan
    tail = special.ndtr(np.sqrt(groups / (groups - 1)) * special.stdtrit(groups - 1, TAIL))
    low, high = np.quantile(values, [tail, 1 - tail])
    return low, high


def wilson(share: float, cases: float) -> Interval:
    if not cases:
        return np.nan, np.nan
    pull = special.ndtri(TAIL) ** 2 / cases
    middle, reach = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    return max((middle - reach) / (1 + pull), 0), min((middle + reach) / (1 + pull), 1)


def f1_interval(right: float, wrong: float) -> Interval:
    """F1 is a rising function of the share that is right among right, missed and false."""
    low, high = wilson(right / max(right + wrong, 1), right + wrong)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def poisson(count: float, exposure: float) -> Interval:
    """Garwood's exact interval for a rate."""
    if not exposure:
        return np.nan, np.nan
    low = special.gammaincinv(count, TAIL) if count else 0.0
    return low / exposure, special.gammaincinv(count + 1, 1 - TAIL) / exposure


def clustered_rate(
    counts: np.ndarray, hours: np.ndarray, variances: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Garwood's interval on counts that are deflated by their design effect. `variances` are those
    of the counts, as measured between each one's `clusters`."""
    widening = (special.stdtrit(np.maximum(clusters - 1, 1), TAIL) / special.ndtri(TAIL)) ** 2
    effect = np.maximum(variances * widening / np.maximum(counts, 1e-12), 1)
    worth = counts / effect
    low = np.where(counts > 0, special.gammaincinv(np.maximum(worth, 1e-12), TAIL), 0)
    return low * effect / hours, special.gammaincinv(worth + 1, 1 - TAIL) * effect / hours
