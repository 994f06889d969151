"""Figures of a whole project: what it sounds like over time, and when spans occur."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.errors import InputError
from .._base.progress import spoken_frequency
from ..project import Project
from ..snips.network import communities
from .style import HEAT, as_text, category_color, styled

COLUMNS = 600
FRAMES_PER_COLUMN = 4096
MOST_LABELS = 30
TICKS = 8


@dataclass(frozen=True)
class Axis:
    """The recordings end to end, by clock time where all have one, with the gaps left out."""

    recordings: pd.DataFrame
    """Indexed by name, with each one's `offset` in seconds."""

    @classmethod
    def of(cls, project: Project) -> Axis:
        table = project.recordings.set_index("recording")
        if table["started_at"].notna().all():
            table = table.sort_values("started_at", kind="stable")
        return cls(table.assign(offset=table["duration"].cumsum() - table["duration"]))

    @property
    def seconds(self) -> float:
        return float(self.recordings["duration"].sum())

    @property
    def edges(self) -> np.ndarray:
        return np.linspace(0, self.seconds, COLUMNS + 1)

    @property
    def middles(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def labels(self) -> list[str]:
        """Where each column lies, in words."""
        rows, inside = self._locate(self.middles)
        return [f"{as_text(name)}, {at:.1f} s" for name, at in zip(rows.index, inside, strict=True)]

    def layout(self) -> dict[str, object]:
        places = np.linspace(0, self.seconds, TICKS + 1)[:-1]
        rows, inside = self._locate(places + 1e-6)
        if self.recordings["started_at"].notna().all():
            clock = rows["started_at"] + pd.to_timedelta(inside, "s")
            form = "%H:%M" if clock.max() - clock.min() > pd.Timedelta(minutes=20) else "%H:%M:%S"
            text = clock.dt.strftime(form + ("<br>%d %b" if clock.dt.date.nunique() > 1 else ""))
            ticks = {"tickvals": places, "ticktext": text, "title": "clock time, without the gaps"}
        else:
            ticks = {"title": "seconds, with the recordings end to end"}
        return {"range": [0, self.seconds], "showgrid": False, **ticks}

    def _locate(self, places: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        rows = self.recordings.iloc[np.searchsorted(self.recordings["offset"], places, "right") - 1]
        return rows, places - rows["offset"].to_numpy()


def overview(project: Project, alphabet: str | None = None) -> go.Figure:
    """All the audio at a glance, from its snips alone: the spectrum, and each community's share."""
    axis, book = Axis.of(project), project.codebook(alphabet)
    counts, power = np.zeros((COLUMNS, len(book))), np.zeros((COLUMNS, len(book)))
    edges, offsets = axis.edges, axis.recordings["offset"].to_dict()
    for snips in project.corpus():
        bounds = (
            np.rint((edges - offsets[snips.recording]) / book.grid.hop)
            .clip(0, len(snips))
            .astype(int)
        )
        for column in np.flatnonzero(np.diff(bounds)):
            first, stop = bounds[column : column + 2]
            rows = slice(first, stop, 1 + (stop - first) // FRAMES_PER_COLUMN)
            codes, levels = snips[alphabet][rows], snips.levels[rows].astype(float)
            counts[column] += np.bincount(codes, minlength=len(book))
            power[column] += np.bincount(codes, 10 ** (levels / 10), len(book))
    shapes = 10 ** (book.spectrum.astype(float) / 10)
    frames = np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)[:, None]
    levels = 10 * np.log10(power @ (shapes / shapes.sum(axis=1, keepdims=True)) / frames)
    figure = make_subplots(2, shared_xaxes=True, row_heights=[3, 2], vertical_spacing=0.03)
    low, high = np.nanpercentile(levels, [5, 99.8])
    heatmap = go.Heatmap(
        z=levels.T.astype(np.float32),
        x=axis.middles,
        zmin=max(low, high - 70),
        zmax=high,
        colorscale=HEAT,
        showscale=False,
        hoverinfo="skip",
    )
    figure.add_trace(heatmap, 1, 1)
    groups = communities(book)
    for group in np.unique(groups):
        share = np.nan_to_num(counts[:, groups == group].sum(axis=1) / frames[:, 0]).astype(
            np.float32
        )
        look = {"mode": "none", "fillcolor": category_color(group), "stackgroup": "all"}
        figure.add_trace(go.Scatter(x=axis.middles, y=share, hoverinfo="skip", **look), 2, 1)
    where = go.Scatter(
        x=axis.middles, y=np.ones(COLUMNS), text=axis.labels(), hoverinfo="text", mode="none"
    )
    figure.add_trace(where, 2, 1)
    bands = book.grid.frequencies
    ticks = np.linspace(0, len(bands) - 1, 5).round().astype(int)
    figure.update_yaxes(tickvals=ticks, ticktext=list(map(spoken_frequency, bands[ticks])), row=1)
    figure.update_yaxes(title="communities", range=[0, 1], showticklabels=False, row=2)
    figure.update_yaxes(showgrid=False).update_xaxes(showgrid=False).update_xaxes(
        row=2, **axis.layout()
    )
    return styled(figure, height=400, showlegend=False, hovermode="x")


def occurrences(project: Project, spans: pd.DataFrame) -> go.Figure:
    """When each of the 30 commonest labels in `spans` occurs, across all the recordings."""
    axis = Axis.of(project)
    places = spans["recording"].map(axis.recordings["offset"])
    if places.isna().any():
        raise InputError(f"{spans['recording'][places.isna()].iloc[0]} is not in this project.")
    sizes = spans["label"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    figure, labels = go.Figure(), sizes.index[:MOST_LABELS]
    where = np.array(axis.labels())
    for row, label in enumerate(labels):
        starts, ends = (
            np.sort((places + spans[edge])[spans["label"] == label]) for edge in ("start", "end")
        )
        counts = np.searchsorted(starts, axis.edges[1:]) - np.searchsorted(ends, axis.edges[:-1])
        marker = {
            "symbol": "line-ns",
            "size": 13,
            "line": {"color": category_color(row), "width": 2},
        }
        marker["opacity"] = 0.4 + 0.6 * counts[counts > 0] / max(counts.max(), 1)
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
    return styled(
        figure, height=90 + 20 * len(labels), xaxis=axis.layout(), yaxis=rows, showlegend=False
    )
