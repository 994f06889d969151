"""Detections as a table to publish: one row for each event, with its verdict, time and place."""

from __future__ import annotations

import pandas as pd

from ..annotations.fields import FIELDS, SpansLike
from ..project import Project
from .counting import Labels, Survey


def detections(
    project: Project,
    spans: SpansLike | None = None,
    *,
    label: Labels = None,
    zone: str | float | None = None,
    positions: bool = False,
) -> pd.DataFrame:
    """Join detections with their verdicts, clock times and metadata, in a row for each event.

    Detections of one labelled event count as one. Where all events of a label have been listed, a
    detection that is none of them counts as rejected.

    Parameters
    ----------
    project : Project
        The project that holds the recordings, and any verdicts.
    spans : DataFrame, optional
        Detections or other spans. By default the project's annotations and rejections.
    label : str or list of str, optional
        Only these labels. By default all.
    zone : str or float, optional
        The clock for `clock_time`, as in `rates`.
    positions : bool, default False
        Whether to include latitude, longitude and other coordinates, which may give a nest away.

    Returns
    -------
    DataFrame
        The spans with their `verdict`, which is "confirmed", "rejected" or "unchecked", the
        `clock_time` at which they start, and the columns of the metadata.

    Examples
    --------
    >>> sl.survey.detections(project, label="wren")
    """
    return described(Survey(project, spans, label, zone), positions)


def described(survey: Survey, positions: bool = False) -> pd.DataFrame:
    events, effort = survey.events, survey.effort
    shown = effort.shown(positions)
    table = events[[name for name in (*FIELDS, "verdict") if name in events]]
    table = table.assign(clock_time=effort.clock_times(events).round("ms"))
    return table.join(pd.DataFrame({name: survey.column(name) for name in shown}, table.index))
