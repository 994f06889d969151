"""Names are kept on stretches of time, so they find their places again whatever is relearned."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...spans.algebra import shared, times

ORIGIN = "place"
"""Of the annotations that hold names. Models do not learn from it."""
AMONG = "named_among"
"""The property of a name that holds the id of the newest recording at the time it was given."""
UNNAMED = r"place \d+"


def covering(outer: pd.DataFrame, inner: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the pairs in which the `outer` span holds over half of the `inner`."""
    holders, held, common = shared(outer, inner)
    most = np.diff(common)[:, 0] > np.diff(times(inner))[held, 0] / 2
    return holders[most], held[most]


def named(scenes: pd.DataFrame, names: pd.DataFrame, arrivals: pd.Series) -> pd.DataFrame:
    """Scenes with the `label` that each goes by, and whether that is `inferred`.

    A scene has the latest name that was given to most of it. Places are found anew with every
    recording, so a name never spreads to a scene that was there when it was given. One that came
    later, by the ids in `arrivals`, takes the name that most of its place's time has.
    """
    names = names.sort_values("id")
    given, visits = covering(names, scenes)
    latest = pd.Series(given).groupby(scenes.index[visits]).max()
    own = pd.Series(names["label"].to_numpy()[latest], latest.index, object).reindex(scenes.index)
    newest = pd.to_numeric(names.reindex(columns=[AMONG])[AMONG], errors="coerce").fillna(0)
    seconds, places = scenes["end"] - scenes["start"], scenes["label"]
    inferred = pd.Series(None, scenes.index, object)
    for name, among in newest.groupby(names["label"]).max().items():
        is_open = own.isna() & (scenes["recording"].map(arrivals) > among)
        votes = seconds.where(own == name, -seconds).mask(is_open, 0)
        inferred[is_open & (votes.groupby(places).transform("sum") > 0)] = name
    labels = own.where(own.notna(), inferred.where(inferred.notna(), places))
    return scenes.assign(label=labels.astype(str), inferred=inferred.notna())
