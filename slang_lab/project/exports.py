"""The files that a project has written, which it may replace and never takes for recordings."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .._base.errors import ProjectError
from ..audio.identity import file_state
from .database import Database


def note_exports(database: Database, paths: Iterable[Path]) -> None:
    # A project that is read-only can still be exported.
    with suppress(ProjectError, OSError):
        rows = [(_digest(path), file_state(str(path)).glance) for path in paths]
        with database.write() as connection:
            for digest, glance in rows:
                connection.execute("INSERT OR IGNORE INTO exported VALUES (?)", [digest])
                connection.execute("INSERT OR IGNORE INTO exported_glance VALUES (?)", [glance])


def is_export(database: Database, path: Path) -> bool:
    """Whether the project wrote these very bytes, at any place."""
    return bool(database.read("SELECT 1 FROM exported WHERE digest = ?", [_digest(path)]))


def export_glances(database: Database) -> set[str]:
    """A file whose glance is not among these need not be read to know that it is no export."""
    return {glance for (glance,) in database.read("SELECT glance FROM exported_glance")}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
