"""The recurring sounds of a project."""

from __future__ import annotations

import pandas as pd

from .._base.parallel import Client
from .._base.progress import counted, say
from ..algorithms.units import UNKNOWN
from ..project import Project
from ..project.units import MIN_COUNT, project_units


def units(
    project: Project, *, min_count: int = MIN_COUNT, client: Client | None = None
) -> pd.DataFrame:
    """Sounds that recur at least `min_count` times, grouped into types. Needs no labels.

    The sounds are those of `events`. A remark says how many of them were left without a type.

    Parameters
    ----------
    project : Project
        One that has learned. The first call reads all its audio, and the result is stored.
    min_count : int, default 5
        The fewest sounds that a type may have, from 2.
    client : distributed.Client, optional
        A dask cluster, whose workers share the reading of the audio.

    Returns
    -------
    pandas.DataFrame
        A span for each sound, with its band in `low` and `high`, in hertz. `label` is its type,
        from "U1" for the commonest, and `score` says from 0 to 1 how typical of it the sound is.
        Adding audio or learning again numbers the types anew. `attrs["untyped"]` counts the events
        that are left out.

    Examples
    --------
    >>> sl.spans.summary(sl.find.units(project))
    """
    vocabulary, transcript = project_units(project, min_count, client)
    table = transcript.table(vocabulary)
    typed = table[table["label"] != UNKNOWN].reset_index(drop=True)
    typed.attrs["untyped"] = untyped = len(table) - len(typed)
    if untyped:
        say(
            f"Left {untyped:,} of {counted(len(table), 'event')} without a type, as too rare, "
            "brief or faint. `sl.find.events` gives them all."
        )
    return typed
