"""The files that a project has written, which it may replace and never takes for recordings."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .._base.errors import ProjectError
from .database import Database


def note_exports(database: Database, paths: Iterable[Path]) -> None:
    # A project that is read-only can still be exported.
    with suppress(ProjectError, OSError):
        rows = [(_digest(path),) for path in paths]
        with database.write() as connection:
            connection.executemany("INSERT OR IGNORE INTO exported (digest) VALUES (?)", rows)


def is_export(database: Database, path: Path) -> bool:
    """Whether the project wrote these very bytes, at any place."""
    return bool(database.read("SELECT 1 FROM exported WHERE digest = ?", [_digest(path)]))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
