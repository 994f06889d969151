"""Sounds that recur exactly: ringtones, alarms, jingles and recorded announcements."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.parallel import Client
from .._base.progress import spoken_duration
from ..algorithms.repeats.archive import Archive, check_size, clip_landmarks, indexed
from ..algorithms.repeats.landmarks import FINGERPRINT
from ..algorithms.repeats.matching import Landmarks
from ..audio import Sound
from ..project import Project, Recording, checked_project
from ._common.queries import Query, Span, query_span

INDEX = "repeats-index-1"
"""The stored index is found by this name, so it must change whenever the index would."""
LONGEST_CLIP = 600
"""Seconds. A query from outside the project is held in memory."""


def repeats(
    project: Project, query: Query | None = None, *, client: Client | None = None
) -> pd.DataFrame:
    """Every occurrence of each sound that recurs exactly, or of the sound in `query`.

    This is for ringtones, alarms and jingles. For sounds that differ a little each time, use
    `units` or `similar`.

    Parameters
    ----------
    project : Project
        It need not have learned, and may hold up to 4,000 hours.
    query : path, Sound, span or tuple, optional
        A file, a `Sound`, one row of spans, or (recording, start, end) in seconds. One from outside
        the project lasts up to 10 minutes.
    client : distributed.Client, optional
        A dask cluster, whose workers share the decoding. What is measured is stored for later
        calls.

    Returns
    -------
    pandas.DataFrame
        A span for each occurrence, from its first onset to its last. Those of one sound share a
        `label`: "repeat 1" for the most frequent, or "repeat" with a query. `score` is the share of
        the sound's landmarks that the occurrence has.

    Examples
    --------
    >>> sl.find.repeats(project)
    >>> sl.find.repeats(project, "ringtone.mp3")
    """
    checked_project(project)
    check_size(project.durations.tolist())
    span = None if query is None else query_span(project, query)
    clip = None if span is None else _clip(span)
    archive = Archive(project.built_from(FINGERPRINT, INDEX, _indexed, client=client))
    if span is None:
        return archive.repeats()
    if clip is None:
        return archive.like_span(span.recording, span.start, span.end)
    return archive.like(clip)


def _indexed(measured: Iterable[tuple[Recording, np.ndarray]]) -> dict[str, np.ndarray]:
    return indexed((each.name, each.duration, rows) for each, rows in measured)


def _clip(span: Span) -> Landmarks | None:
    """A query from outside the project. A bad one is refused before the project is read."""
    if (audio := span.outside) is None:
        return None
    start, end = max(span.start, 0), min(span.end, audio.duration)
    if end - start > LONGEST_CLIP:
        raise InputError(
            f"A query from outside the project lasts up to {spoken_duration(LONGEST_CLIP)}, not "
            f"{spoken_duration(end - start)}. Give a span of it, or add it to the project."
        )
    rate = audio.sample_rate
    return clip_landmarks(Sound(audio.read(round(start * rate), round(end * rate)), rate))
