"""Each day against the time of day."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .._base.checks import DAY
from .._base.errors import InputError
from ..algorithms.periods import HOUR, SUN_PERIODS, on_clock, sun_time
from ..annotations.deployments import DEGREES
from ..annotations.fields import SpansLike
from ..project import Project
from ..survey._rates import rate_table
from ..survey.counting import Labels, Survey, Thresholds
from .style import styled

SUN = "#e69f00"
SHADES = [[0, "#c9d3de"], [1e-6, "#9ecae1"], [1, "#08306b"]]
"""Recorded and empty is grey, and what was not recorded stays blank."""
MOST_DAYS = 3660


def days(
    project: Project,
    spans: SpansLike | None = None,
    *,
    label: Labels = None,
    threshold: Thresholds = None,
    zone: str | float | None = None,
    recordings: Labels = None,
) -> go.Figure:
    """Events per hour, by date and time of day, with lines for sunrise and sunset.

    An hour that was not recorded is blank. The sun is drawn for the recordings' middle position, if
    the metadata has one and the clock's zone is known.

    Parameters
    ----------
    project : Project
        The project that holds the recordings, and any verdicts.
    spans : DataFrame, optional
        Detections or other spans. By default the project's annotations.
    label : str or list of str, optional
        Only these labels. By default all, added up.
    threshold : float, dict or DataFrame, optional
        The least score that counts, as in `sl.survey.rates`.
    zone : str or float, optional
        The clock, as in `sl.survey.rates`.
    recordings : str or list of str, optional
        The names, folders or patterns of the recordings to show. By default all that were searched.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> project.metadata.set(latitude=48.4, longitude=2.7)
    >>> figure = sl.plot.days(project, label="wren")
    """
    survey = Survey(project, spans, label, zone, recordings)
    table = rate_table(survey, ["day", "hour"], threshold)
    if table.empty:
        raise InputError("There are no labelled spans to draw.")
    dates = pd.date_range(table["day"].min(), table["day"].max())
    if len(dates) > MOST_DAYS:
        raise InputError(
            f"The recordings span over ten years, from {dates[0]:%Y-%m-%d}. Is a clock wrong?"
        )
    cells = (
        table.groupby(["hour", "day"])["per_hour"].sum().unstack().reindex(range(24), columns=dates)
    )
    figure = go.Figure()
    figure.add_heatmap(
        x=dates,
        y=np.arange(24) + 0.5,
        z=cells,
        zmin=0,
        zmax=cells.max(axis=None) or 1,
        colorscale=SHADES,
        colorbar={"title": "per hour", "thickness": 12},
        hoverongaps=False,
    )
    own = survey.effort.recordings[survey.heard]
    position = own.reindex(columns=list(DEGREES)).astype(float).dropna()
    if len(position) and (zone is not None or own["utc_offset"].notna().any()):
        latitude, longitude = position.sort_values("longitude").iloc[len(position) // 2]
        numbers = (dates - pd.Timestamp(0)).total_seconds().astype(int) // DAY
        for event, dash in zip(SUN_PERIODS, ("solid", "dot"), strict=True):
            seconds = np.array([sun_time(event, latitude, longitude, day) for day in numbers])
            times = on_clock(seconds, survey.effort.zone)
            hours = (times - times.normalize()).total_seconds().to_numpy() / HOUR
            # A line that passes midnight must not be drawn back across the whole day.
            hours = np.where(abs(np.diff(hours, prepend=hours[0])) > 12, np.nan, hours)
            line = {"color": SUN, "dash": dash}
            figure.add_scatter(
                x=dates, y=hours, name=event, mode="lines+markers", line=line, marker_size=3
            )
    axis = {"title": "hour of the day", "range": [0, 24], "tickvals": np.arange(0, 25, 3)}
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    ticks = {"tickformat": "%e %b", "dtick": DAY * 1000 if len(dates) < 8 else None}
    return styled(figure, xaxis=ticks, yaxis=axis, legend=legend)
