"""From a span to its audio. Its `path` and `channel` say which sound it is, more than its name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, overload

import numpy as np
import pandas as pd

from .._base.errors import AudioError, InputError
from ..audio import AudioFile, Sound, identity, open_audio
from ..audio.identity import FileState
from ..audio.locations import place
from ..audio.sound import channel_problem
from .recording import Recording

ANOTHER_SOUND = "it is no longer the sound that these spans were found on"


class Recordings(Protocol):
    """A project, or its catalog."""

    def audio(self, recording: str) -> AudioFile: ...
    def recordings_of(self, spans: pd.DataFrame) -> list[Recording | None]: ...


class SpanSource(NamedTuple):
    """Which sound a span is on. `path` and `fingerprint` are empty on a project's recording."""

    recording: str
    path: str
    channel: int | None
    fingerprint: str

    @classmethod
    def of(cls, span: Any) -> SpanSource:
        """From a mapping, a row of a table, or a named tuple."""
        row = span._asdict() if hasattr(span, "_asdict") else span
        if not isinstance(row, Mapping | pd.Series):
            raise InputError(f"Expected one span, not a {type(span).__name__}.")
        return cls._tidied(*(row.get(name) for name in cls._fields))

    @classmethod
    def of_each(cls, spans: pd.DataFrame) -> list[SpanSource]:
        numbers, distinct = cls.numbered(spans)
        return [distinct[number] for number in numbers.tolist()]

    @classmethod
    def numbered(cls, spans: pd.DataFrame) -> tuple[np.ndarray, list[SpanSource]]:
        """Each span's position in a short list of their sources, and that list."""
        columns = spans.reindex(columns=cls._fields)
        numbers = columns.groupby(list(cls._fields), sort=False, dropna=False).ngroup().to_numpy()
        firsts = columns.iloc[np.unique(numbers, return_index=True)[1]].to_numpy(object)
        return numbers, [cls._tidied(*row) for row in firsts.tolist()]

    @classmethod
    def _tidied(cls, *cells: Any) -> SpanSource:
        recording, path, channel, fingerprint = ("" if pd.isna(c) else str(c) for c in cells)
        try:
            return cls(recording, path, int(float(channel)) if channel else None, fingerprint)
        except (ValueError, OverflowError):
            raise InputError(f"A channel is a whole number from 0, not {channel!r}.") from None


@overload
def audio_of(span: Any, within: Recordings | None = None) -> AudioFile: ...
@overload
def audio_of(span: Any, within: Sound) -> Sound: ...
def audio_of(span: Any, within: Recordings | Sound | None = None) -> AudioFile | Sound:
    """The whole audio that a span lies on, on the span's channel.

    That is `within` if it is a `Sound`, else the file at the span's `path`, and else the recording
    of that name in the project `within`. A file that lacks the span's `fingerprint` is refused.
    """
    if isinstance(within, Sound):
        return within
    source = SpanSource.of(span)
    if source.path:
        audio = _at_path(source, within)
    elif within is None:
        raise InputError(f"The span on {source.recording} has no `path`, so pass its project too.")
    else:
        audio = within.audio(source.recording)
    if source.channel is None:
        return audio
    if problem := channel_problem(source.channel, audio.layout.channels):
        raise AudioError(source.path or source.recording, problem)
    return replace(audio, channel=source.channel)


def audio_of_each(spans: pd.DataFrame, within: Recordings | None = None) -> list[AudioFile]:
    """`audio_of` for each row of a table. Each file is opened once."""
    sources = SpanSource.of_each(spans)
    opened = {source: audio_of(source, within) for source in dict.fromkeys(sources)}
    return [opened[source] for source in sources]


def _at_path(source: SpanSource, within: Recordings | None) -> AudioFile:
    path = str(place(source.path))
    try:
        try:
            state = identity.file_state(path)
        except OSError:
            return open_audio(path)  # Raises the reason.
        return _opened(path, state, source.fingerprint)
    except AudioError:
        # The project may have the sound at another place, such as a copy of the card.
        if within is not None and source.fingerprint:
            for own in filter(None, within.recordings_of(pd.DataFrame([source]))):
                return replace(within.audio(own.name), channel=None)
        raise


@lru_cache(maxsize=1024)
def _opened(path: str, state: FileState, fingerprint: str) -> AudioFile:
    """Opening a lossy file decodes it, so the answer is remembered under the file's `state`."""
    audio = open_audio(path)
    if fingerprint and identity.fingerprint_like(audio, fingerprint) != fingerprint:
        raise AudioError(path, ANOTHER_SOUND)
    return audio
