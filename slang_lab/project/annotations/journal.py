"""Annotation rows in SQLite: found by time, and changed in steps that can be undone."""

from __future__ import annotations

import json
import math
import os
import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ...annotations.fields import PERSON
from ..database import Database

EVENT, REJECTION, REVIEWED = "event", "rejection", "reviewed"
TYPES = {
    "id": "int64",
    "kind": object,
    "recording": "int64",
    "start": float,
    "end": float,
    "label": object,
    "score": float,
    "low": float,
    "high": float,
    "channel": float,
    "origin": object,
    "properties": object,
    "file": object,
}
REACHES = 8.0 ** np.arange(12)
CACHE_KIB = 64_000
NEXT_TURN = "SELECT coalesce(max(turn), 0) + 1 FROM step"
_RUN = uuid.uuid4().hex[:12]


def rows_where(connection: sqlite3.Connection, source: str, values: Any = ()) -> pd.DataFrame:
    """The rows of `source`, which calls the table `a`, indexed by their row numbers."""
    cursor = connection.cursor()
    cursor.row_factory = None
    query = f"SELECT a.row, {', '.join(f'a.{name}' for name in TYPES)} FROM {source}"
    cells = np.array(cursor.execute(query, values).fetchall(), object).reshape(-1, len(TYPES) + 1)
    index = pd.Index(cells[:, 0].astype(np.int64))
    columns = zip(TYPES.items(), cells.T[1:], strict=True)
    return pd.DataFrame(
        {name: pd.Series(cell.astype(kind), index, kind) for (name, kind), cell in columns}
    )


def overlapping(
    connection: sqlite3.Connection,
    kinds: Iterable[str],
    windows: Iterable[tuple[int, float, float]],
    labels: list[str] | None = None,
    files: list[str] | None = None,
) -> pd.DataFrame:
    """The live rows that share time with a window, which is (recording, start, end).

    Rows are indexed by length class, then by start. In each class only those that start at most
    one `reach` before the window are looked at, so a few long rows do not slow the search.
    """
    source = """
        (SELECT json_extract(value, '$[0]') AS recording, json_extract(value, '$[1]') AS start,
            json_extract(value, '$[2]') AS end FROM json_each(:windows) LIMIT -1) w
        CROSS JOIN json_each(:kinds) k CROSS JOIN json_each(:reaches) r
        CROSS JOIN annotation a INDEXED BY annotation_by_time
        WHERE a.live AND a.kind = k.value AND a.recording = w.recording AND a.reach = r.value
            AND a.start BETWEEN w.start - r.value AND w.end
            AND (a.start = w.start OR a.start < w.end AND a.end > w.start)"""
    values = {"windows": list(windows), "kinds": list(kinds), "reaches": REACHES.tolist()}
    for name, wanted in (("label", labels), ("file", files)):
        if wanted is not None:
            source += f" AND a.{name} IN (SELECT value FROM json_each(:{name}))"
            values[name] = wanted
    return rows_where(connection, source, {name: json.dumps(v) for name, v in values.items()})


def of_kind(
    connection: sqlite3.Connection, kind: str, labels: list[str] | None = None
) -> pd.DataFrame:
    source = "annotation a WHERE live AND kind = ?"
    if labels is None:
        return rows_where(connection, source, [kind])
    source += " AND label IN (SELECT value FROM json_each(?))"
    return rows_where(connection, source, [kind, json.dumps(labels)])


def with_ids(connection: sqlite3.Connection, ids: list[int]) -> pd.DataFrame:
    source = "annotation a WHERE live AND id IN (SELECT value FROM json_each(?))"
    return rows_where(connection, source, [json.dumps(ids)])


def corrected(connection: sqlite3.Connection, origins: list[str]) -> pd.DataFrame:
    """What these models had proposed, where a person has since made it their own by editing it."""
    source = """annotation a INDEXED BY annotation_by_removal
        WHERE a.removed_by IS NOT NULL AND NOT a.live
            AND a.origin IN (SELECT value FROM json_each(?))
            AND EXISTS (SELECT 1 FROM annotation WHERE id = a.id AND live AND origin = ?)"""
    return rows_where(connection, source, [json.dumps(origins), PERSON])


def retired(connection: sqlite3.Connection, files: list[str]) -> pd.DataFrame:
    """The rows from these files that a person has since edited or deleted."""
    source = """annotation a INDEXED BY annotation_by_removal JOIN step s ON s.id = a.removed_by
        WHERE a.removed_by IS NOT NULL AND NOT a.live AND NOT s.undone
            AND s.action NOT LIKE 'read %' AND a.file IN (SELECT value FROM json_each(?))"""
    return rows_where(connection, source, [json.dumps(files)])


class UndoStep:
    """The changes of one edit, inside its transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        (self.id,) = connection.execute(NEXT_TURN).fetchone()
        query = "SELECT coalesce(max(row), 0) + 1 FROM annotation"
        (self.first_row,) = connection.execute(query).fetchone()
        self.added = self.removed = 0

    def insert(self, rows: pd.DataFrame) -> np.ndarray:
        """Store rows, and give their ids. One that has an `id` is that annotation's new state."""
        numbers = self.first_row + self.added + np.arange(len(rows))
        rows = rows.reindex(columns=list(TYPES))
        ids = np.where(rows["id"].isna(), numbers, rows["id"]).astype(np.int64)
        lengths = (rows["end"] - rows["start"]).to_numpy(float)
        reach = REACHES[np.searchsorted(REACHES, lengths * 1.001)]
        # SQLite stores NaN as NULL.
        columns = [rows[name].to_numpy(object, na_value=math.nan) for name in list(TYPES)[1:]]
        self.connection.executemany(
            f"INSERT INTO annotation (row, {', '.join(TYPES)}, reach) "
            f"VALUES ({', '.join('?' * (len(TYPES) + 2))})",
            zip(numbers.tolist(), ids.tolist(), *columns, reach.tolist(), strict=True),
        )
        self.added += len(rows)
        return ids

    def remove(self, rows: pd.DataFrame) -> None:
        self.removed += self.connection.executemany(
            "UPDATE annotation SET live = 0, removed_by = ? WHERE row = ? AND live",
            zip(repeat(self.id), rows.index.tolist()),
        ).rowcount

    def replace(self, rows: pd.DataFrame) -> None:
        """Store new states of rows that were read in this step."""
        self.remove(rows)
        self.insert(rows.assign(file=None))


@contextmanager
def step(database: Database, action: str) -> Iterator[UndoStep]:
    """One edit. It is on disk when the block ends, and in the history if it changed anything."""
    with database.write() as connection:
        connection.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        made = UndoStep(connection)
        try:
            yield made
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object!r} is not valid Unicode text.") from error
        if made.added or made.removed:
            connection.execute(
                "INSERT INTO step VALUES (?, ?, 0, ?, datetime('now'), ?, ?, ?, ?)",
                [made.id, made.id, _writer(), action, made.first_row, made.added, made.removed],
            )


def undo(database: Database) -> str | None:
    """This process's own edits go first, so that it does not undo another notebook's."""
    query = "SELECT * FROM step WHERE NOT undone ORDER BY writer = :me DESC, id DESC LIMIT 1"
    return _turn_over(database, query)


def redo(database: Database) -> str | None:
    query = """
        SELECT * FROM step s WHERE undone AND NOT EXISTS (
            SELECT 1 FROM step WHERE id > s.turn AND writer IN (:me, s.writer))
        ORDER BY writer = :me DESC, turn DESC LIMIT 1"""
    return _turn_over(database, query)


def _turn_over(database: Database, query: str) -> str | None:
    with database.write() as connection:
        found = connection.execute(query, {"me": _writer()}).fetchone()
        if found is None:
            return None
        added = "row >= :first_row AND row < :first_row + :added", found["added"]
        removed = "removed_by = :id", found["removed"]
        (going, count), (coming, _) = (removed, added) if found["undone"] else (added, removed)
        update = "UPDATE annotation SET live = {} WHERE {}"
        if connection.execute(update.format(0, f"live AND {going}"), dict(found)).rowcount != count:
            raise InputError(
                f"Another process has since changed the annotations of {found['action']!r}, so "
                f"it cannot be {'redone' if found['undone'] else 'undone'}."
            )
        connection.execute(update.format(1, coming), dict(found))
        connection.execute(
            f"UPDATE step SET undone = NOT undone, writer = ?, turn = ({NEXT_TURN}) WHERE id = ?",
            [_writer(), found["id"]],
        )
        return found["action"]


def _writer() -> str:
    return f"{_RUN}-{os.getpid()}"
