"""Every sound of a project that stands out."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from .._base.parallel import Client
from ..algorithms.events import find_events
from ..audio import AudioFile
from ..project import Project
from ..project.scans import stored_scan
from ..project.version import Arrays

NAME = "events-2"
"""Change this when the method changes, so that stored events are found again."""


def events(project: Project, *, client: Client | None = None) -> pd.DataFrame:
    """Every sound that stands out from its background, whether or not it recurs. Needs no labels.

    The time scale follows the project's preset, from the calls of bats to heartbeats. Sounds at
    once in different bands are separate events, and harmonics and echoes are not.

    Parameters
    ----------
    project : Project
        One that has learned. The first call reads all its audio, and the result is stored.
    client : distributed.Client, optional
        A dask cluster, whose workers share the reading of the audio.

    Returns
    -------
    pandas.DataFrame
        A span for each sound, labelled "event", in order of time. `score` is its peak's level
        above the background, in decibels. `low` and `high`, in hertz, give the band that lies
        within 20 dB of its strongest part.

    Examples
    --------
    >>> found = sl.find.events(project)
    >>> found[found.score > 20]
    """

    def found(sources: dict[str, AudioFile]) -> Arrays:
        rows = find_events(list(sources.values()), project.snipper.grid, client)
        return {"names": np.array(list(sources), str), "rows": rows}

    arrays = stored_scan(project, NAME, None, found)
    source, start, end, low, high, rise = arrays["rows"].T
    names = arrays["names"].astype(object)[source.astype(int)]
    return spans.table(names, start, end, "event", rise, low=low, high=high)
