"""The look that all figures share."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from jupyter_core.paths import jupyter_config_dir

from ..project import Project
from .colors import CATEGORIES, RAMPS, label_hues

INK = "#777"  # Legible on JupyterLab's light and dark themes alike.
RULE = "rgba(128, 128, 128, 0.2)"
CLEAR = "rgba(0, 0, 0, 0)"

WORDS = {"light": "#727272", "dark": "#8e8e8e"}  # Each can still be read if the theme is switched.

_AXIS = {
    "gridcolor": RULE,
    "linecolor": RULE,
    "zeroline": False,
    "automargin": True,
    "ticks": "",
    "ticklabelstandoff": 4,
    "title": {"standoff": 10},
}
TEMPLATE = go.layout.Template(
    layout={
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": "system-ui, sans-serif", "size": 12},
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
    return figure.update_layout(font_color=WORDS[theme()], **layout)


def as_text(text: object) -> str:
    """plotly reads tags in any string, and users' names and labels must stay text."""
    return html.escape(str(text), quote=False)


def category_color(index: int) -> str:
    return CATEGORIES[index % len(CATEGORIES)]


def label_colors(
    labels: Iterable[object], project: Project | None = None, others: Iterable[object] = ()
) -> dict[str, str]:
    """The colours that labels have in the views. `others` in the figure take what is left."""
    hues = label_hues(labels, project.annotations.labels_by_age() if project else ())
    return {label: category_color(hue) for label, hue in label_hues(others, hues).items()}


def theme() -> str:
    """JupyterLab's, as its settings have it now: "light" or "dark"."""
    usual = Path(jupyter_config_dir(), "lab", "user-settings")
    folder = Path(os.environ.get("JUPYTERLAB_SETTINGS_DIR") or usual)
    with suppress(OSError):
        text = (folder / "@jupyterlab/apputils-extension/themes.jupyterlab-settings").read_bytes()
        if re.search(rb'(?im)(?:^|[{,])\s*"theme"\s*:\s*"[^"]*dark', text):
            return "dark"
    return "light"


def heat() -> list[str]:
    return RAMPS[theme()].split()


def on_heat() -> str:
    """A colour for lines and words on a spectrogram."""
    return "white" if theme() == "dark" else "#222"


def frequency_unit(highest: float) -> tuple[str, float]:
    return ("kHz", 1000) if highest >= 2000 else ("Hz", 1)
