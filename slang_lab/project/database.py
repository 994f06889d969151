"""The project's SQLite file, which several processes may have open."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .._base.errors import ProjectError, SlangError
from .._base.files import DAMAGED, cause
from ..audio.discover import PROJECT_DATABASE

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"slng", "big")
WAIT_SECONDS = 120
CHECKED_BYTES = 8 << 20  # A check of a larger database would be felt at every opening.


class Database:
    """Each read or transaction has its own connection, so any thread may use one `Database`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / PROJECT_DATABASE
        with storage_errors(folder):
            if folder.is_file() or (self._other_files() and not self.path.exists()):
                raise ProjectError(
                    f"{folder} exists and is not a project. Name a new folder for the project, "
                    "then give it the audio with `add`."
                )
            folder.mkdir(parents=True, exist_ok=True)
        if not self.read("SELECT 1 FROM sqlite_master LIMIT 1"):
            self._create()
        ((application, found),) = self.read(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID:
            raise ProjectError(f"{self.path} is not a slang_lab database.")
        if found > FORMAT:
            raise ProjectError(
                f"{folder} has format {found}, and this slang_lab reads up to {FORMAT}. "
                "Upgrade slang_lab to open it."
            )
        is_small = self.path.stat().st_size <= CHECKED_BYTES
        if is_small and self.read("PRAGMA integrity_check(1)")[0][0] != "ok":
            raise _unusable(folder, DAMAGED)

    def read(self, query: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
        with self.connect() as connection:
            return connection.execute(query, values).fetchall()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction: all of it is on disk when the block ends, or none of it."""
        with self.connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with (
            storage_errors(self.folder),
            closing(sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None)) as connection,
        ):
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            yield connection

    def _other_files(self) -> list[Path]:
        return [
            path for path in self.folder.glob("[!.]*") if not path.name.startswith(self.path.name)
        ]

    def _create(self) -> None:
        with self.write() as connection:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return  # Another process was quicker.
            if self._other_files():
                raise ProjectError(f"{self.path} is empty, so the project is damaged.")
            # `executescript` would commit first, and let another process in.
            statement = ""
            parts = sorted(Path(__file__).with_name("schema").glob("*.sql"))
            for line in "".join(part.read_text("utf-8") for part in parts).splitlines(True):
                statement += line
                if sqlite3.complete_statement(statement):
                    connection.execute(statement)
                    statement = ""
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    """Report a full disk, a read-only folder or a damaged database as a `ProjectError`."""
    try:
        yield
    except SlangError:
        raise
    except (OSError, sqlite3.DatabaseError) as error:
        raise _unusable(folder, cause(error)) from error
    except UnicodeDecodeError as error:  # SQLite quotes a damaged schema in its message.
        raise _unusable(folder, DAMAGED) from error


@contextmanager
def stored_values(folder: Path) -> Iterator[None]:
    """SQLite keeps no checksums, so damage inside a row shows only when its values are used."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise _unusable(folder, DAMAGED) from error


def _unusable(folder: Path, reason: str) -> ProjectError:
    return ProjectError(f"The project at {folder} cannot be used: {reason}.")
