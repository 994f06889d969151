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

    `notes` and `beat` say how strong each cue is, from 0 to 1, and `score` combines them.

    >>> music(project).query("beat > 0.2")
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
