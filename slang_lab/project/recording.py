"""A recording: a name and a stable id for one sound, wherever its file is now."""

from __future__ import annotations

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .._base.errors import AudioError
from ..audio import AudioFile, identity, open_audio
from ..audio.clock import Clock
from ..audio.identity import FileState
from ..audio.layout import FileLayout
from ..audio.locations import Place, is_url, place

MISSING = "the file is missing; if it has moved, add its new folder"
REPLACED = "the file has changed since it was added; if it is the same recording, `relink` it"
_ON_WINDOWS = re.compile(r"([A-Za-z]:|\\)\\")


class KnownFile(NamedTuple):
    """A file that held a recording's sound when it was last checked."""

    id: int
    places: tuple[str, str]
    """Where it should be: relative to the project, then where it was added from."""
    state: FileState
    layout: FileLayout
    other: FileState | None
    """The state of another sound that has been seen in its place."""

    @classmethod
    def from_row(cls, row: sqlite3.Row, folder: Path) -> KnownFile:
        path, relative = os.fsdecode(row["path"]), os.fsdecode(row["relative_path"])
        if os.name != "nt" and _ON_WINDOWS.match(path):  # The project has been moved here.
            path, relative = (each.replace("\\", "/") for each in (path, relative))
        beside = os.path.normpath(f"{folder}/{relative}")
        return cls(
            row["file"],
            (path if is_url(path) else beside, path),
            FileState(row["size"], row["modified"], row["changed"], row["glance"]),
            FileLayout.from_json(row["layout"]),
            row["other"] and FileState(*json.loads(row["other"])),
        )


class Sighting(NamedTuple):
    """What lies in a known file's place. `layout` is None where that is another sound."""

    file: KnownFile
    path: str
    state: FileState
    layout: FileLayout | None


@dataclass(frozen=True)
class Recording:
    id: int
    name: str
    files: tuple[KnownFile, ...]
    """Its own file, then any copies."""
    fingerprint: str
    digest: str | None
    sound: str
    """Changes whenever its samples may have."""
    channel: int | None
    clock: Clock
    checked: str | None = field(default=None, compare=False)
    """Its `problem`, where the catalog has just looked."""
    stated: Clock | None = None
    """The clock that its file gives, where a person has corrected `clock`."""
    zone: str | None = None
    """What a person says that its clock was set to."""

    @classmethod
    def from_rows(cls, rows: list[sqlite3.Row], folder: Path) -> Recording:
        """From a row for each of its files."""
        row = rows[0]
        started_at = row["started_at"] and datetime.fromisoformat(row["started_at"])
        return cls(
            row["id"],
            row["name"],
            tuple(KnownFile.from_row(each, folder) for each in rows),
            row["fingerprint"],
            row["digest"],
            row["sound"],
            row["channel"],
            Clock(started_at, row["utc_offset"]),
        )

    @property
    def layout(self) -> FileLayout:
        return self.files[0].layout

    @property
    def duration(self) -> float:
        return self.layout.length / self.layout.sample_rate

    @property
    def path(self) -> str:
        """Where its own file was last seen."""
        return self.files[0].places[1]

    @property
    def places(self) -> tuple[str, ...]:
        """Everywhere that its sound may lie."""
        return tuple(path for file in self.files for path in file.places)

    @property
    def key(self) -> str:
        """Whatever is derived from its sound is stored under this, and is stale under another."""
        return f"{self.sound} {self.channel}"

    @property
    def is_proven(self) -> bool:
        """Whether every sample counts in telling its sound from another."""
        return bool(self.digest) or not identity.is_partial(self.fingerprint)

    @property
    def described(self) -> AudioFile:
        """The file where it was last seen, whether or not it is still there."""
        return AudioFile(place(self.path), self.layout, self.channel, self.clock)

    @property
    def problem(self) -> str:
        """Why its sound cannot be had, as far as a look tells that opens no unchanged file."""
        return self.look(opening=False)[1] if self.checked is None else self.checked

    def with_problem(self, problem: str | None) -> Recording:
        """Itself, with what the catalog has just seen."""
        return self._without_problem if problem == "" else replace(self, checked=problem)

    @cached_property
    def _without_problem(self) -> Recording:
        """Kept, since each finder checks every recording, and most are as they were."""
        return replace(self, checked="")

    @property
    def is_replaced(self) -> bool:
        """Another sound lies where its file was, which may be an edit of its own."""
        return self.problem == REPLACED

    def find(self) -> Place | None:
        """A file that holds its sound, if one is still in its place."""
        seen, problem = self.look(opening=is_url(self.path))
        return None if problem else place(seen[-1].path)

    def audio(self, *, opening: bool = True) -> AudioFile:
        """Its sound. Without `opening`, an unchanged file is checked only once it has been read."""
        seen = self._verify(opening)
        assert seen.layout
        layout = seen.layout
        if layout.length != self.layout.length:  # What a file has grown by counts once it is added.
            layout = replace(layout, length=self.layout.length, digest="")
        return AudioFile(place(seen.path), layout, self.channel, self.clock, _Guard(self, seen))

    def serves(self, channel: int | None) -> bool:
        """Whether its stored snips are those of a span on this channel. None leaves it open."""
        return channel in (None, self.channel) or self.layout.channels == 1

    def is_sound_of(self, path: str | Place) -> bool:
        """Whether the file at `path` holds this sound, or begins with it."""
        with suppress(OSError):
            state = identity.file_state(path := str(place(path)))
            is_known = any(state == file.state for file in self.files)
            return is_known or self._layout_at(self.files[0], path, state) is not None
        return False

    def is_unchanged(self) -> bool:
        """Whether its own file has the very dates and size that it had. It reads nothing."""
        file = self.files[0]
        with suppress(OSError):
            return not file.other and (
                is_url(self.path) or identity.stamp(file.places[0]) == file.state[:3]
            )
        return False

    def evident_problem(self) -> str | None:
        """Its `problem`, or None if the dates and sizes of its files do not settle that."""
        for file, path in self._places():
            if is_url(path) or file.other:
                return None
            try:
                return "" if _is_as_glanced(file, path) else None
            except FileNotFoundError:
                continue
            except OSError:
                return None
        return MISSING

    def look(self, *, opening: bool) -> tuple[list[Sighting], str]:
        """What lies in its places, up to the first that holds its sound, or else the problem."""
        seen, problem = [], MISSING
        for file, path in self._places():
            try:
                seen.append(self._sighting(file, path, opening))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                problem = f"it cannot be read ({error.strerror})"
                continue
            if seen[-1].layout:
                return seen, ""
            problem = REPLACED
        return seen, problem

    def _verify(self, opening: bool) -> Sighting:
        seen, problem = self.look(opening=opening)
        if problem:
            raise AudioError(self.name, problem)
        return seen[-1]

    def _places(self) -> Iterator[tuple[KnownFile, str]]:
        return ((file, path) for file in self.files for path in dict.fromkeys(file.places))

    def _sighting(self, file: KnownFile, path: str, opening: bool) -> Sighting:
        if not opening and is_url(path):  # Stored results should not wait on a server, or need one.
            return Sighting(
                file, path, file.other or file.state, None if file.other else file.layout
            )
        if not opening and not file.other and _is_as_glanced(file, path):
            return Sighting(file, path, file.state, file.layout)
        state = identity.file_state(path)
        if state == file.state:
            return Sighting(file, path, state, file.layout)
        # A copy or a change of owner moves only `changed`. That can wait until the file is read.
        is_alike = state._replace(changed=file.state.changed) == file.state and not file.other
        if is_alike and not opening:
            return Sighting(file, path, state._replace(changed=-state.changed), file.layout)
        layout = None if state == file.other else self._layout_at(file, path, state)
        return Sighting(file, path, state, layout)

    def _layout_at(self, file: KnownFile, path: str, state: FileState) -> FileLayout | None:
        # Finding a lossy file's layout again would decode all of it.
        is_kept = file.layout.decoder == "ffmpeg" and (
            state.glance == file.state.glance != "remote" or identity.is_format_1(self.fingerprint)
        )
        known = file.layout if is_kept else None
        layout = _layout_if_same(
            path, state, known, self.fingerprint, self.digest, self.layout.length
        )
        # Only `Records.found` changes a timeline, since the annotations must move with it.
        return layout and layout.like(self.layout)


@dataclass(frozen=True)
class _Guard:
    """Run after each read, since the file may have become another since it was opened."""

    recording: Recording
    seen: Sighting

    def __call__(self) -> None:
        with suppress(OSError):
            if identity.file_state(self.seen.path) == self.seen.state:
                return
        if self.recording._verify(True).path != self.seen.path:
            raise AudioError(self.recording.name, "the file changed while it was read")


def recording_behind(source: object) -> Recording | None:
    """The recording whose `audio` this is, unless it is on another channel of it."""
    if isinstance(source, AudioFile) and isinstance(source.verify, _Guard):
        recording = source.verify.recording
        return (
            recording
            if source.channel == recording.channel or source.layout.channels == 1
            else None
        )
    return None


def _is_as_glanced(file: KnownFile, path: str) -> bool:
    size, modified, changed, _ = file.state
    return identity.stamp(path) == (size, modified, abs(changed))


@lru_cache(maxsize=1 << 16)
def _layout_if_same(
    path: str,
    state: FileState,
    known: FileLayout | None,
    fingerprint: str,
    digest: str | None,
    length: int,
) -> FileLayout | None:
    """`state` is only the key under which this process remembers the answer."""
    try:
        audio = AudioFile(place(path), known) if known else open_audio(path)
        is_same = identity.fingerprint_like(audio, fingerprint) == fingerprint and (
            digest is None or identity.digest(audio, length) == digest
        )
    except AudioError as error:
        if type(error.__cause__).__module__ == "builtins" and isinstance(error.__cause__, OSError):
            raise error.__cause__ from None  # A failing drive or server says nothing of the sound.
        return None
    return audio.layout if is_same else None


def recording_table(recordings: list[Recording]) -> pd.DataFrame:
    types = {
        "recording": "str",
        "duration": "float64",
        "sample_rate": "int64",
        "channels": "int64",
        "started_at": "datetime64[us]",
        "utc_offset": "float64",
    }
    rows = [
        (r.name, r.duration, r.layout.sample_rate, r.layout.channels, *vars(r.clock).values())
        for r in recordings
    ]
    return pd.DataFrame(rows, columns=list(types)).astype(types)
