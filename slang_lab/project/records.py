"""Writing down a recording, and what has been seen of its files."""

from __future__ import annotations

import json
import os
import sqlite3
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from .._base.progress import say
from ..audio import FoundFile, identity
from ..audio.clock import Clock
from ..audio.identity import FileState
from ..audio.layout import FileLayout
from ..audio.locations import Place, RemotePath
from .matching import Match, Probed
from .recording import KnownFile, Recording
from .retiming import retime_annotations

FILE_COLUMNS = "recording, path, relative_path, size, modified, changed, glance, layout"


class Records:
    """Each method works inside the transaction that this was made with."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection, self._execute, self._folder = connection, connection.execute, folder

    def insert(self, found: FoundFile, probed: Probed) -> None:
        audio, clock = probed.audio, probed.audio.clock
        name = next(
            name
            for name in found.names(audio.channel)
            if not self._execute("SELECT 1 FROM recording WHERE name = ?", [name]).fetchone()
        )
        started_at = clock.started_at and clock.started_at.isoformat()
        key = self._execute(
            "INSERT INTO recording (name, fingerprint, sound, channel, started_at, utc_offset) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [name, probed.fingerprint, _sound(probed), audio.channel, started_at, clock.utc_offset],
        ).lastrowid
        self._put_file(None, key, probed)

    def is_added_since(self, last_id: int, probed: Probed) -> bool:
        """Whether another process has added this file in the meantime."""
        query = (
            "SELECT 1 FROM file INDEXED BY file_by_path JOIN recording ON recording.id = recording "
            "WHERE path = ? AND recording > ? AND fingerprint = ? AND channel IS ?"
        )
        path, channel = os.fsencode(str(probed.audio.path)), probed.audio.channel
        return bool(self._execute(query, [path, last_id, probed.fingerprint, channel]).fetchone())

    def found(self, match: Match, probed: Probed, *, is_edited: bool = False) -> None:
        """The recording's sound is in this file, which may be longer than it was."""
        known, file = match
        if known.layout.is_retimed and not is_edited:
            audio = replace(probed.audio, layout=probed.audio.layout.like(known.layout))
            probed = replace(probed, audio=audio)
        layout, clock = probed.audio.layout, probed.audio.clock
        is_old = identity.is_format_1(known.fingerprint) and not is_edited
        if layout.is_retimed and not known.layout.is_retimed and not is_edited:
            self._retime(known, layout)
        is_resized = (layout.length, layout.expansion) != (
            known.layout.length,
            known.layout.expansion,
        )
        if is_edited or is_resized:
            self._execute("DELETE FROM file WHERE recording = ?", [known.id])
            self._set_sound(known, probed.fingerprint, None, _sound(probed))
        elif file:
            is_doubtful = not known.is_proven and _is_touched(file, probed.state, known.fingerprint)
            is_renewed = is_doubtful or layout.inverted != known.layout.inverted
            sound = _sound(probed) if is_renewed else known.sound
            digest = known.digest if identity.is_partial(probed.fingerprint) else None
            self._set_sound(known, probed.fingerprint, digest, sound)
        self._put_file(file and file.id, known.id, probed)
        # A new name may put a clock right. An editor's tags give only the time of the edit.
        is_renamed = Path(known.path).name != probed.audio.path.name and not is_edited
        if (
            file
            and clock.started_at
            and (is_renamed or is_old or not (known.stated or known.clock).started_at)
        ):
            self.set_clock(known.id, clock)

    def set_clock(self, recording: int, clock: Clock) -> None:
        self._execute(
            "UPDATE recording SET started_at = ?, utc_offset = ? WHERE id = ?",
            [clock.started_at and clock.started_at.isoformat(), clock.utc_offset, recording],
        )

    def displaced(self, file: KnownFile, state: FileState | None) -> None:
        """Another sound lies in this file's place, or with None, no longer does."""
        self._execute(
            "UPDATE file SET other = ? WHERE id = ?", [state and json.dumps(state), file.id]
        )

    def _retime(self, known: Recording, layout: FileLayout) -> None:
        """A copy of the file, or another process, may have done so since `known` was read."""
        query = "SELECT layout FROM file WHERE recording = ? ORDER BY id"
        if not FileLayout.from_json(self._execute(query, [known.id]).fetchone()[0]).is_retimed:
            retime_annotations(self._connection, known.id, layout)
            say(f"{known.name} now has its true timeline. Its annotations have moved with it.")

    def _set_sound(
        self, known: Recording, fingerprint: str, digest: str | None, sound: str
    ) -> None:
        # Another process may have learned the digest since `known` was read.
        self._execute(
            "UPDATE recording SET fingerprint = ?1, sound = ?3, "
            "digest = CASE WHEN sound = ?3 THEN coalesce(digest, ?2) ELSE ?2 END WHERE id = ?4",
            [fingerprint, digest, sound, known.id],
        )

    def _put_file(self, key: int | None, recording: int | None, probed: Probed) -> None:
        audio = probed.audio
        self._execute(
            f"REPLACE INTO file (id, {FILE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [key, recording, *self._places(audio.path), *probed.state, audio.layout.to_json()],
        )

    def _places(self, path: Place) -> tuple[bytes, bytes]:
        if isinstance(path, RemotePath):
            return os.fsencode(path.url), b""
        on_same_drive = path.anchor == self._folder.anchor
        folder, name = os.path.split(path)
        relative = f"{_relative(folder, self._folder)}{name}" if on_same_drive else str(path)
        return os.fsencode(path), os.fsencode(relative.replace(os.sep, "/"))


@lru_cache(maxsize=64)
def _relative(folder: str, start: Path) -> str:
    """What the relative path of each file in a folder begins with."""
    relative = os.path.relpath(folder, start)
    return "" if relative == os.curdir else relative + os.sep


def _sound(probed: Probed) -> str:
    """The dates count where an edit can miss the fingerprint."""
    dates = probed.state[1:3] if identity.is_partial(probed.fingerprint) else ()
    layout = probed.audio.layout
    timeline = (layout.length, layout.sample_rate) if layout.is_retimed else ()
    return " ".join(map(str, (probed.fingerprint, *dates, *timeline)))


def _is_touched(file: KnownFile, state: FileState, fingerprint: str) -> bool:
    whole = identity.FORMAT_1_PARTS * identity.FORMAT_1_PART_BYTES
    was_wholly_hashed = identity.is_format_1(fingerprint) and state.size <= whole
    return not was_wholly_hashed and state[:2] != file.state[:2]
