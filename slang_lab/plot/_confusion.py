"""An evaluation's confusion matrix."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go

from .._base import checks
from ..metrics import Evaluation
from .style import as_text, styled

MOST_NUMBERED_LABELS = 30


def confusion(evaluation: Evaluation) -> go.Figure:
    """How often each true label got each prediction. Shade is the share of its row.

    Parameters
    ----------
    evaluation : Evaluation
        What `cross_validate` or a function of `sl.metrics` gives.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> truth = project.annotations.truth()
    >>> found = truth[::2].assign(score=0.9)
    >>> evaluation = sl.metrics.evaluate_events(truth, found, project.recordings)
    >>> figure = sl.plot.confusion(evaluation)
    """
    checks.instance("evaluation", evaluation, Evaluation, "what `cross_validate` gives")
    counts = evaluation.confusion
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
        "Confusion, with a row for each true label",
        height=min(160 + 32 * len(names), 900),
        xaxis={"title": "predicted", **axis},
        yaxis={"autorange": "reversed", "scaleanchor": "x", **axis},
    )
