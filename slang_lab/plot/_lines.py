"""A table's columns as lines."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from .._base.errors import InputError
from .style import as_text, label_colors, styled


def lines(table: pd.DataFrame | pd.Series, what: str = "", *, log: bool = False) -> go.Figure:
    """A line for each column along the index, in the colour of the label that it is named for.

    Parameters
    ----------
    table : DataFrame or Series
        Numbers, such as a mixture's `activations` or an oracle's `rates`.
    what : str, optional
        What the numbers are, for the vertical axis.
    log : bool, default False
        Whether the horizontal axis is logarithmic.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.lines(project.codebook().table()[["level"]], "dB")
    """
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise InputError(f"`table` is a DataFrame or a Series, not {type(table).__name__}.")
    columns = pd.DataFrame(table)
    figure, colors = go.Figure(), label_colors(columns)
    for name, values in columns.items():
        figure.add_scatter(
            x=columns.index, y=values, name=as_text(name), line_color=colors[str(name)]
        )
    across = {"title": as_text(table.index.name or "")}
    if log:
        across |= {"type": "log", "dtick": "D2", "tickformat": ",~g"}
    return styled(figure, height=320, xaxis=across, yaxis_title=as_text(what))
