"""Annotation rows in SQLite: found by time, and changed in steps that can be undone."""

from __future__ import annotations

import json
import math
import os
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ..._base.files import DAMAGED
from ...annotations.fields import PERSON
from ..database import Database
from .checksums import checksums

EVENT, REJECTION, REVIEWED = "event", "rejection", "reviewed"
GROUPING = "grouping"
"""Not an annotation, but an edit of unit types or patterns, kept here to share the history."""
SEARCHED = "searched"
"""Nor is this: it says that a model has heard a recording, for a JSON list of labels."""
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
TEXTS = [name for name, kind in TYPES.items() if kind is object]
REACHES = 8.0 ** np.arange(12)
CACHE_KIB = 64_000
NEXT_TURN = "SELECT coalesce(max(turn), 0) + 1 FROM step"
ROWS_SEALED_AT_ONCE = 100_000
_ADDED = "row >= :first_row AND row < :first_row + :added"
_RUN = uuid.uuid4().hex[:12]


def rows_where(connection: sqlite3.Connection, source: str, values: Any = ()) -> pd.DataFrame:
    """The rows of `source`, which calls the table `a`, indexed by their row numbers."""
    index, columns, stored = _cells(connection, source, values)
    wrong = checksums(columns.values()) != stored
    if (wrong & pd.notna(stored)).any():
        raise sqlite3.DatabaseError(DAMAGED)
    return pd.DataFrame({name: pd.Series(columns[name], index, TYPES[name]) for name in TYPES})


def _cells(
    connection: sqlite3.Connection, source: str, values: Any
) -> tuple[pd.Index, dict[str, np.ndarray], np.ndarray]:
    """Row numbers, typed columns and stored checksums."""
    cursor = connection.cursor()
    cursor.row_factory = None
    query = f"SELECT a.row, a.checksum, {', '.join(f'a.{name}' for name in TYPES)} FROM {source}"
    found = cursor.execute(query, values).fetchall()
    numbers, stored, *cells = np.array(found, object).reshape(-1, len(TYPES) + 2).T
    try:
        columns = {name: cell.astype(TYPES[name]) for name, cell in zip(TYPES, cells, strict=True)}
    except (TypeError, ValueError, OverflowError) as error:
        raise sqlite3.DatabaseError(DAMAGED) from error
    return pd.Index(numbers.astype(np.int64)), columns, stored


def seal(connection: sqlite3.Connection) -> None:
    """Give the rows of an older format their checksums."""
    source, last = "annotation a WHERE row > ? ORDER BY row LIMIT ?", 0
    while len((found := _cells(connection, source, [last, ROWS_SEALED_AT_ONCE]))[0]):
        numbers, sums = found[0].tolist(), checksums(found[1].values()).tolist()
        update = "UPDATE annotation SET checksum = ? WHERE row = ?"
        connection.executemany(update, zip(sums, numbers, strict=True))
        last = numbers[-1]


def forget(connection: sqlite3.Connection, recording: int) -> None:
    """Drop a recording's rows, and leave the steps that touched others as they were."""
    rows = "annotation WHERE recording = :recording"
    added = "row >= first_row AND row < first_row + added"
    connection.execute(
        f"""UPDATE step
        SET removed = removed - (SELECT count(*) FROM {rows} AND removed_by = step.id)
        WHERE id IN (SELECT removed_by FROM {rows})""",
        {"recording": recording},
    )
    connection.execute(
        f"""UPDATE step SET first_row = first_row + added, added = 0
        WHERE EXISTS (SELECT 1 FROM {rows} AND {added})
            AND NOT EXISTS (SELECT 1 FROM annotation WHERE recording != :recording AND {added})""",
        {"recording": recording},
    )
    connection.execute(f"DELETE FROM {rows}", {"recording": recording})


def overlapping(
    connection: sqlite3.Connection,
    kinds: Iterable[str],
    windows: Iterable[tuple[int, float, float]],
    labels: list[str] | None = None,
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
    if labels is not None:
        source += " AND a.label IN (SELECT value FROM json_each(:labels))"
        values["labels"] = labels
    return rows_where(connection, source, {name: json.dumps(v) for name, v in values.items()})


def having(connection: sqlite3.Connection, kinds: list[str], recordings: pd.Series) -> list[int]:
    """Those of these ids of recordings that have a live row of one of the kinds."""
    query = """SELECT r.value FROM json_each(?) r WHERE EXISTS (
        SELECT 1 FROM json_each(?) k CROSS JOIN annotation a INDEXED BY annotation_by_time
        WHERE a.live AND a.kind = k.value AND a.recording = r.value)"""
    values = [json.dumps(recordings.unique().tolist()), json.dumps(kinds)]
    return [key for (key,) in connection.execute(query, values)]


def of_kind(
    connection: sqlite3.Connection, kind: str, labels: list[str] | None = None
) -> pd.DataFrame:
    source = "annotation a WHERE live AND kind = ?"
    if labels is None:
        return rows_where(connection, source, [kind])
    source += " AND label IN (SELECT value FROM json_each(?))"
    return rows_where(connection, source, [kind, json.dumps(labels)])


def labels(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT DISTINCT label FROM annotation WHERE live AND kind = ? ORDER BY label"
    return [label for (label,) in connection.execute(query, [EVENT])]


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


def earlier_states(connection: sqlite3.Connection, ids: list[int]) -> pd.DataFrame:
    """What these annotations were before they were changed."""
    source = """annotation a JOIN step s ON s.id = a.removed_by
        WHERE NOT a.live AND NOT s.undone AND a.id IN (SELECT value FROM json_each(?))"""
    return rows_where(connection, source, [json.dumps(ids)])


class UndoStep:
    """The changes of one edit, inside its transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        (self.id,) = connection.execute(NEXT_TURN).fetchone()
        query = """SELECT max(coalesce((SELECT max(row) FROM annotation), 0) + 1,
            coalesce((SELECT first_row + added FROM step ORDER BY id DESC LIMIT 1), 0))"""
        (self.first_row,) = connection.execute(query).fetchone()
        self.added = self.removed = 0

    def insert(self, rows: pd.DataFrame) -> np.ndarray:
        """Store rows, and give their ids. One that has an `id` is that annotation's new state."""
        numbers = self.first_row + self.added + np.arange(len(rows))
        if rows.empty:
            return numbers
        rows = rows.reindex(columns=list(TYPES))
        columns = {
            name: rows[name].astype(object).to_numpy(object, na_value=None, copy=True)
            if name in TEXTS
            else rows[name].to_numpy(float, na_value=math.nan)  # SQLite stores NaN as NULL.
            for name in TYPES
        }
        ids = columns["id"] = np.where(np.isnan(columns["id"]), numbers, columns["id"]).astype(int)
        reach = REACHES[np.searchsorted(REACHES, (columns["end"] - columns["start"]) * 1.001)]
        cells = [numbers, reach, checksums(columns.values()), *columns.values()]
        self.connection.executemany(
            f"INSERT INTO annotation (row, reach, checksum, {', '.join(TYPES)}) "
            f"VALUES ({', '.join('?' * len(cells))})",
            zip(*(each.tolist() for each in cells), strict=True),
        )
        self.added += len(rows)
        return ids

    def append(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Store rows of another table, which count while they are `STANDING`."""
        self.connection.executemany(
            f"INSERT INTO {table} (added_by, {', '.join(columns)}) "
            f"VALUES (?{', ?' * len(columns)})",
            ((self.id, *row) for row in rows),
        )
        self.added += len(rows)  # Their numbers stay unused among the annotations.

    def remove(self, rows: pd.DataFrame) -> None:
        # What this step itself has added was never there, for its undoing as for any reader.
        own = rows.index >= self.first_row
        delete = "DELETE FROM annotation WHERE row = ?"
        self.connection.executemany(delete, zip(rows.index[own].tolist()))
        self.removed += self.connection.executemany(
            "UPDATE annotation SET live = 0, removed_by = ? WHERE row = ? AND live",
            zip(repeat(self.id), rows.index[~own].tolist()),
        ).rowcount

    def replace(self, rows: pd.DataFrame) -> None:
        """Store new states of rows that were read in this step."""
        self.remove(rows)
        self.insert(rows)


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


Clash = Callable[[sqlite3.Connection, pd.DataFrame, int], bool]
"""Whether rows would repeat or contradict a live one, from the given row number on."""


def undo(database: Database, clash: Clash) -> str | None:
    """This process's own edits go first, so that it does not undo another notebook's."""
    query = """SELECT * FROM step WHERE NOT undone AND added + removed
        ORDER BY writer = :me DESC, id DESC LIMIT 1"""
    return _turn_over(database, query, clash)


def redo(database: Database, clash: Clash) -> str | None:
    query = """
        SELECT * FROM step s WHERE undone AND added + removed AND NOT EXISTS (
            SELECT 1 FROM step WHERE id > s.turn AND writer IN (:me, s.writer))
        ORDER BY writer = :me DESC, turn DESC LIMIT 1"""
    return _turn_over(database, query, clash)


def _turn_over(database: Database, query: str, clash: Clash) -> str | None:
    with database.write() as connection:
        found = connection.execute(query, {"me": _writer()}).fetchone()
        if found is None:
            return None
        values, removed = dict(found), "removed_by = :id"
        going, coming = (removed, _ADDED) if found["undone"] else (_ADDED, removed)
        query = f"SELECT count(*) FROM annotation WHERE {going}"
        expected = found["removed"] if found["undone"] else _one(connection, query, values)
        update = "UPDATE annotation SET live = {} WHERE {}"
        gone = connection.execute(update.format(0, f"live AND {going}"), values).rowcount
        later = _one(
            connection, "SELECT min(first_row) FROM step WHERE id > :id AND NOT undone", values
        )
        if gone != expected or (
            later
            and clash(
                connection, rows_where(connection, f"annotation a WHERE {coming}", values), later
            )
        ):
            raise InputError(
                f"Another process has since changed the annotations of {found['action']!r}, so "
                f"it cannot be {'redone' if found['undone'] else 'undone'}."
            )
        connection.execute(update.format(1, coming), values)
        connection.execute(
            f"UPDATE step SET undone = NOT undone, writer = ?, turn = ({NEXT_TURN}) WHERE id = ?",
            [_writer(), found["id"]],
        )
        return found["action"]


def _one(connection: sqlite3.Connection, query: str, values: Any) -> Any:
    return connection.execute(query, values).fetchone()[0]


def _writer() -> str:
    return f"{_RUN}-{os.getpid()}"
