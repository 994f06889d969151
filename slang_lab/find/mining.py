"""Frequent patterns in a project."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from ..patterns import PATTERN_MASS, mine
from ..project import Project

# Wide halos carry long patterns in clean sound, and narrow ones tell sounds apart in noise.
MASSES = (PATTERN_MASS, 0.8)


def patterns(
    project: Project,
    *,
    top: int = 20,
    min_count: int = 5,
    alphabet: str | None = None,
    mass: float | None = None,
) -> pd.DataFrame:
    """Sequences of snips that recur far more often than chance, the most surprising first.

    There is a span for each occurrence. `label` is "P1", "P2" and so on, `pattern` spells the
    snips, and `score` is the pattern's surprise in nats. `mass` is the size of the halos that it
    is matched through; by default both 0.99 and 0.8 are tried.

    >>> spans.summary(patterns(project))
    """
    corpus = project.corpus()
    codebook = (corpus[0].snipper if corpus else project.snipper).codebook(alphabet)
    names, seconds = np.array([each.recording for each in corpus]), codebook.grid.seconds
    sequences = [each[alphabet] for each in corpus]
    masses = MASSES if mass is None else (mass,)
    mined = mine(sequences, [codebook.halos(each) for each in masses], top=top, min_count=min_count)
    tables = [
        spans.table(
            names[each.sequence],
            seconds(each.first),
            seconds(each.stop),
            f"P{rank}",
            each.score,
            pattern=" ".join(codebook.letters[list(each.snips)]),
            alphabet=codebook.name,
            mass=masses[each.tolerance],
        )
        for rank, each in enumerate(mined, 1)
    ]
    empty = spans.table(pattern="", alphabet="", mass=np.nan)
    return pd.concat(tables, ignore_index=True) if tables else empty
