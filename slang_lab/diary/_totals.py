"""How long each label sounds: in all, or by the hour, day or week of the recorders' clocks."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import SlangWarning
from .._base.progress import counted
from ..algorithms.periods import CLOCK_PERIODS
from ..annotations import fields
from ..annotations.fields import SpansLike
from ..find._scenes import scenes
from ..project import Project, checked_project
from ..project.effort import Effort
from ..project.tally import REJECTED, tally
from ..spans import algebra


def totals(
    project: Project, spans: SpansLike | None = None, *, by: str = "label", share: bool = False
) -> pd.DataFrame:
    """Add up the time that each label covers, counting no second twice.

    Parameters
    ----------
    project : Project
        The project.
    spans : DataFrame, optional
        Spans on the project's recordings. By default the scenes. Rejected ones do not count.
    by : str, default "label"
        What a row stands for: "label", "hour", "day", "week", "night" or a column of the metadata.
        An hour is one of the day, weeks begin on Monday, and nights at noon. Recorders on
        different offsets from UTC are brought to the one on which most was recorded.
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
    effort = Effort(project)
    recordings = effort.recordings
    checks.choice("period", by, ["label", *CLOCK_PERIODS, *effort.columns])
    table = scenes(project) if spans is None else standing(project, placed(recordings, spans))
    if by in CLOCK_PERIODS and (left_out := recordings["started_at"].isna().sum()):
        message = f"Totals by {by} leave out {counted(left_out, 'recording')} with no clock time."
        warnings.warn(message, SlangWarning, stacklevel=2)
    return summed(effort, table, by, share)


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


def standing(project: Project, spans: pd.DataFrame) -> pd.DataFrame:
    """Each event once, and none that was rejected."""
    events = tally(project, spans)
    return events[events["verdict"] != REJECTED].drop(columns=["verdict", "sampled"])


def summed(effort: Effort, spans: pd.DataFrame, by: str, share: bool) -> pd.DataFrame:
    is_clocked = by in CLOCK_PERIODS
    heard = effort.recordings["started_at"].notna().to_numpy() if is_clocked else None
    pieces = effort.pieces([by] if is_clocked else [], heard)
    if by in effort.columns:
        pieces[by] = effort.recordings[by].array[pieces["recording"]]
    joined = algebra.union(spans, ["recording", "label"])
    joined["recording"] = effort.positions(joined["recording"])
    ours, theirs, common = algebra.shared(joined, pieces)
    seconds = pd.Series(np.diff(common)[:, 0], name="seconds")
    labels, recorded = (
        joined["label"].iloc[ours].set_axis(seconds.index),
        pieces["end"] - pieces["start"],
    )
    if by == "label":
        total = seconds.groupby(labels).sum().sort_values(ascending=False, kind="stable")
        return total.to_frame().assign(share=total / recorded.sum())
    recorded = recorded.groupby(pieces[by]).sum()
    table = seconds.groupby([pieces[by].iloc[theirs].set_axis(seconds.index), labels]).sum()
    table = table.unstack(fill_value=0.0).reindex(recorded.index, fill_value=0.0)
    return table.div(recorded, axis=0) if share else table
