"""One learning of the alphabets: its snipper, and the snips of every recording under it."""

from __future__ import annotations

import shutil
import sqlite3
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

from .._base.errors import ProjectError
from .._base.files import written_atomically
from ..features import Featurizer
from ..snips import Snipper, Snips
from .database import Database, storage_errors, stored_values
from .settings import Settings

SNIPPER_FILE = "snipper.npz"
ARRAYS = ("codes", "levels", "tiles")
"""The fields of `Snips` with a row per frame. Each that a snipper fills is kept in `<name>.bin`."""
FORMAT_1_EDITS, FORMAT_1_UNITS = "unit-edits-*.json", "units.npz"
"""A person's edits of the units, and the units whose rows they list."""
NEXT_TURN = "(SELECT coalesce(max(asked), 0) + 1 FROM version)"

Arrays = dict[str, np.ndarray]


def arrays_of(snips: Snips) -> Arrays:
    return {name: array for name in ARRAYS if (array := getattr(snips, name)) is not None}


class Checksum:
    """Of a recording's first rows in all arrays, whatever pieces they came in."""

    def __init__(self, arrays: Arrays) -> None:
        self._hashes = {name: xxhash.xxh3_64() for name in arrays}
        self.update(arrays)

    def update(self, arrays: Arrays) -> None:
        for name, array in arrays.items():
            self._hashes[name].update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def __str__(self) -> str:
        return "".join(each.hexdigest() for each in self._hashes.values())


class Version:
    """All recordings share flat arrays, each with its own rows, so one map serves a corpus."""

    def __init__(
        self, database: Database, row: sqlite3.Row, featurizers: Sequence[Featurizer] = ()
    ) -> None:
        self.database, self.featurizers = database, featurizers
        self.id: int = row["id"]
        with stored_values(database.folder):
            self.settings = Settings.from_json(row["settings"])
        self.reason: str = row["reason"]
        self.seconds: float = row["seconds"]
        self.is_complete: bool = row["completed"] is not None
        self.is_answered: bool = row["completed"] == row["asked"]
        self.folder = database.folder / "snips" / str(self.id)
        self._intact: set[tuple[int, int]] = set()
        self._checked_files: list[tuple[int, int]] = []

    @classmethod
    def create(
        cls, database: Database, settings: Settings, snipper: Snipper, reason: str, seconds: float
    ) -> Version:
        with database.write() as connection:
            key = connection.execute(
                "INSERT INTO version (settings, reason, seconds, made_by, asked) "
                f"VALUES (?, ?, ?, ?, {NEXT_TURN})",
                [settings.to_json(), reason, seconds, f"slang_lab {metadata.version('slang-lab')}"],
            ).lastrowid
            row = connection.execute("SELECT * FROM version WHERE id = ?", [key]).fetchone()
            version = cls(database, row, snipper.featurizers)
            with written_atomically(version.folder / SNIPPER_FILE) as file:
                np.savez(file, allow_pickle=False, **snipper.to_arrays())
        return version

    @cached_property
    def snipper(self) -> Snipper:
        try:
            with np.load(self.folder / SNIPPER_FILE, allow_pickle=False) as arrays:
                if arrays.zip.testzip():
                    raise self._damaged(SNIPPER_FILE)
                return Snipper.from_arrays(arrays, self.featurizers)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            raise self._damaged(SNIPPER_FILE) from error

    def rows(self, recording: int | None = None) -> dict[int, sqlite3.Row]:
        """The state of each recording that has been given rows, by its id."""
        query = "SELECT * FROM snipped WHERE version = ?"
        if recording is None:
            found = self.database.read_many(query, [self.id])
        else:
            found = self.database.read(f"{query} AND recording = ?", [self.id, recording])
        return {row["recording"]: row for row in found}

    def read(self, rows: dict[str, sqlite3.Row]) -> list[Snips]:
        """The snips of finished recordings, memory-mapped."""
        mapped = self.mapped()
        if self._damaged_in(mapped, rows.values()):
            raise ProjectError(f"Snips in {self.folder} are damaged. `learn()` makes them again.")
        return [
            Snips(self.snipper, recording=name, **done_part(mapped, row))  # type: ignore[arg-type]
            for name, row in rows.items()
        ]

    def damaged(self, rows: Iterable[sqlite3.Row]) -> set[int]:
        """The ids of the recordings whose stored snips are not the ones that were written."""
        return self._damaged_in(self.mapped(), rows)

    def mapped(self) -> Arrays:
        """Each array, as far as its file goes."""
        mapped, stamps = {}, []
        for name, empty in self._empty.items():
            mapped[name], path = empty, self._path(name)
            with storage_errors(self.database.folder), suppress(FileNotFoundError):
                status, shape = path.stat(), empty.shape[1:]
                stamps.append((status.st_size, status.st_ctime_ns))
                if length := status.st_size // (empty.itemsize * int(np.prod(shape))):
                    array = np.memmap(path, empty.dtype, "r", shape=(length, *shape))
                    mapped[name] = np.asarray(array)
        if stamps != self._checked_files:
            self._intact, self._checked_files = set(), stamps
        return mapped

    @contextmanager
    def writing(self) -> Iterator[dict[str, BinaryIO]]:
        """Each array's file, open for writing in place."""
        with storage_errors(self.database.folder), ExitStack() as stack:
            for name in self._empty:
                self._path(name).touch()
            yield {name: stack.enter_context(self._path(name).open("r+b")) for name in self._empty}

    def mark_asked(self) -> None:
        with self.database.write() as connection:
            connection.execute(f"UPDATE version SET asked = {NEXT_TURN} WHERE id = ?", [self.id])

    def mark_complete(self) -> None:
        """Make this the version that every process uses."""
        with self.database.write() as connection:
            connection.execute("UPDATE version SET completed = asked WHERE id = ?", [self.id])

    @cached_property
    def _empty(self) -> Arrays:
        return arrays_of(self.snipper.join([]))

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.bin"

    def _damaged_in(self, mapped: Arrays, rows: Iterable[sqlite3.Row]) -> set[int]:
        damaged, unsealed, stored = set(), [], min(map(len, mapped.values()))
        for row in rows:
            if not row["done"] or (key := (row["first_row"], row["done"])) in self._intact:
                continue
            part = done_part(mapped, row)
            checksum = str(Checksum(part))
            is_whole = row["first_row"] + row["done"] <= stored
            if is_whole and row["checksum"] in (checksum, None) and self._in_range(part["codes"]):
                self._intact.add(key)
                if row["checksum"] is None:  # Format 1 had none.
                    unsealed.append((checksum, self.id, row["recording"], row["done"]))
            else:
                damaged.add(row["recording"])
        if unsealed:
            with suppress(ProjectError), self.database.write(wait=1) as connection:
                connection.executemany(
                    "UPDATE snipped SET checksum = ? "
                    "WHERE version = ? AND recording = ? AND done = ? AND checksum IS NULL",
                    unsealed,
                )
        return damaged

    def _in_range(self, codes: np.ndarray) -> bool:
        """Compiled loops index by snip without a check of their own."""
        return all(codes[:, column].max() < size for column, size in self._spare_codes)

    @cached_property
    def _spare_codes(self) -> list[tuple[int, int]]:
        """The column and the size of each alphabet whose type could hold a snip that it lacks."""
        sizes = enumerate(map(len, self.snipper.codebooks))
        return [(at, size) for at, size in sizes if size < 1 << 8 * self.snipper.dtype.itemsize]

    def _damaged(self, name: str) -> ProjectError:
        return ProjectError(
            f"{self.folder / name} is missing or damaged. `learn(refit=True)` makes it again."
        )


def done_part(mapped: Arrays, row: sqlite3.Row) -> Arrays:
    part = slice(row["first_row"], row["first_row"] + row["done"])
    return {name: array[part] for name, array in mapped.items()}


def versions(database: Database, own: Sequence[Featurizer] = ()) -> list[Version]:
    """The one asked for last comes first."""
    rows = database.read("SELECT * FROM version ORDER BY asked DESC")
    return [Version(database, row, own) for row in rows]


def delete_unused(current: Version) -> None:
    """Keep the version in use, the last with other settings, to go back to, and any that holds
    the only snips of a recording whose audio is away."""
    database = current.database
    others = [each for each in versions(database) if each.id != current.id]
    kept = [each.id for each in others if each.is_complete and each.settings != current.settings]
    kept = [current.id, *kept[:1]]
    lacking = [key for key, row in current.rows().items() if row["problem"]]
    for each in others:
        rows = each.rows() if lacking else {}
        held = {k for k in lacking if k in rows and rows[k]["done"] == rows[k]["frames"] > 0}
        if held:
            kept.append(each.id)
            lacking = [key for key in lacking if key not in held]
    if unused := [(each.id,) for each in others if each.id not in kept]:
        with database.write() as connection:
            connection.executemany("DELETE FROM snipped WHERE version = ?", unused)
            connection.executemany("DELETE FROM version WHERE id = ?", unused)
    # Also what an earlier run left, since Windows cannot delete a file that is mapped.
    for folder in current.folder.parent.iterdir():
        if folder.name.isdecimal() and int(folder.name) not in kept:
            with suppress(OSError):
                if edits := list(folder.glob(FORMAT_1_EDITS)):
                    for path in [*edits, *folder.glob(FORMAT_1_UNITS)]:
                        path.replace(current.folder / path.name)
                shutil.rmtree(folder)
