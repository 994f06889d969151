"""The recurring sounds of a project."""

from __future__ import annotations

import pandas as pd

from ..algorithms.units import UNKNOWN
from ..project import Project
from ..project.units import MIN_COUNT, project_units


def units(project: Project, *, min_count: int = MIN_COUNT) -> pd.DataFrame:
    """Sounds that recur at least `min_count` times, grouped into types. Needs no labels.

    There is a span for each sound, with its band in `low` and `high`. `label` is its type, from
    "U1" for the commonest, and `score` says from 0 to 1 how typical of it the sound is.

    >>> spans.summary(units(project))
    """
    vocabulary, transcript = project_units(project, min_count)
    table = transcript.table(vocabulary)
    return table[table["label"] != UNKNOWN].reset_index(drop=True)
