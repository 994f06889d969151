"""Precision against score."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from .._base import checks
from .._base.errors import InputError
from .style import as_text, label_colors, styled

MOST_SERIES = 12


def precision(curve: pd.DataFrame) -> go.Figure:
    """The share of detections that is right above each score, inside its 95% interval.

    Parameters
    ----------
    curve : DataFrame
        What `sl.survey.precision` gave. The first 12 labels and groups are drawn.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> found = sl.spans.table("monday.wav", range(20), range(1, 21), "fox", np.arange(20) / 20)
    >>> project.annotations.accept(found[::2])
    >>> figure = sl.plot.precision(sl.survey.precision(project, found))
    """
    checks.instance("curve", curve, pd.DataFrame, "what `sl.survey.precision` gave")
    if not {"label", "threshold", "precision", "low", "high"} <= set(curve):
        raise InputError("`curve` must be what `sl.survey.precision` gave.")
    keys, figure = list(curve.columns[: curve.columns.get_loc("threshold")]), go.Figure()
    groups = list(curve.groupby(keys, dropna=False))[:MOST_SERIES]
    series = {", ".join(map(str, values)): own for values, own in groups}
    colors = label_colors(series)
    for title, own in series.items():
        name, color = as_text(title), colors[title]
        figure.add_scatter(
            x=[*own["threshold"], *own["threshold"][::-1]],
            y=[*own["low"], *own["high"][::-1]],
            fill="toself",
            fillcolor=color,
            opacity=0.2,
            mode="none",
            hoverinfo="skip",
            legendgroup=name,
            showlegend=False,
        )
        figure.add_scatter(
            x=own["threshold"], y=own["precision"], name=name, legendgroup=name, line_color=color
        )
    shares = {"title": "right, at this score and above", "range": [0, 1.02], "tickformat": ".0%"}
    return styled(figure, xaxis_title="score", yaxis=shares, showlegend=True)
