"""An evaluation's precision-recall, ROC and DET curves."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from scipy.special import ndtri

from .._base import checks
from ..metrics import Evaluation
from .style import as_text, label_colors, styled

MOST_POINTS = 400
DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8])
CURVES = {
    "precision-recall": ("Precision and recall", "recall", "precision"),
    "roc": ("Receiver operating characteristic", "false_alarm_rate", "hit_rate"),
    "det": ("Detection error tradeoff", "false_alarm_rate", "miss_rate"),
}


def curves(evaluation: Evaluation, kind: str = "precision-recall") -> go.Figure:
    """A curve for each label, over all thresholds. Hovering gives the threshold.

    Parameters
    ----------
    evaluation : Evaluation
        What `cross_validate` or a function of `sl.metrics` gives.
    kind : {"precision-recall", "roc", "det"}, default "precision-recall"
        Which measures to set against each other. "det" is the detection error tradeoff.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> truth = project.annotations.truth()
    >>> found = truth[::2].assign(score=0.9)
    >>> evaluation = sl.metrics.evaluate_events(truth, found, project.recordings)
    >>> figure = sl.plot.curves(evaluation, "det")
    """
    checks.instance("evaluation", evaluation, Evaluation, "what `cross_validate` gives")
    title, *columns = CURVES[checks.choice("kind of curve", kind, CURVES)]
    figure, colors = go.Figure(), label_colors(evaluation.labels)
    for label in evaluation.labels:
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
            line={"color": colors[str(label)]},
            hovertemplate="%{customdata[0]:.1%}, %{customdata[1]:.1%} from %{customdata[2]:.3f}",
        )
    axis: dict[str, object] = {"range": (-0.02, 1.02), "tickformat": ".0%"}
    if kind == "det":
        ticks = [f"{100 * each:g}%" for each in DET_TICKS]
        axis = {"range": ndtri([4e-4, 0.9]), "tickvals": ndtri(DET_TICKS), "ticktext": ticks}
    across, up = ({"title": name.replace("_", " "), **axis} for name in columns)
    return styled(figure, title, height=420, xaxis=across, yaxis=up, showlegend=True)
