"""When spans occur in a whole project."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .._base.errors import InputError
from ..project import Project
from ..spans.checks import checked_spans
from .style import as_text, label_colors, styled
from .time_axis import TimeAxis

MOST_LABELS = 30


def occurrences(project: Project, spans: pd.DataFrame) -> go.Figure:
    """When each of the 30 commonest labels in `spans` occurs, across all the recordings.

    Parameters
    ----------
    project : Project
        The project that holds the recordings.
    spans : DataFrame
        Labelled spans on those recordings.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.occurrences(project, project.annotations.truth())
    """
    axis = TimeAxis.of(project)
    spans = checked_spans(spans, "spans", also=["label"])
    held = project.recordings_of(spans)
    if None in held:
        raise InputError(f"{spans['path'][held.index(None)]} is not in this project.")
    places = axis.recordings["offset"][[each.name for each in held if each]].to_numpy()
    sizes = spans["label"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    figure, labels = go.Figure(), sizes.index[:MOST_LABELS]
    where, colors = np.array(axis.labels()), label_colors(labels, project)
    for row, label in enumerate(labels):
        starts, ends = (
            np.sort((places + spans[edge])[spans["label"] == label]) for edge in ("start", "end")
        )
        counts = np.searchsorted(starts, axis.edges[1:]) - np.searchsorted(ends, axis.edges[:-1])
        marker = {
            "symbol": "line-ns",
            "size": 13,
            "line": {"color": colors[str(label)], "width": 2},
        }
        marker["opacity"] = 0.55 + 0.45 * counts[counts > 0] / max(counts.max(), 1)
        seen = {"x": axis.middles[counts > 0], "y": np.full(np.count_nonzero(counts), row)}
        figure.add_scatter(
            mode="markers", marker=marker, text=where[counts > 0], hoverinfo="text", **seen
        )
    rows = {
        "tickvals": np.arange(len(labels)),
        "ticktext": [as_text(each) for each in labels],
        "range": [len(labels) - 0.5, -0.5],
        "title": f"the {len(labels)} commonest of {len(sizes):,}"
        if len(sizes) > len(labels)
        else "",
    }
    # plotly would keep more room for one row than it needs, and crowd the axis.
    figure.update_layout(minreducedheight=20, showlegend=False)
    return styled(figure, height=90 + 20 * len(labels), xaxis=axis.layout(), yaxis=rows)
