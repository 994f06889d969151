"""How long each label sounds: in all, or by the hour, day or week of the recorders' clocks."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import SlangWarning
from .._base.progress import counted
from ..algorithms.scenes import clock_seconds
from ..annotations import fields
from ..annotations.fields import SpansLike
from ..find._scenes import scenes
from ..project import Project, checked_project
from ..spans import algebra

HOUR = 3600
PERIODS = ("label", "hour", "day", "week")


def totals(
    project: Project, spans: SpansLike | None = None, *, by: str = "label", share: bool = False
) -> pd.DataFrame:
    """Add up the time that each label covers, counting no second twice.

    Parameters
    ----------
    project : Project
        The project.
    spans : DataFrame, optional
        Spans on the project's recordings. By default the scenes.
    by : {"label", "hour", "day", "week"}, default "label"
        What a row stands for. An hour is one of the day, and weeks begin on Monday.
    share : bool, default False
        Divide by the seconds that were recorded in each period, which is the fair measure where a
        recorder only takes samples.

    Returns
    -------
    DataFrame
        By "label", the columns `seconds` and `share`. Otherwise a column of seconds or shares for
        each label, and a row for each period in which anything was recorded.

    Examples
    --------
    >>> sl.diary.totals(project, project.annotations.truth(), by="hour", share=True)
    """
    checked_project(project)
    checks.choice("period", by, PERIODS)
    recordings = project.recordings
    table = placed(recordings, scenes(project) if spans is None else spans)
    if by != "label" and (left_out := recordings["started_at"].isna().sum()):
        message = f"Totals by {by} leave out {counted(left_out, 'recording')} with no clock time."
        warnings.warn(message, SlangWarning, stacklevel=2)
    return summed(recordings, table, by, share)


def placed(recordings: pd.DataFrame, spans: SpansLike) -> pd.DataFrame:
    """Checked spans, each on one of `recordings` and cut to its end."""
    table = fields.checked(fields.as_table(spans))
    durations = table["recording"].map(recordings.set_index("recording")["duration"]).astype(float)
    fields.refuse(
        durations.isna() | (fields.outside(table) != ""),
        fields.row_number,
        lambda row: f"{table['recording'][row]!r} is not a recording of this project; add it first",
    )
    return table.assign(**{edge: table[edge].clip(upper=durations) for edge in ("start", "end")})


def summed(recordings: pd.DataFrame, spans: pd.DataFrame, by: str, share: bool) -> pd.DataFrame:
    if by == "label":
        seconds = algebra.durations(spans).sort_values(ascending=False, kind="stable")
        return seconds.to_frame("seconds").assign(share=seconds / recordings["duration"].sum())
    began = clock_seconds(recordings.set_index("recording")["started_at"])
    whole = recordings.assign(start=0.0, end=recordings["duration"], label="")
    recorded = _by_period(whole, began, by).groupby(by)["seconds"].sum()
    parts = _by_period(algebra.union(spans, ["recording", "label"]), began, by)
    table = parts.groupby([by, "label"])["seconds"].sum().unstack(fill_value=0.0)
    table = table.reindex(recorded.index, fill_value=0.0)
    return table.div(recorded, axis=0) if share else table


def _by_period(spans: pd.DataFrame, began: pd.Series, by: str) -> pd.DataFrame:
    """Spans cut on the hour: each part's label, seconds and period."""
    offsets = spans["recording"].map(began).to_numpy(float)
    timed = ~np.isnan(offsets)
    starts, ends = (algebra.times(spans) + offsets[:, None])[timed].T
    counts = (np.ceil(ends / HOUR) - starts // HOUR).astype(int)
    rows = np.repeat(np.arange(len(starts)), counts)
    hours = (starts[rows] // HOUR + np.arange(len(rows)) - (counts.cumsum() - counts)[rows]) * HOUR
    seconds = np.minimum(ends[rows], hours + HOUR) - np.maximum(starts[rows], hours)
    times = pd.to_datetime(hours.astype(np.int64), unit="s")
    days = times.normalize()
    periods = {
        "hour": times.hour,
        "day": days,
        "week": days - pd.to_timedelta(days.day_of_week, "D"),
    }
    labels = spans["label"].to_numpy()[timed][rows]
    return pd.DataFrame({by: periods[by], "label": labels, "seconds": seconds})
