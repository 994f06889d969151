"""The annotation calculus: what still holds of a span when only a part of it is looked at."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd


def meeting(
    first: pd.DataFrame, second: pd.DataFrame, *, by: Sequence[str] = ("recording",)
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of every pair of spans, one from each table, that overlap or touch.

    Of two such spans one starts inside the other, so two sorted searches find all pairs.
    """
    if first.empty or second.empty:
        return np.empty(0, int), np.empty(0, int)
    both = pd.concat([each[[*by, "start", "end"]] for each in (first, second)], ignore_index=True)
    group = both.groupby(list(by), sort=False).ngroup().to_numpy()
    moments, ranks = np.unique(both[["start", "end"]].to_numpy(float).ravel(), return_inverse=True)
    ours, theirs = np.split(ranks.reshape(-1, 2) + group[:, None] * len(moments), [len(first)])
    a, b = _starting_inside(ours, theirs, "left")
    d, c = _starting_inside(theirs, ours, "right")
    return np.r_[a, c], np.r_[b, d]


def _starting_inside(outer: np.ndarray, inner: np.ndarray, side: str) -> tuple[np.ndarray, ...]:
    order = np.argsort(inner[:, 0], kind="stable")
    first = np.searchsorted(inner[order, 0], outer[:, 0], side)  # type: ignore[call-overload]
    counts = np.searchsorted(inner[order, 0], outer[:, 1], "right") - first
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(np.arange(len(outer)), counts), order[np.repeat(first, counts) + within]
