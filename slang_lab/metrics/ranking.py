"""How well scores put true cases above false ones.

Trials are a table with `is_true`, `score`, `count` and `group`. A score of minus infinity marks a
case that no threshold retrieves.
"""

from __future__ import annotations

import numba
import numpy as np
import pandas as pd

MEASURES = ("average_precision", "roc_auc", "equal_error_rate")


def curve(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per threshold, from the highest. A case is retrieved at or above it."""
    counts = pd.DataFrame(
        {"hits": trials["count"] * trials["is_true"], "false": trials["count"] * ~trials["is_true"]}
    )
    passed = counts.groupby(trials["score"].rename("threshold")).sum().iloc[::-1].cumsum()
    passed = passed[passed.index > -np.inf]
    recall = passed["hits"] / counts["hits"].sum()
    columns = {
        "precision": passed["hits"] / passed.sum(axis=1),
        "recall": recall,
        "miss_rate": 1 - recall,
        "false_alarm_rate": passed["false"] / counts["false"].sum(),
    }
    return pd.DataFrame(columns).reset_index()


def measures(trials: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """`MEASURES` for each row of `weights`, which say how often each group counts."""
    ranked = trials.sort_values("score", ascending=False)
    types = {"is_true": bool, "score": float, "count": float, "group": np.intp}
    is_true, score, count, group = (np.array(ranked[name], kind) for name, kind in types.items())
    return _measures(is_true, score, count, group, weights)


@numba.njit(cache=True, nogil=True)
def _measures(
    is_true: np.ndarray,
    score: np.ndarray,
    count: np.ndarray,
    group: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.full((len(weights), 3), np.nan)
    for turn in range(len(weights)):
        weight = count * weights[turn][group]
        positives = weight[is_true].sum()
        negatives = weight.sum() - positives
        if positives == 0:
            continue
        hits = false = hits_before = false_before = precision = area = 0.0
        equal = np.nan
        for i in range(len(score)):
            if is_true[i]:
                hits += weight[i]
            else:
                false += weight[i]
            if i + 1 < len(score) and score[i + 1] == score[i]:
                continue
            if hits > hits_before and score[i] > -np.inf:
                precision += (hits - hits_before) * hits / (hits + false)
            area += (false - false_before) * (hits + hits_before) / 2
            if negatives > 0 and np.isnan(equal) and hits / positives + false / negatives >= 1:
                # The straight line between two operating points crosses the diagonal here.
                before = hits_before / positives + false_before / negatives
                share = (1 - before) / (hits / positives + false / negatives - before)
                equal = (false_before + share * (false - false_before)) / negatives
            hits_before, false_before = hits, false
        out[turn, 0], out[turn, 2] = precision / positives, equal
        if negatives > 0:
            out[turn, 1] = area / (positives * negatives)
    return out
