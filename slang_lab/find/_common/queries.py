"""From what a user offers as a query or a mark to snips."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ..._base.errors import AudioError, InputError, SlangWarning
from ...algorithms.search import transplant
from ...algorithms.search.space import Space
from ...algorithms.templates.examples import Example
from ...audio import AudioFile, Sound
from ...audio.locations import place
from ...features.background import MEMORY
from ...project import Project, SpanSource, audio_of, checked_project
from ...snips import SILENCE, Snipper, Snips
from ...spans.frames import to_frames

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


class Span(NamedTuple):
    """A stretch of one of the project's recordings, or of the `outside` audio."""

    recording: str
    start: float = 0.0
    end: float = math.inf
    low: float = 0.0
    high: float = math.inf
    outside: AudioFile | Sound | None = None


def query_snips(project: Project, query: Query) -> Snips:
    """The query written down. Its `recording` is empty unless it is a span of the project."""
    checked_project(project)
    snips = _written(project, _in_band(project, query))
    if (snips[0] == SILENCE).all():
        raise InputError("The query is silent, or has no sound in the project's band.")
    return snips


def query_settings(
    project: Project, query: Query, corpus: Sequence[Snips], width: int, space: Space
) -> list[transplant.Setting]:
    """The query's sound on the backgrounds of `corpus`, if it stands out from its own."""
    span, snipper = _in_band(project, query), corpus[0].snipper.plain
    try:
        audio = span.outside or project.audio(span.recording)
        end = min(span.end, audio.duration)
        sound = transplant.lifted(audio, span.start, end, (span.low, span.high), snipper)
        if sound is None:
            return []
        backgrounds = [
            project.sound(
                each.recording, *snipper.grid.seconds([each.first, each.first + len(each)])
            )
            for each in transplant.quiet_places(corpus, width, space)
        ]
    except AudioError as error:
        message = f"The query's background counts as part of it, for lack of audio ({error})."
        warnings.warn(message, SlangWarning, stacklevel=3)
        return []
    return transplant.settings(sound, [each for each in backgrounds if each.length], snipper)


def marked_snips(project: Project, queries: Iterable[Query]) -> list[Snips]:
    return [_written(project, _in_band(project, each)) for each in queries]


def embedded_snips(project: Project, snipper: Snipper, queries: Iterable[Query]) -> list[Snips]:
    """As `marked_snips`, with their windows. The model runs on any that lie outside the project."""
    return [_written(project, _in_band(project, each), snipper) for each in queries]


def listed(marks: Marks) -> list[Query]:
    """Each row of a table, each query in a list, or one query."""
    if marks is None:
        return []
    if isinstance(marks, pd.DataFrame):
        marks = marks.to_dict("records")
    is_span = isinstance(marks, tuple) and len(marks) > 1 and isinstance(marks[1], Real)
    alone = is_span or hasattr(marks, "_asdict") or isinstance(marks, str | Mapping | pd.Series)
    several: list[Any] = [marks] if alone or not isinstance(marks, Iterable) else list(marks)
    if len(several) > MOST_MARKS:
        raise InputError(
            f"A search takes up to {MOST_MARKS} marks of a kind, not {len(several):,}."
        )
    return several


def query_example(project: Project, query: Query) -> Example:
    """The query's frames, with the sound around them. The project must have staves."""
    span, snipper = _in_band(project, query), project.version.snipper
    audio = span.outside
    if audio is None:
        snips = project.snips(span.recording)
        first, stop = to_frames(snipper.grid, [span.start, span.end], len(snips)).tolist()
    else:
        count = snipper.grid.count(audio.length, audio.sample_rate)
        first, stop = to_frames(snipper.grid, [span.start, span.end], count).tolist()
        snips = snipper.join(snipper.blocks(audio, max(first - MEMORY, 0), stop + MEMORY))
    return Example.boxed(snips, first, stop, span.low, span.high)


def cropped(whole: Snips, start: float, end: float) -> Snips:
    """As `Snips.crop`, but a span shorter than a frame still means the frame that it lies in."""
    return whole.part(*to_frames(whole.snipper.grid, [start, end], len(whole)))


def _written(project: Project, span: Span, snipper: Snipper | None = None) -> Snips:
    snipper, audio = snipper or project.version.snipper, span.outside
    if audio is None:
        return cropped(project.snips(span.recording), span.start, span.end)
    count = snipper.grid.count(audio.length, audio.sample_rate)
    first, stop = to_frames(snipper.grid, [span.start, span.end], count).tolist()
    return snipper.join(snipper.blocks(audio, first, stop))


def _in_band(project: Project, query: Any) -> Span:
    span, grid = query_span(project, query), project.snipper.grid
    if span.low > min(span.high, grid.high) or span.high < grid.low:
        raise InputError(f"{span.low:g} to {span.high:g} Hz is no part of the band ({grid}).")
    return span


def query_span(project: Project, query: Any) -> Span:
    """Where a query's sound is. The project need not have learned."""
    if isinstance(query, Sound | AudioFile):
        if not query.length:
            raise InputError("The query has no samples.")
        return Span("", outside=query)
    source, (start, end, low, high) = _parts(query)
    name = source.recording
    span = Span(name, start, end, low, high)
    if not span.start <= span.end or math.isinf(span.start):
        raise InputError(f"{span.start:g} to {span.end:g} s is not a stretch of time.")
    span = _located(project, span, source)
    duration = (span.outside or project.recording(span.recording)).duration
    if span.start >= duration or span.end < 0:
        raise InputError(f"{span.start:g} to {span.end:g} s lies outside {name} ({duration:g} s).")
    return span


def _parts(query: Any) -> tuple[SpanSource, list[float]]:
    """Which sound a query is on, and its start, end, low and high."""
    if isinstance(query, pd.DataFrame):
        if len(query) != 1:
            raise InputError(f"A query is one span, not {len(query)}. Pick one, as in `.iloc[0]`.")
        query = query.iloc[0]
    if hasattr(query, "_asdict"):
        query = query._asdict()
    row = query
    try:
        if isinstance(query, str | os.PathLike):
            row = {"recording": query, "start": 0, "end": None}
            file = Path(query).expanduser()
            row["path"] = file.resolve() if file.is_file() else None
        elif not isinstance(query, pd.Series | Mapping):
            row = dict(zip(("recording", "start", "end"), query, strict=True))
        start, end = float(row["start"]), math.inf if row["end"] is None else float(row["end"])
        low, high = (
            default if pd.isna(row.get(name)) else float(row[name])
            for name, default in (("low", 0.0), ("high", math.inf))
        )
        name = str(row["recording"])
    except (KeyError, TypeError, ValueError):
        raise InputError(f"A query is {FORMS}, not this {type(query).__name__}.") from None
    return SpanSource.of(row)._replace(recording=name), [start, end, low, high]


def _located(project: Project, span: Span, source: SpanSource) -> Span:
    """Without a `path`, the name is a recording's or else a file's. A recording's own file counts
    as that recording, unless the span is on another channel of it."""
    if not source.path:
        try:
            project.recording(span.recording)
        except InputError as error:
            if isinstance(file := place(span.recording), Path) and not file.is_file():
                raise InputError(f"{error} There is no file {span.recording!r} either.") from None
            source = source._replace(path=str(file.resolve()))
    (own,) = project.recordings_of(pd.DataFrame([source]))
    if own and (source.channel in (None, own.channel) or own.layout.channels == 1):
        return span._replace(recording=own.name)
    return span._replace(outside=audio_of(source, project))
