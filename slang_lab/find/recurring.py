"""Sounds that recur exactly: ringtones, alarms, jingles and recorded announcements."""

from __future__ import annotations

import pandas as pd

from ..parallel import Client
from ..project import Project
from ..repeats.archive import Archive, check_size
from ..repeats.landmarks import FINGERPRINT
from .queries import Query, _span, checked_project


def repeats(
    project: Project, query: Query | None = None, *, client: Client | None = None
) -> pd.DataFrame:
    """Every occurrence of each sound that recurs exactly, or of the sound in `query`.

    Occurrences of one sound share a label, and "repeat 1" is the most frequent. `score` is the
    share of the sound's landmarks that an occurrence has.

    >>> repeats(project)
    >>> repeats(project, "ringtone.mp3")
    """
    checked_project(project)
    check_size([each.duration for each in project.catalog.all()])
    span = None if query is None else _span(project, query)
    measured = project.measured(FINGERPRINT, client=client)
    archive = Archive((each.name, each.duration, rows) for each, rows in measured)
    if span is None:
        return archive.repeats()
    if span.outside is None:
        return archive.like_span(span.recording, span.start, span.end)
    return archive.like_clip(span.outside.sound(span.start, span.end))
