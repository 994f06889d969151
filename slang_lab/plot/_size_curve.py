"""What alphabets of several sizes keep and lose."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from .style import styled


def size_curve(curve: pd.DataFrame) -> go.Figure:
    """What alphabets of several sizes explain, and how stable their snips are.

    A good size lies where the first curve flattens.

    Parameters
    ----------
    curve : DataFrame
        The table that `Project.size_curve` gives.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.size_curve(project.size_curve(sizes=[4, 16]))
    """
    names = {"explained": "variation explained", "stable": "snips that survive a shift"}
    lines = [go.Scatter(x=curve.index, y=curve[key], name=name) for key, name in names.items()]
    return styled(
        go.Figure(lines),
        xaxis={"type": "log", "tickvals": curve.index, "title": "snips in the alphabet"},
        yaxis={"tickformat": ".0%", "range": [0, 1]},
        legend={"orientation": "h", "y": 1.1},
    )
