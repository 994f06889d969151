"""A stretch of a recording, with its snips and any spans."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import InputError
from ..annotations.fields import outside
from ..project import Project
from ..snips import Snips
from ..spans.checks import checked_spans
from .colors import css_colors
from .heatmap import PICTURE, box_heights, learned_band, sound_heatmap
from .style import as_text, label_colors, on_heat, styled

DEFAULT_SECONDS = 10
MOST_LETTERS = 55
MOST_OUTLINES = 200
CHARACTER, LINE = 1 / 110, 0.06  # The room that writing takes, as shares of the picture.


def spectrogram(
    project: Project,
    recording: str,
    start: float = 0,
    end: float | None = None,
    *,
    spans: pd.DataFrame | None = None,
    alphabets: Sequence[str] | None = None,
) -> go.Figure:
    """A stretch of a recording, with any spans boxed and its snips below it.

    Parameters
    ----------
    project : Project
        The project that holds the recording. Until it has learned, there are no snips.
    recording : str
        The recording's name.
    start : float, default 0
        Where the stretch begins, in seconds.
    end : float, optional
        Where it ends, in seconds. By default it lasts ten.
    spans : DataFrame, optional
        Labelled spans to box, each within its `low` and `high` if it has those.
    alphabets : list of str, optional
        The alphabets whose snips to show, such as "texture" or "stave3". By default it is the
        first.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> truth = project.annotations.truth()
    >>> figure = sl.plot.spectrogram(project, "dawn.wav", 5, 20, spans=truth)
    """
    audio = project.audio(recording)
    end = min(start + DEFAULT_SECONDS if end is None else end, audio.duration)
    if not 0 <= start < end:
        raise InputError(f"{recording} lasts {audio.duration:g} s, so {start:g} s is not in it.")
    snips = project.snips(recording, start, end) if project.is_learned else None
    names = [] if snips is None else snips.snipper.alphabets[:1] if alphabets is None else alphabets
    heights = [260] + [26] * len(names)
    figure = make_subplots(
        len(heights), shared_xaxes=True, row_heights=heights, vertical_spacing=0.01
    )
    heatmap, unit = sound_heatmap(audio, start, end, learned_band(project))
    figure.add_trace(heatmap, 1, 1).update_yaxes(title=unit, showgrid=False, row=1)
    for row, name in enumerate(names, 2):
        assert snips is not None
        figure.add_traces(_ribbon(snips, name), rows=row, cols=1)
        axis = {"tickvals": [0], "ticktext": [as_text(name)], "range": [-0.5, 0.5]}
        figure.update_yaxes(row=row, showgrid=False, fixedrange=True, **axis)
    if spans is not None:
        figure.update_layout(
            shapes=_boxes(project, _shown(project, spans, recording, start, end), heatmap, unit)
        )
    figure.update_xaxes(range=[start, end], showgrid=False).update_xaxes(
        title="seconds", row=len(heights)
    )
    return styled(figure, recording, height=sum(heights) + 90, showlegend=False)


def _ribbon(snips: Snips, alphabet: str) -> list[go.Heatmap | go.Scatter]:
    codebook, step = snips.snipper.codebook(alphabet), 1 + len(snips) // (4 * PICTURE[1])
    codes, hop = snips[alphabet][::step], codebook.grid.hop * step
    colors = css_colors(len(codebook))
    ribbon = go.Heatmap(
        z=codes[None],
        x0=float(codebook.grid.seconds(snips.first)) + hop / 2,
        dx=hop,
        zmin=0,
        zmax=len(colors) - 1,
        colorscale=list(zip(np.linspace(0, 1, len(colors)), colors, strict=True)),
        showscale=False,
        text=codebook.letters[codes][None],
        hovertemplate="%{text}<extra></extra>",
    )
    runs = snips.runs(alphabet)
    runs = runs[runs["end"] - runs["start"] >= len(snips) * codebook.grid.hop / MOST_LETTERS]
    letters = go.Scatter(
        x=(runs["start"] + runs["end"]) / 2,
        y=np.zeros(len(runs)),
        text=runs["label"],
        mode="text",
        textfont={"color": "white", "size": 10, "shadow": "0 0 2px black, 0 0 2px black"},
        hoverinfo="skip",
    )
    return [ribbon, letters]


def _shown(
    project: Project, spans: pd.DataFrame, recording: str, start: float, end: float
) -> pd.DataFrame:
    """The spans in view, cut to it. One on another file of the same name is not."""
    spans = checked_spans(spans, "spans", also=["label"])
    spans = spans[(spans["end"] > start) & (spans["start"] < end)]
    spans = spans[(spans["recording"] == recording) | (outside(spans) != "")]
    is_ours = [each is not None and each.name == recording for each in project.recordings_of(spans)]
    spans = spans.loc[is_ours].head(MOST_OUTLINES)
    return spans.assign(start=spans["start"].clip(lower=start), end=spans["end"].clip(upper=end))


def _boxes(
    project: Project, spans: pd.DataFrame, heatmap: go.Heatmap, unit: str
) -> list[dict[str, Any]]:
    boxes, colors = [], label_colors(spans["label"], project)
    spans, written = spans.sort_values("start"), list[tuple[float, float]]()
    for span, index in zip(spans.to_dict("records"), pd.factorize(spans["label"])[0], strict=True):
        # Without a band, each label ends at its own height, so that the names stay apart.
        band = box_heights(span, heatmap, unit)
        low, high = band or (0.01, 0.99 - 0.07 * (index % 4))
        # A name that would run into another is left out, and the colour speaks for it.
        is_clear = all(end < span["start"] or abs(top - high) > LINE for end, top in written)
        if is_clear:
            width = (len(str(span["label"])) + 1) * CHARACTER * heatmap.dx * PICTURE[1]
            written.append((span["start"] + width, high))
        name = {
            "text": as_text(span["label"]) if is_clear else "",
            "textposition": "top left",
            "yanchor": "bottom" if band and high < 1 - LINE else "top",  # Clear of the sound.
            "font": {"color": on_heat()},
        }
        boxes.append(
            {"type": "rect", "x0": span["start"], "x1": span["end"], "y0": low, "y1": high}
            | {"yref": "y domain", "line": {"color": colors[str(span["label"])], "width": 1.5}}
            | {"label": name}
        )
    return boxes
