"""From what a user offers as a query, a mark or a region to snips."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..annotations import fields
from ..audio import AudioFile, Sound, open_audio
from ..errors import InputError
from ..features import Grid
from ..project import Project
from ..search.regions import union
from ..search.stretches import cut
from ..snips import SILENCE, Snips

Query: TypeAlias = (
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
Marks: TypeAlias = Query | Iterable[Query] | None

MOST_MARKS = 500


def query_snips(project: Project, query: Query) -> Snips:
    """The query written down. Its `recording` is empty unless it is a span of the project."""
    snips = _written(project, query)
    if (snips[0] == SILENCE).all():
        raise InputError("The query is silent, or has no sound in the project's band.")
    return snips


def marked_snips(project: Project, marks: Marks) -> list[Snips]:
    """The snips of each row of a table, of each query in a list, or of one query."""
    if marks is None:
        return []
    if isinstance(marks, pd.DataFrame):
        marks = marks.to_dict("records")
    is_span = isinstance(marks, tuple) and len(marks) > 1 and isinstance(marks[0], str)
    alone = is_span or hasattr(marks, "_asdict") or isinstance(marks, str | Mapping | pd.Series)
    several: list[Any] = [marks] if alone or not isinstance(marks, Iterable) else list(marks)
    if len(several) > MOST_MARKS:
        raise InputError(
            f"A search takes up to {MOST_MARKS} marks of a kind, not {len(several):,}."
        )
    return [_written(project, each) for each in several]


def region_spans(project: Project, within: fields.SpansLike) -> pd.DataFrame:
    """The time that `within` covers, all of which must be in the project's recordings."""
    rows = fields.checked(fields.as_table(within).filter([*fields.FIELDS[:3], "path"]))
    if "path" in rows and (fields.as_text(rows["path"]) != "").any():
        raise InputError("`within` has spans on audio outside the project. Add that audio first.")
    for name in set(rows["recording"]) - {each.name for each in project.catalog.all()}:
        project.catalog.get(name)
    return union(rows)


def cropped(whole: Snips, start: float, end: float) -> Snips:
    """As `Snips.crop`, but a span shorter than a frame still means the frame that it lies in."""
    return cut(whole, *_frames(whole.snipper.grid, len(whole), start, end))


def _frames(grid: Grid, count: int, start: float, end: float) -> tuple[int, int]:
    first, stop = grid.frame_at([start, min(end, float(grid.seconds(count)))]).tolist()
    first = min(first, count - 1)
    return first, max(stop, first + 1)


def _written(project: Project, query: Query) -> Snips:
    snipper = project.snipper
    if isinstance(query, str | os.PathLike):
        path = Path(query).expanduser()
        if not path.is_file():
            raise InputError(f"There is no file {os.fspath(query)!r}. A query is {FORMS}.")
        query = open_audio(path)
    if isinstance(query, Sound | AudioFile):
        if not query.length:
            raise InputError("The query has no samples.")
        return snipper.snip(query)
    recording, start, end, outside = _span(query)
    audio = open_audio(outside) if outside else None
    duration = (audio or project.catalog.get(recording)).duration
    if start >= duration or end < 0:
        raise InputError(f"{start:g} to {end:g} s lies outside {recording} ({duration:g} s).")
    if audio is None:
        return cropped(project.snips(recording), start, end)
    count = snipper.grid.count(audio.length, audio.sample_rate)
    return snipper.join(snipper.blocks(audio, *_frames(snipper.grid, count, start, end)))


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
