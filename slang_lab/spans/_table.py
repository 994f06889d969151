"""Building a table of spans, and summing it up."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

COLUMNS = ("recording", "start", "end", "label", "score")
_TYPES = tuple(map(pd.api.types.pandas_dtype, (str, float, float, str, float)))


def table(
    recording: ArrayLike = (),
    start: ArrayLike = (),
    end: ArrayLike = (),
    label: ArrayLike = "",
    score: ArrayLike = np.nan,
    **more: Any,
) -> pd.DataFrame:
    """Build a table of spans from columns. A single value serves every row."""
    is_one_row = np.ndim(start) == 0 and not any(map(np.ndim, (recording, end, label, score)))
    starts = np.atleast_1d(start) if is_one_row or np.ndim(start) else start
    columns = dict(zip(COLUMNS, (recording, starts, end, label, score), strict=True))
    spans = pd.DataFrame(columns | more)
    # Casting takes longer than all the rest, and batches make a table per file.
    types = zip(COLUMNS, _TYPES, spans.dtypes, strict=False)
    wrong = {name: wanted for name, wanted, found in types if found != wanted}
    return spans.astype(wrong) if wrong else spans


def summary(spans: pd.DataFrame) -> pd.DataFrame:
    """A row per label, in order of appearance: how often, where and how long it sounds."""
    groups = spans.assign(duration=spans["end"] - spans["start"]).groupby("label", sort=False)
    rows = groups.agg(
        count=("start", "size"),
        recordings=("recording", "nunique"),
        median_duration=("duration", "median"),
        total_duration=("duration", "sum"),
        score=("score", "mean"),
    )
    return rows.assign(pattern=groups["pattern"].first()) if "pattern" in spans else rows
