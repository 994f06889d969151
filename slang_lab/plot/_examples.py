"""A few spans of each label, side by side."""

from __future__ import annotations

import textwrap

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base import checks
from .._base.progress import spoken_duration
from ..project import Project, audio_of
from ..spans.checks import checked_spans
from ._hear import LONGEST_SECONDS, spread
from .heatmap import box_heights, learned_band, sound_heatmap
from .style import as_text, on_heat, styled

CONTEXT = 0.15  # Of a span's length, on either side.
FEWEST_FRAMES = 16  # A picture of less is only blur.
BOX = {"type": "rect", "opacity": 0.7}


def examples(
    project: Project, spans: pd.DataFrame, *, labels: int = 5, columns: int = 5
) -> go.Figure:
    """Spectrograms of a few spans: a row for each label, at one time scale per row.

    A span is boxed if it has a band, or if it is much briefer than its picture.

    Parameters
    ----------
    project : Project
        The project that holds the recordings.
    spans : DataFrame
        Any spans. One with a `path` is taken from that file, and one with a `channel` from that
        channel alone.
    labels : int, default 5
        How many labels to show, in their order in the table.
    columns : int, default 5
        How many spans to show of each, picked evenly through its rows.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.examples(project, project.annotations.truth(), labels=2, columns=3)
    """
    spans, columns = (
        checked_spans(spans, "spans", also=["label"]),
        checks.whole("columns", columns, 1),
    )
    groups = list(spans.groupby("label", sort=False))[: checks.whole("labels", labels, 1)]
    if not groups:
        return styled(go.Figure(), "There are no spans to show.", height=60)
    band = learned_band(project)
    shortest = FEWEST_FRAMES * project.snipper.grid.hop if project.is_learned else 0
    figure = make_subplots(
        len(groups), columns, horizontal_spacing=0.005, vertical_spacing=0.05 / len(groups)
    )
    boxes = []
    look = BOX | {"line": {"color": on_heat(), "width": 1}}
    for row, (label, rows) in enumerate(groups, 1):
        length = min((rows["end"] - rows["start"]).median(), LONGEST_SECONDS)
        context = max(CONTEXT * length, (shortest - length) / 2)
        for column, (_, span) in enumerate(spread(rows, columns).iterrows(), 1):
            start, end = span.start - context, span.start + length + context
            heatmap, unit = sound_heatmap(audio_of(span, project), start, end, band, (80, 160))
            heatmap.hovertemplate = "%{meta}, %{x:.2f} s<extra></extra>"
            heatmap.meta = as_text(span.recording)
            figure.add_trace(heatmap, row, column)
            whole = (0, 1) if context > CONTEXT * length else None
            if heights := box_heights(span, heatmap, unit) or whole:
                drawn = figure.data[-1]
                box = {
                    "x0": span.start,
                    "x1": min(span.end, end),
                    "y0": heights[0],
                    "y1": heights[1],
                }
                boxes.append(box | look | {"xref": drawn.xaxis, "yref": f"{drawn.yaxis} domain"})
        across = spoken_duration(length + 2 * context)
        name = "<br>".join(
            map(as_text, textwrap.wrap(str(label), 15, max_lines=2, placeholder="…"))
        )
        title = {
            "text": f"{name}<br><sub>{across} across</sub>",
            "font": {"size": 12},
            "standoff": 4,
        }
        figure.update_yaxes(title=title, row=row, col=1)
    hidden = {"showticklabels": False, "showgrid": False}
    figure.update_xaxes(hidden).update_yaxes(hidden)
    return styled(figure, height=20 + 110 * len(groups), shapes=boxes)
