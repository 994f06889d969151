"""An oracle's self-similarity matrix."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go

from ..algorithms.oracle.divergence import as_points, divergences
from ..models._oracle import Oracle
from .oracle_axis import MOST_REPEATS, axis_title, cell_means, cells, checked_oracle
from .style import INK, category_color, heat, styled

CELLS = 600


def similarity(oracle: Oracle) -> go.Figure:
    """Every moment against every other. A repeat is a stripe beside the diagonal.

    Above the diagonal are all pairs. Below it are only those that the oracle's suffix links join,
    with a line along each of the 30 surest repeats.

    Parameters
    ----------
    oracle : Oracle
        A fitted oracle. All that it has heard lies end to end.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.similarity(sl.Oracle().fit("encore.flac"))
    """
    memory, hop = checked_oracle(oracle).memory, oracle.grid.hop
    bounds, times = cells(oracle, CELLS)
    points = as_points(cell_means(memory.shares, bounds))
    apart = divergences(points, points)
    alike = 0.5 ** (apart / max(np.quantile(apart, 0.15), 1e-6))
    symbols = memory.oracle.symbols[memory.states[(bounds[:-1] + bounds[1:]) // 2]]
    alike[np.triu(symbols[:, None] != symbols)] = 0
    heatmap = go.Heatmap(
        z=(100 * alike).round().astype(np.uint8),
        x=times,
        y=times,
        zmin=0,
        zmax=100,
        colorscale=heat(),
        zsmooth="fast",
        showscale=False,
        hovertemplate="%{x:.2f} s and %{y:.2f} s: %{z}% alike<extra></extra>",
    )
    rows = oracle.repeated_frames()[0][:MOST_REPEATS] * hop
    x = np.c_[rows[:, :2], np.full(len(rows), np.nan)]
    lines = go.Scatter(
        x=x.ravel(),
        y=(x - rows[:, 2:]).ravel(),
        mode="lines",
        line={"color": category_color(4), "width": 2},
        hoverinfo="skip",
    )
    axis = {"range": [0, bounds[-1] * hop], "showgrid": False, "constrain": "domain"}
    axis |= {"title": axis_title(oracle), "ticks": "outside", "tickcolor": INK}
    return styled(
        go.Figure([heatmap, lines]),
        height=620,
        showlegend=False,
        xaxis=axis,
        yaxis=axis | {"scaleanchor": "x"},
    )
