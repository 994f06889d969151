"""What a whole project sounds like over time."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.progress import spoken_frequency
from ..project import Project
from ..snips.network import communities
from .style import category_color, heat, styled
from .time_axis import COLUMNS, TimeAxis

FRAMES_PER_COLUMN = 4096


def overview(project: Project, alphabet: str | None = None) -> go.Figure:
    """All the audio at a glance, from its snips alone: the spectrum, and each community's share.

    The recordings lie end to end, in order of clock time if all have one.

    Parameters
    ----------
    project : Project
        A learned project.
    alphabet : str, optional
        Which alphabet to show. By default it is the first, `timbre`.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.overview(project)
    """
    axis, book = TimeAxis.of(project), project.codebook(alphabet)
    counts, power = np.zeros((COLUMNS, len(book))), np.zeros((COLUMNS, len(book)))
    edges, offsets = axis.edges, axis.recordings["offset"].to_dict()
    for snips in project.corpus():
        bounds = (
            np.rint((edges - offsets[snips.recording]) / book.grid.hop)
            .clip(0, len(snips))
            .astype(int)
        )
        for column in np.flatnonzero(np.diff(bounds)):
            first, stop = bounds[column : column + 2]
            rows = slice(first, stop, 1 + (stop - first) // FRAMES_PER_COLUMN)
            codes, levels = snips[alphabet][rows], snips.levels[rows].astype(float)
            counts[column] += np.bincount(codes, minlength=len(book))
            power[column] += np.bincount(codes, 10 ** (levels / 10), len(book))
    shapes = 10 ** (book.spectrum.astype(float) / 10)
    frames = np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)[:, None]
    levels = 10 * np.log10(power @ (shapes / shapes.sum(axis=1, keepdims=True)) / frames)
    figure = make_subplots(2, shared_xaxes=True, row_heights=[3, 2], vertical_spacing=0.03)
    low, high = np.nanpercentile(levels, [5, 99.8])
    heatmap = go.Heatmap(
        z=levels.T.astype(np.float32),
        x=axis.middles,
        zmin=max(low, high - 70),
        zmax=high,
        colorscale=heat(),
        showscale=False,
        hoverinfo="skip",
    )
    figure.add_trace(heatmap, 1, 1)
    groups = communities(book)
    for group in np.unique(groups):
        share = np.nan_to_num(counts[:, groups == group].sum(axis=1) / frames[:, 0]).astype(
            np.float32
        )
        look = {"mode": "none", "fillcolor": category_color(group), "stackgroup": "all"}
        figure.add_trace(go.Scatter(x=axis.middles, y=share, hoverinfo="skip", **look), 2, 1)
    where = go.Scatter(
        x=axis.middles, y=np.ones(COLUMNS), text=axis.labels(), hoverinfo="text", mode="none"
    )
    figure.add_trace(where, 2, 1)
    bands = book.grid.frequencies
    ticks = np.linspace(0, len(bands) - 1, 5).round().astype(int)
    figure.update_yaxes(tickvals=ticks, ticktext=list(map(spoken_frequency, bands[ticks])), row=1)
    figure.update_yaxes(title="communities", range=[0, 1], showticklabels=False, row=2)
    figure.update_yaxes(showgrid=False).update_xaxes(showgrid=False).update_xaxes(
        row=2, **axis.layout()
    )
    return styled(figure, height=400, showlegend=False, hovermode="x")
