"""Figures of an alphabet: its snips, its size, its network and its halos."""

from __future__ import annotations

from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import unknown
from .._base.progress import spoken_frequency
from ..project import Project
from ..snips.codebook import HALO_MASS
from .colors import css_colors
from .layout import network_layout
from .style import HEAT, INK, category_color, styled

Edges = Literal["confusion", "similarity", "succession"]

EDGES_PER_SNIP = 2.5
GLOW = "rgba(230, 159, 0, 0.45)"


def codebook(project: Project, alphabet: str | None = None) -> go.Figure:
    """Every snip's mean spectrum in the alphabet's order, above how often it was sampled."""
    book = project.codebook(alphabet)
    letters, bands = book.letters[1:], book.grid.frequencies
    figure = make_subplots(2, shared_xaxes=True, row_heights=[4, 1], vertical_spacing=0.02)
    spectra = book.spectrum[1:].T
    heatmap = go.Heatmap(
        z=spectra,
        x=letters,
        zmin=np.percentile(spectra, 10),
        zmax=np.percentile(spectra, 99.9),
        colorscale=HEAT,
        showscale=False,
        hovertemplate="%{x}: %{z:.0f} dB<extra></extra>",
    )
    bars = go.Bar(x=letters, y=book.count[1:], marker_color=css_colors(len(book))[1:], name="")
    figure.add_trace(heatmap, 1, 1).add_trace(bars, 2, 1)
    ticks = np.linspace(0, len(bands) - 1, 6).round().astype(int)
    figure.update_yaxes(tickvals=ticks, ticktext=list(map(spoken_frequency, bands[ticks])), row=1)
    figure.update_yaxes(title="frames", row=2)
    _, firsts = np.unique(letters.astype("U1"), return_index=True)
    figure.update_xaxes(
        tickvals=letters[firsts], ticktext=letters[firsts].astype("U1"), tickangle=0
    )
    return styled(figure, height=380, bargap=0)


def size_curve(curve: pd.DataFrame) -> go.Figure:
    """The table from `Project.size_curve`. A good size lies where the first curve flattens."""
    names = {"explained": "variation explained", "stable": "snips that survive a shift"}
    lines = [go.Scatter(x=curve.index, y=curve[key], name=name) for key, name in names.items()]
    return styled(
        go.Figure(lines),
        xaxis={"type": "log", "tickvals": curve.index, "title": "snips in the alphabet"},
        yaxis={"tickformat": ".0%", "range": [0, 1]},
        legend={"orientation": "h", "y": 1.1},
    )


def network(
    project: Project,
    alphabet: str | None = None,
    *,
    edges: Edges = "confusion",
    halo: int | str | None = None,
    mass: float = HALO_MASS,
) -> go.Figure:
    """Snips sized by how often they occur and coloured by community, with the strongest `edges`.

    `halo` names a snip whose confusion halo glows.
    """
    if edges not in ("confusion", "similarity", "succession"):
        raise unknown("kind of edge", edges, ("confusion", "similarity", "succession"))
    graph, book = project.network(alphabet), project.codebook(alphabet)
    nodes = pd.DataFrame.from_dict(dict(graph.nodes(data=True)), orient="index")
    nodes[["x", "y"]] = network_layout(book)
    nodes["share"] = nodes["count"] / max(nodes["count"].sum(), 1)
    nodes["size"] = np.clip(13 * np.sqrt(nodes["share"] * 256), 9, 26)
    strongest = sorted(graph.edges(data=edges), key=lambda edge: -edge[2])
    ends = [
        end for edge in strongest[: int(EDGES_PER_SNIP * len(nodes))] for end in (*edge[:2], None)
    ]
    lines = nodes.reindex(ends)
    nodes = nodes[nodes["count"] > 0]
    glowing = pd.Series(dtype=float) if halo is None else book.halo(halo, mass)
    glow = nodes.assign(chance=glowing).dropna(subset="chance")
    traces = [
        go.Scatter(
            name="edges",
            x=lines["x"],
            y=lines["y"],
            mode="lines",
            line={"color": "rgba(128, 128, 128, 0.3)", "width": 0.7},
            hoverinfo="skip",
        ),
        go.Scatter(
            name="halo",
            x=glow["x"],
            y=glow["y"],
            mode="markers",
            marker={"size": glow["size"] + 10 + 50 * np.sqrt(glow["chance"]), "color": GLOW},
            marker_line_width=0,
            hoverinfo="skip",
        ),
        go.Scatter(
            name="snips",
            x=nodes["x"].tolist(),
            y=nodes["y"].tolist(),
            mode="markers+text",
            text=nodes.index,
            textposition="top center",
            textfont={"size": 8, "color": INK},
            marker={
                "size": nodes["size"].tolist(),
                "color": [category_color(each) for each in nodes["community"]],
                "opacity": 1,
                "line": {"color": "white", "width": 1},
            },
            hovertext=[
                f"<b>{row.Index}</b>: {row.share:.2%} of frames<br>{row.level:.0f} dB, "
                f"strongest at {spoken_frequency(row.peak_frequency)}"
                for row in nodes.itertuples()
            ],
            hoverinfo="text",
        ),
    ]
    hidden = {"visible": False}
    return styled(go.Figure(traces), height=640, xaxis=hidden, yaxis=hidden, showlegend=False)
