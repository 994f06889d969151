"""Figures of an `Evaluation`."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from scipy.special import ndtri

from .._base.errors import InputError, unknown
from ..metrics import Evaluation
from .style import as_text, category_color, styled

MOST_POINTS = 400
MOST_NUMBERED_LABELS = 30
DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8])
CURVES = {
    "precision-recall": ("Precision and recall", "recall", "precision"),
    "roc": ("Receiver operating characteristic", "false_alarm_rate", "hit_rate"),
    "det": ("Detection error tradeoff", "false_alarm_rate", "miss_rate"),
}


def confusion(evaluation: Evaluation) -> go.Figure:
    """How often each true label got each prediction. Shade is the share of its row."""
    counts = _checked(evaluation).confusion
    names, values = [as_text(name) for name in counts.index], counts.to_numpy()
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    heatmap = go.Heatmap(
        x=names,
        y=names,
        z=np.where(values > 0, shares, np.nan),
        text=np.where(values > 0, values.astype(str), ""),
        texttemplate="%{text}" if len(names) <= MOST_NUMBERED_LABELS else None,
        hovertemplate="%{y} taken for %{x}: %{text} (%{z:.0%})<extra></extra>",
        hoverongaps=False,
        colorscale=[(0, "#c6dbef"), (1, "#08407f")],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    axis = {"type": "category", "constrain": "domain", "showgrid": False}
    return styled(
        go.Figure(heatmap),
        "Confusion",
        height=min(160 + 32 * len(names), 900),
        xaxis={"title": "predicted", **axis},
        yaxis={"title": "truth", "autorange": "reversed", "scaleanchor": "x", **axis},
    )


def curves(evaluation: Evaluation, kind: str = "precision-recall") -> go.Figure:
    """A curve per label: "precision-recall", "roc" or "det". Hovering gives the threshold."""
    if kind not in CURVES:
        raise unknown("kind of curve", kind, CURVES)
    title, *columns = CURVES[kind]
    figure = go.Figure()
    for index, label in enumerate(_checked(evaluation).labels):
        points = evaluation.curve(label).assign(hit_rate=lambda rows: 1 - rows["miss_rate"])
        points = points[[*columns, "threshold"]].dropna().to_numpy(float)
        points = points[np.linspace(0, len(points) - 1, min(len(points), MOST_POINTS)).astype(int)]
        x, y = (ndtri(points[:, :2].clip(5e-4, 1 - 5e-4)) if kind == "det" else points[:, :2]).T
        figure.add_scatter(
            x=x,
            y=y,
            customdata=points,
            name=as_text(label),
            mode="lines" if len(points) > 1 else "markers",
            line={"color": category_color(index)},
            hovertemplate="%{customdata[0]:.1%}, %{customdata[1]:.1%} from %{customdata[2]:.3f}",
        )
    axis: dict[str, object] = {"range": (-0.02, 1.02), "tickformat": ".0%"}
    if kind == "det":
        ticks = [f"{100 * each:g}%" for each in DET_TICKS]
        axis = {"range": ndtri([4e-4, 0.9]), "tickvals": ndtri(DET_TICKS), "ticktext": ticks}
    across, up = ({"title": name.replace("_", " "), **axis} for name in columns)
    return styled(figure, title, height=420, xaxis=across, yaxis=up, showlegend=True)


def _checked(evaluation: Evaluation) -> Evaluation:
    if not isinstance(evaluation, Evaluation):
        raise InputError(f"Expected what `cross_validate` gives, not {type(evaluation).__name__}.")
    return evaluation
