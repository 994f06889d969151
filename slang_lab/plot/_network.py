"""The snip network, with one snip's halo."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .._base import checks
from .._base.progress import spoken_frequency
from ..project import Project
from ..snips.codebook import HALO_MASS
from .layout import network_layout
from .style import category_color, styled

Edges = Literal["confusion", "similarity", "succession"]
EDGES_PER_SNIP = 2.5
GLOW = "rgba(230, 159, 0, 0.45)"


def network(
    project: Project,
    alphabet: str | None = None,
    *,
    edges: Edges = "confusion",
    halo: int | str | None = None,
    mass: float = HALO_MASS,
) -> go.Figure:
    """Snips sized by how often they occur and coloured by community, with the strongest edges.

    Parameters
    ----------
    project : Project
        A learned project.
    alphabet : str, optional
        Which alphabet to show. By default it is the first, `timbre`.
    edges : {"confusion", "similarity", "succession"}, default "confusion"
        Whether to link snips that become each other, sound alike, or follow each other.
    halo : str or int, optional
        A snip, by its spelling or its number, whose halo glows.
    mass : float, default 0.95
        The share of that snip's confusion which its halo holds, from 0 to 1.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.network(project, halo="k3")
    """
    checks.choice("kind of edge", edges, get_args(Edges))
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
    glow = nodes.assign(probability=glowing).dropna(subset="probability")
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
            marker={"size": glow["size"] + 10 + 50 * np.sqrt(glow["probability"]), "color": GLOW},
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
            textfont={"size": 8},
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
