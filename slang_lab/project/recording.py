"""A recording: a name and a stable id for one file's content, wherever the file is now."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from ..audio import AudioFile
from ..audio.clock import Clock
from ..audio.layout import Layout
from ..errors import AudioError

HASHED_PARTS, PART_BYTES = 32, 1 << 15
WHOLLY_HASHED_BYTES = HASHED_PARTS * PART_BYTES


def fingerprint(path: Path) -> str:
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
        beside = os.path.normpath(f"{folder}/{os.fsdecode(row['relative_path'])}")
        started_at = row["started_at"] and datetime.fromisoformat(row["started_at"])
        return cls(
            row["id"],
            row["name"],
            (beside, os.fsdecode(row["path"])),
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

    def find(self) -> Path | None:
        """The file, if one with this content is still in its place."""
        for path in map(Path, dict.fromkeys(self.places)):
            with suppress(OSError):
                status = path.stat()
                if status.st_size == self.size and (
                    status.st_mtime_ns == self.modified or fingerprint(path) == self.fingerprint
                ):
                    return path
        return None

    def audio(self) -> AudioFile:
        if path := self.find():
            return AudioFile(path, self.layout, self.channel, self.clock)
        if Path(self.places[1]).exists():
            raise AudioError(self.name, "the file has changed since it was added")
        raise AudioError(self.name, "the file is missing; if it has moved, add its new folder")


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
