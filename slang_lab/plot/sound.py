"""Figures of a stretch of sound: its spectrogram with its snips, and its features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import InputError
from ..audio import Source
from ..features import Grid, extract, featurizer
from ..features.featurizers import FeaturizerLike
from ..project import Project
from ..snips import Snips
from .colors import css_colors
from .spectra import thumbnail
from .style import HEAT, as_text, category_color, frequency_unit, styled

DEFAULT_SECONDS = 10
PICTURE = (200, 1000)
MOST_LETTERS = 70
MOST_OUTLINES = 200
MOST_FEATURE_FRAMES = 20_000


def spectrogram(
    project: Project,
    recording: str,
    start: float = 0,
    end: float | None = None,
    *,
    spans: pd.DataFrame | None = None,
    alphabets: Sequence[str] | None = None,
) -> go.Figure:
    """`start` to `end` seconds (ten by default), with any `spans` outlined.

    Once the project has learned, the snips run below it: the first alphabet, or `alphabets`.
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
    band = snips is not None and (snips.snipper.grid.low, snips.snipper.grid.high)
    heatmap, unit = sound_heatmap(audio, start, end, band or None)
    figure.add_trace(heatmap, 1, 1).update_yaxes(title=unit, showgrid=False, row=1)
    for row, name in enumerate(names, 2):
        assert snips is not None
        figure.add_traces(_ribbon(snips, name), rows=row, cols=1)
        axis = {"tickvals": [0], "ticktext": [as_text(name)], "range": [-0.5, 0.5]}
        figure.update_yaxes(row=row, showgrid=False, fixedrange=True, **axis)
    if spans is not None:
        _outline(figure, spans[spans["recording"] == recording], start, end)
    figure.update_xaxes(range=[start, end], showgrid=False).update_xaxes(
        title="seconds", row=len(heights)
    )
    return styled(figure, recording, height=sum(heights) + 90, showlegend=False)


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
        colorscale=HEAT,
        zsmooth="fast",
        showscale=False,
        hovertemplate=f"%{{x:.3f}} s, %{{y:.3g}} {unit}<extra></extra>",
    )
    return heatmap, unit


def features(
    sound: Source, features: Sequence[FeaturizerLike] | str, *, preset: str | Grid = "general"
) -> go.Figure:
    """One panel per featurizer, on a shared time axis. Stronger colours are further from usual."""
    chosen = [featurizer(each) for each in ([features] if isinstance(features, str) else features)]
    figure = make_subplots(len(chosen), shared_xaxes=True, vertical_spacing=0.02)
    for row, each in enumerate(chosen, 1):
        table = extract(sound, each, preset=preset)
        table = table.iloc[:: 1 + len(table) // MOST_FEATURE_FRAMES]
        values = table.to_numpy()
        if each.name in ("log_mel", "chroma", "spectrum"):
            colors = {"colorscale": HEAT, "zmin": np.percentile(values, 20), "zmax": values.max()}
        else:
            values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
            colors = {"colorscale": "RdBu_r", "zmin": -3, "zmax": 3}
        heatmap = go.Heatmap(z=values.T, x=table.index, showscale=False, name="", **colors)
        figure.add_trace(heatmap, row, 1)
        figure.update_yaxes(title=as_text(each.name), showticklabels=False, showgrid=False, row=row)
    figure.update_xaxes(showgrid=False).update_xaxes(title="seconds", row=len(chosen))
    return styled(figure, height=60 + 130 * len(chosen))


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


def _outline(figure: go.Figure, spans: pd.DataFrame, start: float, end: float) -> None:
    shown = spans[(spans["end"] > start) & (spans["start"] < end)].head(MOST_OUTLINES)
    shapes = [
        {
            "type": "rect",
            "x0": max(span.start, start),
            "x1": min(span.end, end),
            "y0": 0.01,
            "y1": 0.99 - 0.07 * (index % 4),
            "yref": "y domain",
            "line": {"color": category_color(index + 1), "width": 1.5},
            "label": {
                "text": as_text(span.label),
                "textposition": "top left",
                "font": {"color": "white"},
            },
        }
        for span, index in zip(shown.itertuples(), pd.factorize(shown["label"])[0], strict=True)
    ]
    figure.update_layout(shapes=shapes)
