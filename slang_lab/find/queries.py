"""From what a user offers as a query to its snips."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..audio import AudioFile, Sound, open_audio
from ..errors import InputError
from ..project import Project
from ..snips import Snips

Query = (
    str
    | os.PathLike[str]
    | Sound
    | AudioFile
    | pd.Series
    | pd.DataFrame
    | Mapping[str, Any]
    | tuple
)
FORMS = "a file, a Sound, a row of spans or (recording, start, end)"


def query_snips(project: Project, query: Query) -> Snips:
    """The query written down. Its `recording` is empty unless it is a span of the project."""
    if isinstance(query, str | os.PathLike):
        path = Path(query).expanduser()
        if not path.is_file():
            raise InputError(f"There is no file {os.fspath(query)!r}. A query is {FORMS}.")
        query = open_audio(path)
    if isinstance(query, Sound | AudioFile):
        return project.snipper.snip(query)
    recording, start, end, path = _span(query)
    if path:
        return project.snipper.snip(open_audio(path).sound(start, end))
    whole, grid = project.snips(recording), project.snipper.grid
    duration = project.catalog.get(recording).duration
    if start >= duration or end < 0:
        raise InputError(f"{start:g} to {end:g} s lies outside {recording} ({duration:g} s).")
    # A span shorter than a frame still means the frame that it lies in.
    middle = float(np.clip((start + end) / 2, *grid.seconds([0.5, len(whole) - 0.5])))
    part = whole.crop(start, end)
    return part if len(part) else whole.crop(middle - grid.hop * 0.501, middle + grid.hop * 0.501)


def _span(query: Any) -> tuple[str, float, float, Path | None]:
    if isinstance(query, pd.DataFrame):
        if len(query) != 1:
            raise InputError(f"A query is one span, not {len(query)}. Pick one, as in `.iloc[0]`.")
        query = query.iloc[0]
    if hasattr(query, "_asdict"):
        query = query._asdict()
    path = None
    try:
        if isinstance(query, pd.Series | Mapping):
            path = query.get("path")
            query = query["recording"], query["start"], query["end"]
        recording, start, end = query
        start, end = float(start), float(end)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"A query is {FORMS}, not this {type(query).__name__}.") from None
    if not (math.isfinite(start) and math.isfinite(end) and start <= end):
        raise InputError(f"{start:g} to {end:g} s is not a stretch of time.")
    return str(recording), start, end, Path(path) if path and not pd.isna(path) else None
