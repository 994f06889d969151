"""Figures of a grammar: a parse tree over its spectrogram, and the transition diagram."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import InputError
from ..audio import open_audio
from ..models._grammar import Grammar
from ..project import Project
from .sound import sound_heatmap
from .style import INK, as_text, category_color, styled

MOST_UNITS = 150
LEVEL_PIXELS, SOUND_PIXELS = 34, 200
MOST_STATES, RAREST = 30, 0.05
RADIUS = 0.085


def parse_tree(project: Project, parse: pd.DataFrame, *, bout: int | None = None) -> go.Figure:
    """One `bout` of `grammar.parse()`, by default the one with the tallest tree."""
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
    path = first.get("path")
    audio = open_audio(path) if isinstance(path, str) and path else project.audio(first.recording)
    margin = 0.02 * (nodes["end"].max() - first.start) + 0.01
    start, end = max(first.start - margin, 0), min(nodes["end"].max() + margin, audio.duration)
    heights = dict.fromkeys(nodes.index, 0)
    for row, parent in nodes["parent"][::-1].items():
        if parent in heights:
            heights[parent] = max(heights[parent], heights[row] + 1)
    nodes = nodes.assign(x=(nodes["start"] + nodes["end"]) / 2, y=pd.Series(heights))
    sizes = [LEVEL_PIXELS * (nodes["y"].max() + 1), SOUND_PIXELS]
    figure = make_subplots(2, shared_xaxes=True, row_heights=sizes, vertical_spacing=0.005)
    figure.add_traces(_tree(nodes), rows=1, cols=1)
    grid = project.snipper.grid if project.is_learned else None
    heatmap, unit = sound_heatmap(audio, start, end, (grid.low, grid.high) if grid else None)
    figure.add_trace(heatmap, 2, 1).update_yaxes(title=unit, showgrid=False, row=2)
    figure.update_yaxes(
        visible=False, fixedrange=True, range=[-0.35, nodes["y"].max() + 0.4], row=1
    )
    figure.update_xaxes(range=[start, end], showgrid=False).update_xaxes(title="seconds", row=2)
    title = f"{first.recording}, bout {bout}{cut}"
    return styled(figure, title, height=sum(sizes) + 90, showlegend=False, barmode="overlay")


def _tree(nodes: pd.DataFrame) -> list[Any]:
    children = nodes[nodes["parent"].isin(nodes.index)]
    above, none = nodes.loc[children["parent"]], np.full(len(children), np.nan)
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
        marker={"color": list(map(category_color, pd.factorize(nodes["label"])[0]))},
        text=nodes["label"].map(as_text),
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        customdata=nodes["score"],
        hovertemplate="%{text}: %{customdata:.2f} bits per unit<extra></extra>",
    )
    return [branches, bars]


def transitions(grammar: Grammar, *, level: str = "units") -> go.Figure:
    """What follows what, among the 30 commonest "units" or top "phrases".

    An arrow's width is its probability, and those below 0.05 are left out. A ring is a repeat.
    """
    table = grammar.transitions(level)
    uses = table.groupby("label")["count"].sum().sort_values(ascending=False, kind="stable")
    shown = ["", *uses.index.drop("")[:MOST_STATES]]
    table = table[table["label"].isin(shown) & table["next"].isin(shown)]
    order = _tour(table, shown)
    places = dict(
        zip(order, 1j * np.exp(-2j * np.pi * np.arange(len(order)) / len(order)), strict=True)
    )
    figure = go.Figure()
    for label, following, count, chance in table.itertuples(index=False):
        if chance >= RAREST:
            text = f"{as_text(label) or 'start'} → {as_text(following) or 'end'}"
            curve = _curve(places[label], places[following])
            color = category_color(order.index(label)) if label else INK
            figure.add_trace(
                _arrow(curve, chance, color, f"{text}: {chance:.2f} ({count:,} times)")
            )
    points = np.array(list(places.values()))
    figure.add_scatter(
        x=points.real,
        y=points.imag,
        mode="markers+text",
        text=[as_text(label) or "pause" for label in order],
        textfont={"color": "black", "size": 11},
        marker={
            "size": 33,
            "color": "white",
            "line": {"width": 3, "color": [INK, *map(category_color, range(1, len(order)))]},
        },
        customdata=uses[order],
        hovertemplate="%{text}: %{customdata:,} times<extra></extra>",
    )
    figure.update_xaxes(visible=False).update_yaxes(
        visible=False, range=[-1.3, 1.3], scaleanchor="x"
    )
    return styled(figure, height=560, showlegend=False)


def _tour(table: pd.DataFrame, labels: list[str]) -> list[str]:
    """Each label after its commonest predecessor where possible, so a motif runs clockwise."""
    order = labels[:1]
    while len(order) < len(labels):
        onward = table[~table["next"].isin(order)]
        choices = (onward["next"][onward["label"] == label] for label in reversed(order))
        rest = next(label for label in labels if label not in order)
        order.append(next((each.iloc[0] for each in choices if len(each)), rest))
    return order


def _curve(start: complex, end: complex) -> np.ndarray:
    """From rim to rim, as complex points. It bends, so that the way back is another line."""
    along = np.linspace(0, 1, 40)
    if start == end:
        points = start * (1 + 1.2 * RADIUS * (1 - np.exp(2j * np.pi * along)))
    else:
        # Long arrows sag inwards, clear of the labels. Very short ones only have room outside.
        length, middle = abs(end - start), (start + end) / 2
        bend = 0.3j * (end - start) - (1.5 * middle * (length > 0.55))
        bend = 3j * (end - start) if length < 0.3 else bend
        points = start + (end - start) * along + bend * along * (1 - along)
    return points[np.minimum(abs(points - start), abs(points - end)) > RADIUS]


def _arrow(points: np.ndarray, chance: float, color: str, text: str) -> go.Scatter:
    sizes = np.r_[np.zeros(len(points) - 1), 8 + 6 * chance]
    return go.Scatter(
        x=points.real.round(3),
        y=points.imag.round(3),
        mode="lines+markers",
        line={"color": color, "width": 0.7 + 3.5 * chance},
        marker={"symbol": "arrow", "angleref": "previous", "size": sizes, "line_width": 0},
        opacity=0.45 + 0.55 * chance,
        hovertext=text,
        hoverinfo="text",
    )
