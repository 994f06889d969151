"""A bout's parse tree over its spectrogram."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import InputError
from ..project import Project, audio_of
from .heatmap import learned_band, sound_heatmap
from .style import INK, as_text, label_colors, styled

MOST_UNITS = 150
LEVEL_PIXELS, SOUND_PIXELS = 34, 200


def parse_tree(project: Project, parse: pd.DataFrame, *, bout: int | None = None) -> go.Figure:
    """One bout's tree over its spectrogram, up to its first 150 units.

    Parameters
    ----------
    project : Project
        The project that holds the recording.
    parse : DataFrame
        The table that `Grammar.parse` gives.
    bout : int, optional
        The number of the bout. By default it is the one with the tallest tree.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> grammar = sl.Grammar().fit(project, project.annotations.truth())
    >>> figure = sl.plot.parse_tree(project, grammar.parse(), bout=0)
    """
    if not {"bout", "depth", "parent"} <= set(parse):
        raise InputError("A parse tree is drawn from the table that `grammar.parse` gives.")
    if bout is None and len(parse):
        bout = parse["bout"].iloc[parse["depth"].argmax()]
    nodes = parse[parse["bout"] == bout]
    if nodes.empty:
        raise InputError(f"This parse has no {'bouts' if bout is None else f'bout {bout}'}.")
    is_leaf = ~nodes.index.isin(nodes["parent"])
    nodes = nodes[is_leaf.cumsum() <= MOST_UNITS]
    cut = f", its first {MOST_UNITS} units" if is_leaf.sum() > MOST_UNITS else ""
    first, is_leaf = nodes.iloc[0], is_leaf[: len(nodes)]
    nodes = nodes.assign(end=nodes["end"].clip(upper=nodes["end"][is_leaf].max()))
    audio = audio_of(first, project)
    margin = 0.02 * (nodes["end"].max() - first.start) + 0.01
    start, end = max(first.start - margin, 0), min(nodes["end"].max() + margin, audio.duration)
    heights = dict.fromkeys(nodes.index, 0)
    for row, parent in nodes["parent"][::-1].items():
        if parent in heights:
            heights[parent] = max(heights[parent], heights[row] + 1)
    nodes = nodes.assign(x=(nodes["start"] + nodes["end"]) / 2, y=pd.Series(heights))
    sizes = [LEVEL_PIXELS * (nodes["y"].max() + 1), SOUND_PIXELS]
    figure = make_subplots(2, shared_xaxes=True, row_heights=sizes, vertical_spacing=0.005)
    figure.add_traces(_tree(project, nodes), rows=1, cols=1)
    heatmap, unit = sound_heatmap(audio, start, end, learned_band(project))
    figure.add_trace(heatmap, 2, 1).update_yaxes(title=unit, showgrid=False, row=2)
    figure.update_yaxes(
        visible=False, fixedrange=True, range=[-0.35, nodes["y"].max() + 0.4], row=1
    )
    figure.update_xaxes(range=[start, end], showgrid=False).update_xaxes(title="seconds", row=2)
    title = f"{first.recording}, bout {bout}{cut}"
    return styled(figure, title, height=sum(sizes) + 90, showlegend=False, barmode="overlay")


def _tree(project: Project, nodes: pd.DataFrame) -> list[Any]:
    children = nodes[nodes["parent"].isin(nodes.index)]
    above, none = nodes.loc[children["parent"]], np.full(len(children), np.nan)
    colors = label_colors(nodes["label"][nodes["y"] == 0], project, others=nodes["label"])
    branches = go.Scatter(
        x=np.c_[children["x"], children["x"], none].ravel(),
        y=np.c_[children["y"], above["y"], none].ravel(),
        mode="lines",
        line={"color": INK, "width": 1},
        hoverinfo="skip",
        zorder=-1,
    )
    bars = go.Bar(
        base=nodes["start"],
        x=nodes["end"] - nodes["start"],
        y=nodes["y"],
        orientation="h",
        width=0.55,
        marker={"color": nodes["label"].map(colors)},
        text=nodes["label"].map(as_text),
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        customdata=nodes["score"],
        hovertemplate="%{text}: %{customdata:.2f} bits per unit<extra></extra>",
    )
    return [branches, bars]
