"""Where music plays."""

from __future__ import annotations

import pandas as pd

from .. import spans
from .._base.parallel import Client
from ..algorithms.music.activity import passages
from ..algorithms.music.cues import CUES
from ..project import Project, checked_project


def music(project: Project, *, client: Client | None = None) -> pd.DataFrame:
    """Passages of 4 s or more with sustained notes, a beat, or both.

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
        Spans labelled "music". `notes` says how well partials hold their pitch, and `beat` how well
        onsets recur, each from 0 to 1. `score` is `notes` plus what `beat` has above chance.

    Examples
    --------
    >>> sl.find.music(project).query("beat > 0.2")
    """
    checked_project(project)
    columns = ["recording", "start", "end", "score", "notes", "beat"]
    rows = [
        (recording.name, start, min(end, recording.duration), *cues)
        for recording, measured in project.measured(CUES, client=client)
        for start, end, *cues in passages(measured)
    ]
    found = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[1:], float))
    return spans.table(label="music", **found)
