"""One learning of the alphabets: its snipper, and the snips of every recording under it."""

from __future__ import annotations

import sqlite3
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import metadata
from typing import BinaryIO

import numpy as np

from .._base.errors import ProjectError
from .._base.files import written_atomically
from ..features import Featurizer
from ..snips import Snipper, Snips
from ..snips.snipper import LEVEL_TYPE
from .database import Database, storage_errors, stored_values
from .settings import Settings

SNIPPER_FILE, CODES_FILE, LEVELS_FILE = "snipper.npz", "codes.bin", "levels.bin"
NEXT_TURN = "(SELECT coalesce(max(asked), 0) + 1 FROM version)"


class Version:
    """All recordings share two flat arrays, each with its own rows, so one map serves a corpus."""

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
        self._checked: set[int] = set()

    @classmethod
    def create(
        cls, database: Database, settings: Settings, snipper: Snipper, reason: str, seconds: float
    ) -> Version:
        with database.write() as connection:
            row = connection.execute(
                f"INSERT INTO version VALUES (NULL, ?, ?, ?, ?, {NEXT_TURN}, NULL) RETURNING *",
                [settings.to_json(), reason, seconds, f"slang_lab {metadata.version('slang-lab')}"],
            ).fetchall()[0]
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
            found = self.database.read(query, [self.id])
        else:
            found = self.database.read(f"{query} AND recording = ?", [self.id, recording])
        return {row["recording"]: row for row in found}

    def read(self, rows: dict[str, sqlite3.Row]) -> list[Snips]:
        """The snips of finished recordings, memory-mapped."""
        if not rows:
            return []
        snipper = self.snipper
        length = max(row["first_row"] + row["frames"] for row in rows.values())
        codes = self._mapped(CODES_FILE, snipper.dtype, (length, len(snipper.codebooks)))
        levels = self._mapped(LEVELS_FILE, LEVEL_TYPE, (length,))
        return [
            Snips(snipper, self._in_range(codes[part], part.start), levels[part], name)
            for name, row in rows.items()
            for part in [slice(row["first_row"], row["first_row"] + row["frames"])]
        ]

    @contextmanager
    def writing(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        """The files of codes and levels, open for writing in place."""
        codes, levels = self.folder / CODES_FILE, self.folder / LEVELS_FILE
        with storage_errors(self.database.folder):
            codes.touch()
            levels.touch()
            with codes.open("r+b") as codes_file, levels.open("r+b") as levels_file:
                yield codes_file, levels_file

    def mark_asked(self) -> None:
        with self.database.write() as connection:
            connection.execute(f"UPDATE version SET asked = {NEXT_TURN} WHERE id = ?", [self.id])

    def mark_complete(self) -> None:
        """Make this the version that every process uses."""
        with self.database.write() as connection:
            connection.execute("UPDATE version SET completed = asked WHERE id = ?", [self.id])

    def _mapped(self, name: str, dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
        try:
            return np.asarray(np.memmap(self.folder / name, dtype, "r", shape=shape))
        except (OSError, ValueError) as error:
            raise self._damaged(name) from error

    def _in_range(self, codes: np.ndarray, first_row: int) -> np.ndarray:
        """Compiled loops index by snip without a check of their own."""
        if first_row not in self._checked:
            for column, codebook in zip(codes.T, self.snipper.codebooks, strict=True):
                if len(codebook) != 1 << 8 * codes.itemsize and column.max() >= len(codebook):
                    raise self._damaged(CODES_FILE)
            self._checked.add(first_row)
        return codes

    def _damaged(self, name: str) -> ProjectError:
        return ProjectError(
            f"{self.folder / name} is missing or damaged. `learn(refit=True)` makes it again."
        )
