"""Weigh a label's own score against outside ones, and measure what that gains."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from ...metrics import ALL, confidence, ranking
from ...spans.algebra import shared, times

LEARNERS = ("stacking", "boosting")
MOST_OUTSIDE = 6
"""A label listens to this many outside labels, of the thousands that a tagger may know."""
SUREST = 1e-4


def aligned(clips: pd.DataFrame, outside: pd.DataFrame) -> pd.DataFrame:
    """A row per clip and a column per outside (source, label) that meets any clip.

    Each holds the best score among the spans that share half of the shorter's time, or NaN.
    """
    rows, found, common = shared(clips, outside)
    shorter = np.minimum(np.diff(times(clips))[rows], np.diff(times(outside))[found])
    near = (np.diff(common) >= shorter / 2)[:, 0]
    met = outside.iloc[found[near]].assign(clip=rows[near])
    best = met.groupby(["clip", "source", "label"])["score"].max()
    return best.unstack(["source", "label"]).reindex(range(len(clips)))


@dataclass(frozen=True, eq=False)
class Combiner:
    """One label's learner. Without `ours`, it uses the outside scores alone."""

    columns: np.ndarray
    features: np.ndarray
    truth: np.ndarray
    by: str
    """A file keeps these, and no estimator, so any scikit-learn can read it."""

    @cached_property
    def learner(self) -> Any:
        return _learner(self.by).fit(self.features, self.truth)

    @classmethod
    def fit(
        cls, ours: np.ndarray | None, outside: np.ndarray, truth: np.ndarray, by: str
    ) -> Combiner:
        centred = outside - outside.mean(axis=0)
        telling = np.abs((truth - truth.mean()) @ centred) / (centred.std(axis=0) + 1e-12)
        columns = np.argsort(-telling, stable=True)[:MOST_OUTSIDE]
        return cls(columns, _features(ours, outside[:, columns]), truth, by)

    def scores(self, ours: np.ndarray | None, outside: np.ndarray) -> np.ndarray:
        return self.learner.predict_proba(_features(ours, outside[:, self.columns]))[:, 1]


def _features(ours: np.ndarray | None, outside: np.ndarray) -> np.ndarray:
    return outside if ours is None else np.c_[logit(ours.clip(SUREST, 1 - SUREST)), outside]


def _learner(by: str) -> Any:
    if by == "boosting":
        from sklearn.ensemble import GradientBoostingClassifier

        return GradientBoostingClassifier(
            n_estimators=60, max_depth=2, min_samples_leaf=3, random_state=0
        )
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression())


def held_out(
    ours: np.ndarray | None, outside: np.ndarray, truth: np.ndarray, folds: np.ndarray, by: str
) -> np.ndarray:
    """Each clip's score from a combiner that was fitted on the other folds."""
    scores = np.empty(len(truth))
    for fold in np.unique(folds):
        test = folds == fold
        taught, asked = ((None if ours is None else ours[m], outside[m]) for m in (~test, test))
        scores[test] = Combiner.fit(*taught, truth[~test], by).scores(*asked)
    return scores


def gains(trials: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Average precision by label, and the gain of `fused` over `ours` with its 95% interval.

    Each label's trials have `is_true`, a `group` numbered from 0, and the three scores.
    """
    count = min(max(each["group"].max() for each in trials.values()) + 1, confidence.MOST_GROUPS)
    weights, names = confidence.group_weights(count), ["ours", "outside", "fused"]

    def precision(rows: pd.DataFrame, name: str) -> np.ndarray:
        scored = rows.assign(score=rows[name], count=1, group=rows["group"] % count)
        return ranking.measures(scored, weights)[:, 0]

    # Shape (labels, scores, resamples). All see the same resamples, so the gain is paired.
    values = np.array([[precision(rows, name) for name in names] for rows in trials.values()])
    values = np.r_[values, [np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)]]
    gain, examples = values[:, 2] - values[:, 0], [t["is_true"].sum() for t in trials.values()]
    low, high = np.transpose([confidence.bootstrap(each[1:], count) for each in gain])
    table = pd.DataFrame(values[..., 0], pd.Index([*trials, ALL], name="label"), names)
    table.insert(0, "examples", [*examples, sum(examples)])
    verdict = np.select([low > 1e-9, high < -1e-9], ["helped", "hurt"], "unclear")
    return table.assign(gain=gain[:, 0], low=low, high=high, verdict=verdict)
