"""Where people talk."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from .._base.parallel import Client
from ..algorithms.speech.activity import VOICING, spoken
from ..project import Project, checked_project


def speech(project: Project, *, client: Client | None = None) -> pd.DataFrame:
    """Where people talk.

    This aims to be right as often as it can. To keep speech private, use `sl.privacy`.

    Parameters
    ----------
    project : Project
        It need not have learned.
    client : distributed.Client, optional
        A dask cluster, whose workers share the decoding. What is measured is stored for later
        calls.

    Returns
    -------
    pandas.DataFrame
        Spans labelled "speech", with a `score` from 0.5 to 1 for how clear the voice is.

    Examples
    --------
    >>> sl.find.speech(project)
    """
    checked_project(project)
    names, found = [], [np.empty((0, 3))]
    for recording, rows in project.measured(VOICING, client=client):
        found.append(spoken(rows[:, 1], recording.duration))
        names += [recording.name] * len(found[-1])
    start, end, score = np.concatenate(found).T
    return spans.table(names, start, end, "speech", score)
