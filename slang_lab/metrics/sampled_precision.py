"""How many detections are right, from a sample that was checked at a rate that depends on score.

Each unchecked detection is stood for by the checked ones nearest to it in score. That weights the
sample whatever its design: by bands, at random, or from the top down.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from .confidence import wilson

BANDS = 5
NEIGHBOURS = 2
"""Checked detections on each side. More would reach across a change in the rate of sampling."""
LONGEST_TAIL = 20
"""Below the lowest checked score, as many as this times the usual gap between checked ones may lie
by chance. Beyond that, nobody has looked there, and nothing is assumed."""
MOST_THRESHOLDS = 200
WANTED = 0.9
"""The precision that is aimed at unless another is asked for."""


class Estimate(NamedTuple):
    """A number of true detections, with its 95% interval."""

    value: float
    low: float
    high: float


class VerdictSample:
    """`right` is 1, 0, or NaN for the unchecked. Only the `sampled` verdicts speak for others."""

    def __init__(self, scores: np.ndarray, right: np.ndarray, sampled: np.ndarray) -> None:
        self.scores, self._right = scores, right
        self._open = np.isnan(right)
        self.is_sample = sampled & ~self._open & ~np.isnan(scores)
        order = np.argsort(scores[self.is_sample], kind="stable")
        checked, self._verdicts = scores[self.is_sample][order], right[self.is_sample][order]
        self._checked, self._unknown = checked, self._open.copy()
        self._first = self._stop = np.zeros(len(scores), int)
        if len(checked):
            first = np.maximum(np.searchsorted(checked, scores) - NEIGHBOURS, 0)
            last = (
                np.minimum(np.searchsorted(checked, scores, "right") + NEIGHBOURS, len(checked)) - 1
            )
            # Equal scores are equally near.
            self._first = np.searchsorted(checked, checked)[np.minimum(first, len(checked) - 1)]
            self._stop = np.searchsorted(checked, checked, "right")[last]
            lowest = checked[: 4 * NEIGHBOURS]
            gap = ((scores >= lowest[0]) & (scores <= lowest[-1])).sum() / len(lowest)
            tail = scores < lowest[0]
            self._unknown &= np.isnan(scores) | (tail & (tail.sum() > LONGEST_TAIL * gap))

    def true_among(self, rows: np.ndarray) -> Estimate:
        """How many of these detections are right. There is no value if some cannot be judged."""
        known, unknown = np.nansum(self._right[rows]), self._unknown[rows].sum()
        guessed = rows[self._open[rows] & ~self._unknown[rows]]
        share = low = high = 0.0
        if count := len(guessed):
            first, stop, size = self._first[guessed], self._stop[guessed], len(self._verdicts) + 1
            each = 1 / (stop - first) / count
            weights = np.cumsum(np.bincount(first, each, size) - np.bincount(stop, each, size))[:-1]
            share = float(np.clip(weights @ self._verdicts, 0, 1))
            # Kish's effective size of the sample, and the chance in the unchecked ones themselves.
            low, high = wilson(share, 1 / (weights @ weights + 1 / count))
        value = np.nan if unknown else known + share * count
        return Estimate(value, known + low * count, known + high * count + unknown)

    def curve(self) -> dict[str, np.ndarray]:
        """At the lowest score and at checked ones, from the highest down: how many detections are
        `kept` and how many of them were `checked`, and their `precision` from `low` to `high`."""
        order = np.argsort(-self.scores, kind="stable")[: (~np.isnan(self.scores)).sum()]
        levels = np.unique(self._checked)
        if len(levels) > MOST_THRESHOLDS:
            levels = levels[np.linspace(0, len(levels) - 1, MOST_THRESHOLDS).astype(int)]
        thresholds = np.union1d(levels, self.scores[order[-1:]])[::-1]
        kept = np.searchsorted(-self.scores[order], -thresholds, "right")
        shares = np.reshape([self.true_among(order[:each]) for each in kept], (-1, 3)).T / kept
        checked = np.cumsum(self.is_sample[order])[kept - 1]
        named = dict(zip(("precision", "low", "high"), shares, strict=True))
        return {"threshold": thresholds, **named, "kept": kept, "checked": checked}


def lowest_reaching(curve: dict[str, np.ndarray], column: str, wanted: float) -> int | None:
    """The row of the lowest threshold at which a column of the curve is at least `wanted`."""
    reaching = np.flatnonzero((curve[column] >= wanted - 1e-9) & (curve["checked"] > 0))
    return int(reaching[-1]) if len(reaching) else None


def score_bands(scores: pd.Series) -> pd.DataFrame:
    """The `low` and `high` end of each score's band, of five that are equally wide."""
    edges = np.linspace(scores.min(), scores.max(), BANDS + 1)
    band = np.searchsorted(edges[1:-1], scores, "right")
    return pd.DataFrame({"low": edges[band], "high": edges[band + 1]}, scores.index).mask(
        scores.isna(), axis=0
    )


def shuffled(count: int) -> np.ndarray:
    """The same every time, so that a review can be resumed."""
    return np.random.default_rng(0).permutation(count)


def across_bands(scores: pd.Series) -> np.ndarray:
    """Positions in an order that takes one at random from each band in turn."""
    order = shuffled(len(scores))
    band = score_bands(scores)["low"].iloc[order].fillna(-np.inf)
    return order[np.lexsort((-band, band.groupby(band).cumcount()))]
