"""Names are kept on stretches of time, so they find their places again whatever is relearned."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...spans.algebra import shared, times

ORIGIN = "place"
"""Of the annotations that hold names. Models do not learn from it."""
UNNAMED = r"place \d+"


def covering(outer: pd.DataFrame, inner: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the pairs in which the `outer` span holds over half of the `inner`."""
    holders, held, common = shared(outer, inner)
    most = np.diff(common)[:, 0] > np.diff(times(inner))[held, 0] / 2
    return holders[most], held[most]


def named(scenes: pd.DataFrame, names: pd.DataFrame) -> pd.Series:
    """Each scene's label: the latest name given to most of it, or else the name that its place's
    other visits have for longest, or else the one that it has."""
    names = names.sort_values("id")
    given, visits = covering(names, scenes)
    latest = pd.Series(given).groupby(scenes.index[visits]).max()
    own = pd.Series(names["label"].to_numpy()[latest], latest.index, object).reindex(scenes.index)
    seconds = (scenes["end"] - scenes["start"]).groupby([scenes["label"], own]).sum()
    usual = dict(seconds.sort_values(kind="stable").index.tolist())
    labels = scenes["label"].map(lambda place: usual.get(place, place))
    return labels.mask(own.notna(), own).astype(str)
