"""A few spans of each label, to see side by side or to hear in a row."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import InputError
from ..audio import Sound
from ..audio.sound import in_a_row
from ..project import Project
from .sound import sound_heatmap
from .style import as_text, styled

LONGEST_SECONDS = 10
CONTEXT = 0.15  # Of a span's length, on either side.


def spread(spans: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most `most` rows, evenly spread through the table."""
    return spans.iloc[np.unique(np.linspace(0, len(spans) - 1, min(most, len(spans))).astype(int))]


def hear(project: Project, spans: pd.DataFrame, *, most: int = 8) -> Sound:
    """Up to `most` of the spans one after another, ten seconds of each at most."""
    if spans.empty:
        raise InputError("There are no spans to hear.")
    return in_a_row(
        [
            project.sound(span.recording, span.start, min(span.end, span.start + LONGEST_SECONDS))
            for span in spread(spans, most).itertuples()
        ]
    )


def examples(
    project: Project, spans: pd.DataFrame, *, labels: int = 5, columns: int = 5
) -> go.Figure:
    """Spectrograms: a row for each of the first `labels` labels, at one time scale per row."""
    groups = list(spans.groupby("label", sort=False))[:labels]
    if not groups:
        return styled(go.Figure(), "There are no spans to show.", height=60)
    band = (project.snipper.grid.low, project.snipper.grid.high) if project.is_learned else None
    figure = make_subplots(
        len(groups), columns, horizontal_spacing=0.005, vertical_spacing=0.05 / len(groups)
    )
    for row, (label, rows) in enumerate(groups, 1):
        length = min((rows["end"] - rows["start"]).median(), LONGEST_SECONDS)
        for column, span in enumerate(spread(rows, columns).itertuples(), 1):
            start, end = span.start - CONTEXT * length, span.start + (1 + CONTEXT) * length
            heatmap, _ = sound_heatmap(project.audio(span.recording), start, end, band, (80, 160))
            heatmap.hovertemplate = "%{meta}, %{x:.2f} s<extra></extra>"
            heatmap.meta = as_text(span.recording)
            figure.add_trace(heatmap, row, column)
        figure.update_yaxes(title=as_text(label), row=row, col=1)
    hidden = {"showticklabels": False, "showgrid": False}
    return styled(figure.update_xaxes(hidden).update_yaxes(hidden), height=20 + 110 * len(groups))
