"""An oracle's repeats, as arcs over the sound."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.progress import spoken_frequency
from ..models._oracle import Oracle
from .oracle_axis import MOST_REPEATS, axis_title, cell_means, cells, checked_oracle
from .style import as_text, category_color, heat, styled

COLUMNS = 1000
MOST_LINKS = 400
_TURN = np.linspace(0, np.pi, 41)


def arcs(oracle: Oracle, *, shortest: float | None = None) -> go.Figure:
    """A band from each of the 30 surest repeats back to its earlier playing, over the sound.

    The thin arcs are the suffix links that end the longest matches. The information rate is below.

    Parameters
    ----------
    oracle : Oracle
        A fitted oracle. All that it has heard lies end to end.
    shortest : float, optional
        The shortest repeat to show, in seconds. By default it is 48 frames.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.arcs(sl.Oracle().fit("encore.flac"))
    """
    memory, hop = checked_oracle(oracle).memory, oracle.grid.hop
    figure = make_subplots(3, shared_xaxes=True, row_heights=[6, 3, 1.3], vertical_spacing=0.015)
    links, lengths = memory.oracle.links, memory.oracle.lengths
    ends = np.flatnonzero((lengths > 0) & (np.r_[links[1:], -1] != links + 1))
    ends = ends[np.argsort(-lengths[ends], kind="stable")[:MOST_LINKS]]
    middles = (memory.edges[:-1] + memory.edges[1:]) * hop / 2
    x, y = _arches(middles[links[ends]], middles[ends])
    line = {"color": "rgba(128, 128, 128, 0.3)", "width": 0.7}
    figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", row=1, col=1)
    for rank, (first, stop, lag) in enumerate(oracle.repeated_frames(shortest)[0][:MOST_REPEATS]):
        earlier, later = _places(oracle, np.array([first - lag, first]))
        # A loop runs into its own repeat, so its band is two arches that share the overlap.
        left, right = np.array([[first - lag, stop], [stop - lag, first]]) * hop
        inner = (right[1], right[0]) if right[0] <= right[1] else (right.mean(),) * 2
        x, y = _arches(np.array([left[0], inner[0]]), np.array([left[1], inner[1]]))
        band = go.Scatter(
            x=x[~np.isnan(x)],
            y=y[~np.isnan(y)],
            fill="toself",
            fillcolor=category_color(rank),
            opacity=0.45,
            mode="none",
            hoveron="fills",
            hoverinfo="text",
            text=f"R{rank + 1}: {(stop - first) * hop:.1f} s from {later}<br>repeats {earlier}",
        )
        figure.add_trace(band, 1, 1)

    bounds, times = cells(oracle, COLUMNS)
    levels = np.log(cell_means(memory.shares, bounds)).T
    low, high = np.percentile(levels, [10, 99.9])
    picture = (255 * np.clip((levels - low) / max(high - low, 1e-6), 0, 1)).astype(np.uint8)
    heatmap = go.Heatmap(z=picture, x=times, colorscale=heat(), showscale=False, hoverinfo="skip")
    figure.add_trace(heatmap, 2, 1)
    rate = go.Scatter(
        x=times,
        y=cell_means(memory.oracle.information_rate()[memory.states, None], bounds)[:, 0],
        text=_places(oracle, bounds[:-1]),
        fill="tozeroy",
        line={"color": category_color(0), "width": 1},
        hovertemplate="%{y:.2f} bits at %{text}<extra></extra>",
    )
    figure.add_trace(rate, 3, 1)
    bands = oracle.grid.frequencies
    ticks = (np.array([0.15, 0.5, 0.85]) * len(bands)).astype(int)
    figure.update_yaxes(showgrid=False).update_yaxes(visible=False, rangemode="nonnegative", row=1)
    figure.update_yaxes(tickvals=ticks, ticktext=list(map(spoken_frequency, bands[ticks])), row=2)
    figure.update_yaxes(title="bits", rangemode="nonnegative", row=3)
    figure.update_xaxes(range=[0, bounds[-1] * hop], showgrid=False)
    return styled(
        figure.update_xaxes(title=axis_title(oracle), row=3), height=520, showlegend=False
    )


def _arches(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Half circles as one line, with a break after each."""
    centre, radius = (start + end)[:, None] / 2, (end - start)[:, None] / 2
    turn = np.r_[_TURN, np.nan]
    x, y = centre - radius * np.cos(turn), np.abs(radius) * np.sin(turn)
    return x.ravel().astype(np.float32), y.ravel().astype(np.float32)


def _places(oracle: Oracle, frames: np.ndarray) -> list[str]:
    rows = oracle.spans(frames, frames + 1, "", np.nan)
    return [f"{as_text(row.recording)}, {row.start:.1f} s" for row in rows.itertuples()]
