"""A grammar's transition diagram."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..models._grammar import Grammar
from .style import INK, as_text, label_colors, styled

MOST_STATES, RAREST = 30, 0.05
RADIUS = 0.085


def transitions(grammar: Grammar, *, level: str = "units") -> go.Figure:
    """What follows what, among the 30 commonest labels.

    An arrow's width is its probability, and those below 0.05 are left out. A ring is a repeat.

    Parameters
    ----------
    grammar : Grammar
        A fitted grammar.
    level : {"units", "phrases"}, default "units"
        Whether to follow single labels, or the phrases at the top of the trees.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> grammar = sl.Grammar().fit(project, project.annotations.truth())
    >>> figure = sl.plot.transitions(grammar)
    """
    table = grammar.transitions(level)
    uses = table.groupby("label")["count"].sum().sort_values(ascending=False, kind="stable")
    shown = ["", *uses.index.drop("")[:MOST_STATES]]
    table = table[table["label"].isin(shown) & table["next"].isin(shown)]
    order = _tour(table, shown)
    places = dict(
        zip(order, 1j * np.exp(-2j * np.pi * np.arange(len(order)) / len(order)), strict=True)
    )
    figure, colors = go.Figure(), label_colors(order[1:]) | {"": INK}
    for label, following, count, probability in table.itertuples(index=False):
        if probability >= RAREST:
            text = f"{as_text(label) or 'start'} → {as_text(following) or 'end'}"
            curve = _curve(places[label], places[following])
            color = colors[label]
            figure.add_trace(
                _arrow(curve, probability, color, f"{text}: {probability:.2f} ({count:,} times)")
            )
    points = np.array(list(places.values()))
    figure.add_scatter(
        x=points.real,
        y=points.imag,
        mode="markers+text",
        text=[as_text(label) or "pause" for label in order],
        textfont={"color": "black", "size": 11},
        marker={
            "size": 36,
            "color": "white",
            "line": {"width": 3, "color": [colors[label] for label in order]},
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


def _arrow(points: np.ndarray, probability: float, color: str, text: str) -> go.Scatter:
    sizes = np.r_[np.zeros(len(points) - 1), 8 + 6 * probability]
    return go.Scatter(
        x=points.real.round(3),
        y=points.imag.round(3),
        mode="lines+markers",
        line={"color": color, "width": 0.7 + 3.5 * probability},
        marker={"symbol": "arrow", "angleref": "previous", "size": sizes, "line_width": 0},
        opacity=0.45 + 0.55 * probability,
        hovertext=text,
        hoverinfo="text",
    )
