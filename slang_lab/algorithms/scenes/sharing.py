"""Which recordings share a background, as clips that were cut from one take do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ...snips import Snips
from .background import background

LONGEST_SECONDS = 60
"""Of a longer recording, the beginning serves."""
FURTHEST = 0.8
"""About decibels, as a root mean square. Unrelated backgrounds are seldom within 1."""
NEIGHBOURS = 10
MOST_SILENCE = 0.1
"""The share of silent frames past which a recording, such as a padded clip, has no background."""


def shared_backgrounds(corpus: Sequence[Snips]) -> pd.Series:
    """A group's number for each recording that has a background. A chain of alike ones is one."""
    from sklearn.neighbors import kneighbors_graph

    parts = (it.part(0, round(LONGEST_SECONDS / it.snipper.grid.hop)) for it in corpus)
    heard = [it for it in parts if len(it) and np.mean(it.codes[:, 0] == 0) <= MOST_SILENCE]
    names = [it.recording for it in heard]
    if len(heard) < 2:
        return pd.Series(0, names, int)
    sound, edges = background([[it] for it in heard])
    rows = np.array([each.mean() for each in sound.split(edges)])
    links = kneighbors_graph(rows, min(NEIGHBOURS, len(rows) - 1), mode="distance")
    links.data = (links.data <= FURTHEST * np.sqrt(rows.shape[1])).astype(float)
    links.eliminate_zeros()
    return pd.Series(connected_components(links, directed=False)[1], names)
