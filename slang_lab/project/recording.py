"""A recording: a name and a stable id for one file's content, wherever the file is now."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import pandas as pd

from .._base.errors import AudioError
from ..audio import AudioFile
from ..audio.clock import Clock
from ..audio.layout import Layout
from ..audio.locations import Place, is_url, place

HASHED_PARTS, PART_BYTES = 32, 1 << 15
WHOLLY_HASHED_BYTES = HASHED_PARTS * PART_BYTES
OVERWRITTEN = -1
"""As `modified`: `add` has found other content at the recording's URL."""
REPLACED = "the file has changed since it was added"


def fingerprint(path: Place) -> str:
    """A hash of the size and of a megabyte spread through the file, so that adding is quick."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        if size <= WHOLLY_HASHED_BYTES:
            digest.update(file.read())
        else:
            for part in range(HASHED_PARTS):
                file.seek(part * (size - PART_BYTES) // (HASHED_PARTS - 1))
                digest.update(file.read(PART_BYTES))
    return digest.hexdigest()[:32]


@lru_cache(maxsize=1 << 16)
def _remembered_fingerprint(path: str, modified: int) -> str:
    return fingerprint(place(path))


@dataclass(frozen=True)
class Recording:
    id: int
    name: str
    places: tuple[str, str]
    """Where the file should be: relative to the project, then where it was added from."""
    fingerprint: str
    size: int
    modified: int
    layout: Layout
    channel: int | None
    clock: Clock

    @classmethod
    def from_row(cls, row: sqlite3.Row, folder: Path) -> Recording:
        path = os.fsdecode(row["path"])
        beside = os.path.normpath(f"{folder}/{os.fsdecode(row['relative_path'])}")
        started_at = row["started_at"] and datetime.fromisoformat(row["started_at"])
        return cls(
            row["id"],
            row["name"],
            (path if is_url(path) else beside, path),
            row["fingerprint"],
            row["size"],
            row["modified"],
            Layout(**json.loads(row["layout"])),
            row["channel"],
            Clock(started_at, row["utc_offset"]),
        )

    @property
    def duration(self) -> float:
        return self.layout.length / self.layout.sample_rate

    @property
    def path(self) -> str:
        """Where its file was last added from."""
        return self.places[1]

    @property
    def content(self) -> str:
        """Names the sound. A large file's date counts, as an edit can miss its hashed parts."""
        modified = self.modified if self.size > WHOLLY_HASHED_BYTES else 0
        return f"{self.fingerprint} {modified} {self.channel}"

    @property
    def described(self) -> AudioFile:
        """The file where it was added, whether or not it is still there."""
        return AudioFile(place(self.places[1]), self.layout, self.channel, self.clock)

    def find(self) -> Place | None:
        """The file, if one with this content is still in its place."""
        return next((place(path) for path, is_same in self._look() if is_same is True), None)

    @property
    def is_replaced(self) -> bool:
        """Other content lies where its file was, so its snips may be of a sound since edited."""
        if is_url(self.places[1]):  # Stored results should not wait on a server, or need one.
            return self.modified == OVERWRITTEN
        return self.find() is None and any(is_same is False for _, is_same in self._look())

    def audio(self) -> AudioFile:
        reason = "the file is missing; if it has moved, add its new folder"
        for path, is_same in self._look():
            if is_same is True:
                return AudioFile(place(path), self.layout, self.channel, self.clock, self.audio)
            if is_same is False:
                reason = REPLACED
            elif not isinstance(is_same, FileNotFoundError | NotADirectoryError):
                reason = f"it cannot be read ({is_same.strerror})"
        raise AudioError(self.name, reason)

    def _look(self) -> Iterator[tuple[str, bool | OSError]]:
        """Each place, with whether it holds this content or why that is unknown."""
        for path in dict.fromkeys(self.places):
            try:
                # Thousands of Paths are slow to build.
                status = place(path).stat() if is_url(path) else os.stat(path)  # noqa: PTH116
                is_same = status.st_size == self.size and (
                    status.st_mtime_ns == self.modified
                    or _remembered_fingerprint(path, status.st_mtime_ns) == self.fingerprint
                )
            except OSError as error:
                yield path, error
            else:
                yield path, is_same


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
