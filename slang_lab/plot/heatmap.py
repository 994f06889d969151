"""A stretch of sound as a plotly trace, and spans as boxes on it."""

from __future__ import annotations

from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..audio import Source
from ..project import Project
from .spectra import thumbnail
from .style import frequency_unit, heat

PICTURE = (200, 1000)


def sound_heatmap(
    audio: Source,
    start: float,
    end: float,
    band: tuple[float, float] | None,
    shape: tuple[int, int] = PICTURE,
) -> tuple[go.Heatmap, str]:
    """A spectrogram as a trace, and the unit of its frequency axis."""
    drawn = thumbnail(audio, start, end, shape, context=0, band=band)
    unit, hertz = frequency_unit(drawn["high"])
    across, up = (end - start) / shape[1], (drawn["high"] - drawn["low"]) / shape[0] / hertz
    heatmap = go.Heatmap(
        z=drawn["levels"][::-1],
        x0=start + across / 2,
        dx=across,
        y0=drawn["low"] / hertz + up / 2,
        dy=up,
        zmin=drawn["floor"],
        zmax=drawn["ceiling"],
        colorscale=heat(),
        zsmooth="fast",
        showscale=False,
        hovertemplate=f"%{{x:.3f}} s, %{{y:.3g}} {unit}<extra></extra>",
    )
    return heatmap, unit


def learned_band(project: Project) -> tuple[float, float] | None:
    """The band that the project's pictures show, or None for all of a recording's."""
    return (project.snipper.grid.low, project.snipper.grid.high) if project.is_learned else None


def box_heights(span: Any, heatmap: go.Heatmap, unit: str) -> tuple[float, float] | None:
    """A span's band as shares of the picture's height, if it has one."""
    edges = np.array([span.get("low"), span.get("high")], float) / (1000 if unit == "kHz" else 1)
    if np.isnan(edges).all():
        return None
    shares = ((edges - heatmap.y0) / heatmap.dy + 0.5) / len(heatmap.z)
    low, high = np.where(np.isnan(shares), (0, 1), shares).clip(0, 1)
    return low, high
