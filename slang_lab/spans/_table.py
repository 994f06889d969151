"""Building a table of spans, and summing it up."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

COLUMNS = ("recording", "start", "end", "label", "score")
SOURCE_COLUMNS = ("path", "channel", "fingerprint")
"""With `recording`, these say which sound a span lies on, so they travel with it."""
_TYPES = tuple(map(pd.api.types.pandas_dtype, (str, float, float, str, float)))


def table(
    recording: ArrayLike = (),
    start: ArrayLike = (),
    end: ArrayLike = (),
    label: ArrayLike = "",
    score: ArrayLike = np.nan,
    **more: Any,
) -> pd.DataFrame:
    """Build a table of spans from columns. A single value serves every row.

    Parameters
    ----------
    recording : str or array of str
        The name of each span's recording, as in `project.recordings`.
    start, end : float or array of float
        Seconds from the start of the recording.
    label : str or array of str, default ""
        What sounds there.
    score : float or array of float, default NaN
        How sure a model is. A person's annotation has none.
    **more : value or array
        Further columns, such as `low` and `high` in hertz, `channel` or `path`.

    Returns
    -------
    pandas.DataFrame
        The columns `recording`, `start`, `end`, `label` and `score`, then those of `more`. With no
        arguments the table is empty.

    Examples
    --------
    >>> sl.spans.table("dawn.wav", [1.5, 9.0], [3.0, 10.2], "wren", low=2500, high=9000)
    """
    is_one_row = np.ndim(start) == 0 and not any(map(np.ndim, (recording, end, label, score)))
    starts = np.atleast_1d(start) if is_one_row or np.ndim(start) else start
    columns = dict(zip(COLUMNS, (recording, starts, end, label, score), strict=True))
    # Casting takes longer than all the rest, and batches make a table per file, often empty.
    if isinstance(label, np.ndarray) and label.shape == (0,):
        columns["label"] = pd.array([], _TYPES[3])
    spans = pd.DataFrame(columns | more)
    types = zip(COLUMNS, _TYPES, spans.dtypes, strict=False)
    wrong = {name: wanted for name, wanted, found in types if found != wanted}
    return spans.astype(wrong) if wrong else spans


def summary(spans: pd.DataFrame) -> pd.DataFrame:
    """A row per label, in order of appearance: how often, where and how long it sounds.

    Parameters
    ----------
    spans : pandas.DataFrame
        Any table of spans, with `recording`, `start`, `end`, `label` and `score`.

    Returns
    -------
    pandas.DataFrame
        Indexed by label. `count` is the number of spans, `recordings` the number of recordings
        that hold one, `median_duration` and `total_duration` are in seconds, and `score` is the
        mean. A `pattern` column is carried over.

    Examples
    --------
    >>> sl.spans.summary(project.annotations.table())
    """
    groups = spans.assign(duration=spans["end"] - spans["start"]).groupby("label", sort=False)
    rows = groups.agg(
        count=("start", "size"),
        recordings=("recording", "nunique"),
        median_duration=("duration", "median"),
        total_duration=("duration", "sum"),
        score=("score", "mean"),
    )
    return rows.assign(pattern=groups["pattern"].first()) if "pattern" in spans else rows


def source_columns(spans: pd.DataFrame) -> list[str]:
    """Those of `SOURCE_COLUMNS` that say something in this table."""
    return [name for name in SOURCE_COLUMNS if name in spans and spans[name].notna().any()]
