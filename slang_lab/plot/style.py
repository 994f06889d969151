"""The look that all figures share."""

from __future__ import annotations

import html
from typing import Any

import plotly.graph_objects as go

from .colors import CATEGORIES

INK = "#777"  # Legible on JupyterLab's light and dark themes alike.
RULE = "rgba(128, 128, 128, 0.2)"
CLEAR = "rgba(0, 0, 0, 0)"
HEAT = "Magma"

_AXIS = {"gridcolor": RULE, "linecolor": RULE, "zeroline": False, "automargin": True}
TEMPLATE = go.layout.Template(
    layout={
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "title": {"font": {"size": 14}, "x": 0, "xref": "paper"},
        "colorway": CATEGORIES,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hovermode": "closest",
    }
)


def styled(figure: go.Figure, title: str = "", *, height: int = 360, **layout: Any) -> go.Figure:
    margin = {"l": 10, "r": 10, "t": 40 if title else 10, "b": 10}
    figure.update_layout(template=TEMPLATE, title=as_text(title), height=height, margin=margin)
    return figure.update_layout(**layout)


def as_text(text: object) -> str:
    """plotly reads tags in any string, and users' names and labels must stay text."""
    return html.escape(str(text), quote=False)


def category_color(index: int) -> str:
    return CATEGORIES[index % len(CATEGORIES)]


def frequency_unit(highest: float) -> tuple[str, float]:
    return ("kHz", 1000) if highest >= 2000 else ("Hz", 1)
