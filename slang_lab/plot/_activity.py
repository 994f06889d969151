"""Rates through the day."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base import checks
from .._base.errors import InputError
from .style import RULE, as_text, label_colors, styled

AXES = {
    "hour": "hour of the day",
    "sunrise": "hours since sunrise",
    "sunset": "hours since sunset",
    "day": "day",
    "night": "night",
    "week": "week",
}
MOST_SERIES = 12


def activity(rates: pd.DataFrame) -> go.Figure:
    """Rates with their intervals, above the hours of recording that they rest on.

    Parameters
    ----------
    rates : DataFrame
        What `sl.survey.rates` gave. Its period, or else its last grouping, runs across. Each label
        and other group is a series, of which the 12 with the most events are drawn.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.activity(sl.survey.rates(project, by="hour", label=["wren", "owl"]))
    """
    checks.instance("rates", rates, pd.DataFrame, "what `sl.survey.rates` gave")
    if not {"label", "count", "hours", "per_hour", "low", "high"} <= set(rates):
        raise InputError("`rates` must be what `sl.survey.rates` gave.")
    keys = list(rates.columns[: rates.columns.get_loc("count")])
    across = next((name for name in AXES if name in keys), keys[-1])
    others = [name for name in keys if name != across] or ["label"]
    rates = rates.dropna(subset=across)
    # On an axis of numbers, a lone bar would have a width that says nothing of its period.
    is_time = across == "hour" or (across in AXES and rates[across].nunique() > 1)
    if not is_time:
        rates = rates.assign(**{"across": rates[across].map(as_text)})
    x = across if is_time else "across"
    series = sorted(rates.groupby(others, dropna=False), key=lambda it: -it[1]["count"].sum())
    figure = make_subplots(2, 1, shared_xaxes=True, row_heights=[0.8, 0.2], vertical_spacing=0.05)
    named = {", ".join(map(str, values)): own for values, own in series[:MOST_SERIES]}
    colors = label_colors(named)
    for name, own in named.items():
        reach = {"array": own["high"] - own["per_hour"], "arrayminus": own["per_hour"] - own["low"]}
        figure.add_bar(
            x=own[x],
            y=own["per_hour"],
            name=as_text(name),
            marker_color=colors[name],
            error_y=reach | {"thickness": 1, "width": 0, "color": "#888"},
            row=1,
            col=1,
        )
    effort = (
        rates.drop_duplicates([it for it in keys if it != "label"] or [x]).groupby(x)["hours"].sum()
    )
    grey = {"color": RULE, "line": {"color": "#888", "width": 0.5}}
    figure.add_bar(
        x=effort.index, y=effort, marker=grey, name="recorded", showlegend=False, row=2, col=1
    )
    figure.update_xaxes(type=None if is_time else "category")
    if across == "hour":
        figure.update_xaxes(range=[-0.5, 23.5], tickvals=np.arange(0, 24, 3))
    figure.update_xaxes(title=AXES.get(across, as_text(across)), row=2, col=1)
    # An interval from two recordings can be so long that it would flatten every bar.
    top = min(rates["high"].max(), 3 * rates["per_hour"].max() or np.inf)
    figure.update_yaxes(title="events per hour", range=[0, 1.05 * top], row=1, col=1)
    figure.update_yaxes(title="hours", nticks=3, row=2, col=1)
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    return styled(figure, showlegend=True, legend=legend)
