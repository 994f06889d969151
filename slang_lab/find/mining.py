"""Frequent patterns in a project."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from ..patterns import PATTERN_MASS, mine
from ..project import Project


def patterns(
    project: Project,
    *,
    top: int = 20,
    min_count: int = 5,
    alphabet: str | None = None,
    mass: float = PATTERN_MASS,
) -> pd.DataFrame:
    """Sequences of snips that recur far more often than chance, the most surprising first.

    There is a span for each occurrence. `label` is "P1", "P2" and so on, `pattern` spells the
    snips, and `score` is the pattern's surprise in nats. `mass` sets the halos to match through.

    >>> spans.summary(patterns(project))
    """
    corpus = project.corpus()
    codebook = (corpus[0].snipper if corpus else project.snipper).codebook(alphabet)
    names, seconds = np.array([each.recording for each in corpus]), codebook.grid.seconds
    sequences = [each[alphabet] for each in corpus]
    tables = [
        spans.table(
            names[each.sequence],
            seconds(each.first),
            seconds(each.stop),
            f"P{rank}",
            each.score,
            pattern=" ".join(codebook.letters[list(each.snips)]),
        )
        for rank, each in enumerate(
            mine(sequences, codebook.halos(mass), top=top, min_count=min_count), 1
        )
    ]
    return pd.concat(tables, ignore_index=True) if tables else spans.table(pattern="")
