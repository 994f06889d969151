"""Deal whole groups into folds, so that every fold's training part has every label."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .evaluation import Grouping, Groups, group_numbers


def assign_folds(counts: pd.DataFrame, folds: int, groups: Groups) -> pd.Series:
    """Each recording's fold. `counts` has a row per recording and a column per kind of example,
    named as it should be in a message. With fewer groups than `folds`, each group is a fold."""
    checks.whole("folds", folds, 2)
    numbers = group_numbers(list(counts.index), groups)
    totals = counts.groupby(numbers).sum()
    unit = "recording" if groups is None else "group"
    unit = groups.name if isinstance(groups, Grouping) else unit
    if (lonely := totals.columns[(totals > 0).sum() < 2]).size:
        raise InputError(
            f"There are too few examples to cross-validate: {lonely[0]} must be in at least 2 "
            f"{unit}s, one to learn from and one to test on. Label more, or omit it from `labels`."
        )
    shares = (totals / totals.sum()).to_numpy()
    held, sizes = np.zeros((min(folds, len(totals)), shares.shape[1])), np.zeros(folds)
    dealt = np.empty(len(totals), int)
    shuffled = np.random.default_rng(0).permutation(len(totals))
    for group in shuffled[np.argsort(-shares.max(axis=1)[shuffled], stable=True)]:
        hoards = (held + shares[group] > 1 - 1e-9).any(axis=1)
        dealt[group] = fold = np.lexsort((sizes[: len(held)], held @ shares[group], hoards))[0]
        if hoards[fold]:
            raise InputError(f"No split into {len(held)} folds teaches every label. Use more.")
        held[fold] += shares[group]
        sizes[fold] += 1
    return pd.Series(np.unique(dealt, return_inverse=True)[1][numbers], counts.index)
