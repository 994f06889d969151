"""A sound's features over time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ..audio import Source
from ..features import Grid, extract, featurizer
from ..features.featurizers import FeaturizerLike
from .style import as_text, heat, styled

MOST_FEATURE_FRAMES = 20_000
BELOW, ABOVE = "#2b8fd6", "#f07800"


def features(
    sound: Source, features: Sequence[FeaturizerLike] | str, *, preset: str | Grid = "general"
) -> go.Figure:
    """One panel per featurizer, on a shared time axis. Stronger colours are further from usual.

    Parameters
    ----------
    sound : Sound
        The sound to describe, such as `project.sound` gives.
    features : str or list
        The featurizers, by name or as `sl.features.Featurizer`.
    preset : str or Grid, default "general"
        The frames and bands.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.features(project.sound("dawn.wav", 0, 5), ["log_mel", "entropy"])
    """
    chosen = [featurizer(each) for each in ([features] if isinstance(features, str) else features)]
    figure = make_subplots(len(chosen), shared_xaxes=True, vertical_spacing=0.02)
    for row, each in enumerate(chosen, 1):
        table = extract(sound, each, preset=preset)
        table = table.iloc[:: 1 + len(table) // MOST_FEATURE_FRAMES]
        values = table.to_numpy()
        if each.name in ("log_mel", "chroma", "spectrum"):
            colors = {"colorscale": heat(), "zmin": np.percentile(values, 20), "zmax": values.max()}
        else:
            values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
            colors = {"colorscale": [BELOW, heat()[0], ABOVE], "zmin": -3, "zmax": 3}
        heatmap = go.Heatmap(z=values.T, x=table.index, showscale=False, name="", **colors)
        figure.add_trace(heatmap, row, 1)
        figure.update_yaxes(title=as_text(each.name), showticklabels=False, showgrid=False, row=row)
    figure.update_xaxes(showgrid=False).update_xaxes(title="seconds", row=len(chosen))
    return styled(figure, height=60 + 130 * len(chosen))
