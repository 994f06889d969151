"""The project's SQLite file, which several processes may have open."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .._base.errors import ProjectError, SlangError
from .._base.files import DAMAGED, cause, written_atomically
from .._base.progress import say
from ..audio.discover import PROJECT_DATABASE

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"slng", "big")
WAIT_SECONDS = 120
CHECKED_BYTES = 8 << 20  # A check of a larger database would be felt at every opening.
SETTLED_SECONDS = 3  # The coarsest file systems keep dates to two seconds.
STANDING = """added_by IN (SELECT id FROM step WHERE NOT undone)
    AND coalesce(removed_by, 0) NOT IN (SELECT id FROM step WHERE NOT undone)"""
"""Whether a row of the metadata or of the clock corrections counts."""


class Database:
    """Each read or transaction has its own connection, so any thread may use one `Database`."""

    def __init__(
        self, folder: Path, migrated: Callable[[sqlite3.Connection], object] = lambda _: None
    ) -> None:
        """`migrated` does what SQL cannot, inside the transaction that upgrades an older format."""
        self.folder, self.path, self._migrated = folder, folder / PROJECT_DATABASE, migrated
        self._refusal: ProjectError | None = None
        self._kept: dict[tuple[Any, ...], tuple[object, list[sqlite3.Row]]] = {}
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
        self.was_upgraded = found < FORMAT
        is_due = self.was_upgraded or self.path.stat().st_size <= CHECKED_BYTES
        if found < 1 or (is_due and self.read("PRAGMA integrity_check(1)")[0][0] != "ok"):
            raise _unusable(folder, DAMAGED)
        if self.was_upgraded:
            try:
                self._upgrade()
            except ProjectError as error:
                self._upgrade_a_copy(error)

    def read(self, query: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
        with self.connect() as connection:
            return connection.execute(query, values).fetchall()

    def read_many(self, query: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """As `read`, for a row per recording. While nobody writes, it is the very same list."""
        with self.connect() as connection:  # Opening a file makes a network drive look anew.
            now, status, key = time.time(), self.path.stat(), (query, *values)
            state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if (kept := self._kept.get(key)) and kept[0] == state:
                return kept[1]
            rows = connection.execute(query, values).fetchall()
        # A write that follows another closely may leave the file's date as it is.
        if now - status.st_mtime > SETTLED_SECONDS:
            self._kept[key] = state, rows
        return rows

    @contextmanager
    def write(self, wait: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        """One transaction: all of it is on disk when the block ends, or none of it."""
        if self._refusal:
            raise ProjectError(str(self._refusal))
        with self.connect(wait) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def connect(self, wait: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        with (
            storage_errors(self.folder),
            closing(sqlite3.connect(self.path, timeout=wait, isolation_level=None)) as connection,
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
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            _migrate(connection)

    def _upgrade(self) -> None:
        with self.write() as connection:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found == FORMAT:
                return  # Another process was quicker.
            backup = self.path.with_name(f"{self.path.name}.format-{found}")
            # Closing a plain file on the database would drop this process's lock on it.
            with self.connect() as reader, tempfile.TemporaryDirectory() as scratch:
                with closing(sqlite3.connect(copy := Path(scratch, backup.name))) as target:
                    reader.backup(target)
                with written_atomically(backup) as file:
                    file.write(copy.read_bytes())
            _migrate(connection)
            self._migrated(connection)
        say(f"Upgraded {self.folder.name} to format {FORMAT}. The old database is {backup.name}.")

    def _upgrade_a_copy(self, refusal: ProjectError) -> None:
        """A project that cannot be written to can still be read, through a temporary copy."""
        self._scratch = tempfile.TemporaryDirectory()
        with storage_errors(self.folder):
            self.path = Path(shutil.copyfile(self.path, Path(self._scratch.name, self.path.name)))
        with self.write() as connection:
            _migrate(connection)
            self._migrated(connection)
        self._refusal = refusal


def _migrate(connection: sqlite3.Connection) -> None:
    """Run the scripts of each later format. A new database goes through them all."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    for number in range(found + 1, FORMAT + 1):
        for script in sorted((Path(__file__).with_name("schema") / str(number)).glob("*.sql")):
            # `executescript` would commit first, and let another process in.
            statement = ""
            for line in script.read_text("utf-8").splitlines(True):
                statement += line
                if sqlite3.complete_statement(statement):
                    connection.execute(statement)
                    statement = ""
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
