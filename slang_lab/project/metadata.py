"""`project.metadata`: what a person says of recordings, such as their site."""

from __future__ import annotations

import json
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError, SlangWarning
from .._base.progress import counted, say
from ..annotations import deployments, fields
from ..annotations.deployments import DATES, DEGREES, KEYS, column_name, role
from ..annotations.formats.tables.layout import Table
from .annotations import journal, verdicts
from .catalog import Catalog
from .database import STANDING, Database
from .recording import Recording
from .selectors import FIELD, Selector

RESERVED = {
    *fields.NOT_PROPERTIES,
    *("duration", "sample_rate", "channels", "started_at", "utc_offset", "band", "problem"),
    *("hour", "day", "week", "night", "sunrise", "sunset", "verdict", "clock_time"),
    *("count", "hours", "per_hour", "confirmed", "unchecked", "checked", "threshold", "precision"),
}
"""Names that tables of recordings, spans and rates have of their own."""
COLUMNS = ("recording", "folder", "pattern", "since", "until", "properties", "file")


class Statement(NamedTuple):
    """One stored row: `key` is a recording's id, a folder or a pattern."""

    kind: str
    key: Any
    since: datetime | None
    until: datetime | None
    values: dict[str, Any]

    def stored(self, file: str | None) -> tuple[Any, ...]:
        keys = (self.key if kind == self.kind else None for kind in KEYS)
        dates = (each and each.isoformat() for each in (self.since, self.until))
        return (*keys, *dates, json.dumps(self.values), file)


class Metadata:
    """Columns of your own for the recordings: a site, a machine, a patient or a room.

    They appear in `project.recordings`. What is said of a folder or a pattern also holds for
    recordings that are added later. A later edit wins over an earlier one.

    Examples
    --------
    >>> project.metadata.set("dawn.wav", site="wood", latitude=48.4, longitude=2.7)
    >>> project.metadata.table(), project.metadata.columns
    >>> project.metadata.undo()
    >>> project.metadata.redo()
    """

    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database, self._catalog = database, catalog

    def __repr__(self) -> str:
        return f"<Metadata: {', '.join(self.columns) or 'none yet'}>"

    def read(
        self,
        sheet: pd.DataFrame | str | os.PathLike[str],
        *,
        key: str | None = None,
        day_first: bool | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        tab: str | None = None,
    ) -> pd.DataFrame:
        """Take columns from a table or a deployment sheet: all of it, or nothing.

        Reading a file of the same name again replaces what it said before.

        Parameters
        ----------
        sheet : DataFrame, str or Path
            A table, or a CSV or .xlsx file. Columns such as `from` and `to` limit a row to the
            recordings that began on those days, for a recorder that moved.
        key : str, optional
            The column that says which recordings a row is for. By default it is `recording`,
            `folder` or `pattern`, or else the one whose values are found in the recordings' names.
        day_first : bool, optional
            Whether 01/05/2024 is in May, where nothing in the sheet shows it.
        decimal : {".", ","}, optional
            The decimal mark, where nothing in the sheet shows whether 1,500 is 1.5.
        encoding : str, optional
            For text that is not UTF-8 or UTF-16, such as "cp1252".
        tab : str, optional
            Which sheet of a workbook, where several hold tables.

        Returns
        -------
        DataFrame
            What found no partner, of which it also warns: the `kind`, "row" or "recording", and
            its `name`. It is empty if everything did.

        Examples
        --------
        >>> sheet = pd.DataFrame({"pattern": ["d*", "*night*"], "site": ["wood", "yard"]})
        >>> project.metadata.read(sheet)
        """
        if decimal is not None:
            checks.choice("decimal mark", decimal, ".,")
        table, selector = (
            deployments.read_sheet(sheet, encoding, tab),
            Selector(self._catalog.all()),
        )
        key, kind = _key(table, selector, key)
        lines = _statements(table, selector, key, kind, day_first, decimal)
        reached = {
            line: {at for it in own for at in _reach(it, selector)} for line, own in lines.items()
        }
        covered = set().union(*reached.values())
        if not covered:
            raise InputError(
                f"No row fits any recording by its {key} and dates, so nothing was changed. The "
                f"first has {table.cells[key].iloc[0]!r}{_example(selector)}."
            )
        file = None if isinstance(sheet, pd.DataFrame) else Path(sheet).name
        # The narrower statement, and of two deployments the later one, is stored last and wins.
        ordered = sorted(
            (each for own in lines.values() for each in own),
            key=lambda it: (
                len(str(it.key).strip("*")) * (kind != "recording"),
                it.since or datetime.min,
            ),
        )
        self._store(f"read metadata from {file or 'a table'}", ordered, file)
        lonely = [("row", table.cells[key][line]) for line, found in reached.items() if not found]
        lonely += [
            ("recording", it.name) for at, it in enumerate(selector.recordings) if at not in covered
        ]
        say(f"Described {counted(len(covered), 'recording')} by the column {key!r}.")
        return _reported(pd.DataFrame(lonely, columns=["kind", "name"], dtype=str))

    def set(
        self,
        recordings: str | Iterable[str] | None = None,
        /,
        *,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        **values: Any,
    ) -> None:
        """Give recordings values by hand, or take them from their names.

        Parameters
        ----------
        recordings : str or list of str, optional
            Names, folders or patterns such as ``"S4A*"``. By default all. A word in braces takes
            that part of each name as a column, as in ``"{site}_*"`` or ``"{site}/*"``.
        since, until : str or datetime, optional
            Only recordings that began on these days or between them, as in "2024-05-18".
        **values : str, float or None
            A value for each column. None takes it away.

        Examples
        --------
        >>> project.metadata.set("{place}.wav", observer="AB")
        """
        selector = Selector(self._catalog.all())
        given = "*" if recordings is None else recordings
        texts = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
        names = [name for text in texts for name in FIELD.findall(str(text))] + list(values)
        if not names:
            raise InputError("Give a value, as in site='wood', or a pattern such as '{site}_*'.")
        for name in (name for name in names if column_name(name) in RESERVED):
            raise InputError(f"{name!r} is a column of the project's own. Choose another name.")
        plain = {column_name(name): deployments.plain(value) for name, value in values.items()}
        for name in (name for name in DEGREES if plain.get(name) is not None):
            plain[name] = deployments.degrees(name, plain[name], "Metadata")
        bounds = {"since": since, "until": until}
        written = {name: pd.Series([str(each or "")]) for name, each in bounds.items()}
        (first,), (last,) = deployments.moments(written, lambda _: "Metadata", None).values()
        statements = []
        for text in map(str, texts):
            kind, found = selector.understood(text)
            keys = [selector.recordings[at].id for at in found] if kind == "recording" else [text]
            statements += [Statement(kind, each, first, last, plain) for each in keys]
        if not any(_reach(each, selector) for each in statements):
            raise InputError("None of these recordings began on those days. Nothing was changed.")
        self._store(f"set {', '.join(dict.fromkeys(names))}", statements, None)

    def table(self) -> pd.DataFrame:
        """The metadata alone.

        Returns
        -------
        DataFrame
            A row per `recording`, with each column that any of them has a value in.
        """
        recordings = self._catalog.all()
        names = pd.Series([each.name for each in recordings], name="recording", dtype=str)
        return pd.concat([names, self.of(recordings)], axis=1)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self.table().columns[1:])

    def undo(self) -> str | None:
        """Take back the last edit. Metadata, clocks and annotations share one history.

        Returns
        -------
        str or None
            What the edit was, or None if there is none.
        """
        return journal.undo(self._database, verdicts.clash)

    def redo(self) -> str | None:
        """Make the edit that was last undone again.

        Returns
        -------
        str or None
            What the edit was, or None if there is none.
        """
        return journal.redo(self._database, verdicts.clash)

    def having(self, wanted: Mapping[str, Any]) -> list[str]:
        """The recordings that have, in each of some columns, a value or one of several."""
        table = self.table()
        is_kept = pd.Series(True, table.index)
        for name, given in checks.instance("metadata", wanted, dict).items():
            column = table[checks.choice("column", column_name(name), list(table))].astype(object)
            texts = column.map(lambda each: str(deployments.plain(each)))
            values = [str(deployments.plain(each)) for each in np.ravel(np.array(given, object))]
            is_kept &= texts.isin([checks.choice(name, each, texts.unique()) for each in values])
        return table["recording"][is_kept].tolist()

    def of(self, recordings: Sequence[Recording]) -> pd.DataFrame:
        """The columns for these recordings, in their order."""
        selector = Selector(recordings)
        columns: dict[str, dict[int, Any]] = defaultdict(dict)
        query = f"SELECT * FROM metadata WHERE {STANDING} ORDER BY row"
        for row in self._database.read(query):
            kind = next(kind for kind in KEYS if row[kind] is not None)
            since, until = (row[name] and datetime.fromisoformat(row[name]) for name in DATES)
            statement = Statement(kind, row[kind], since, until, json.loads(row["properties"]))
            reached = _reach(statement, selector)
            for name, value in statement.values.items():
                columns[name].update(dict.fromkeys(reached, value))
            if kind == "pattern" and FIELD.search(statement.key):
                parts = selector.parts(statement.key)
                for name in FIELD.findall(statement.key):
                    columns[column_name(name)].update({at: parts[at][name] for at in reached})
        rows = pd.RangeIndex(len(recordings))
        typed = {name: _column(values, rows) for name, values in columns.items()}
        return pd.DataFrame({name: it for name, it in typed.items() if it.notna().any()}, rows)

    def _store(self, action: str, statements: list[Statement], file: str | None) -> None:
        rows = [each.stored(file) for each in statements]
        own = f"file = ? AND {STANDING}"
        with journal.step(self._database, action) as step:
            query = f"SELECT {', '.join(COLUMNS)} FROM metadata WHERE {own} ORDER BY row"
            # A sheet that has not changed leaves alone what has been corrected by hand since.
            if rows != list(map(tuple, step.connection.execute(query, [file]))):
                update = f"UPDATE metadata SET removed_by = ? WHERE {own}"
                step.connection.execute(update, [step.id, file])
                step.append("metadata", COLUMNS, rows)


def _reach(statement: Statement, selector: Selector) -> list[int]:
    kind, key, since, until, _ = statement
    found = selector.with_id(key) if kind == "recording" else selector.matches(kind, key)
    if not (since or until):
        return found
    starts = ((at, selector.recordings[at].clock.started_at) for at in found)
    return [at for at, t in starts if t and (since or t) <= t < (until or datetime.max)]


def _column(values: dict[int, Any], rows: pd.Index) -> pd.Series:
    present = {at: value for at, value in values.items() if value is not None}
    kinds = {type(each) for each in present.values()}
    if kinds <= {int, float} or kinds == {bool}:
        kind = "boolean" if bool in kinds else "float64" if float in kinds else "Int64"
        return pd.Series(present, dtype=kind).reindex(rows)
    return pd.Series({at: str(it) for at, it in present.items()}, dtype=str).reindex(rows)


def _key(table: Table, selector: Selector, asked: str | None) -> tuple[str, str]:
    """The column that names the recordings, and which of `KEYS` it holds."""
    names = list(table.cells)
    if asked is not None:
        names = [checks.choice("column", column_name(asked), names)]
    named = [name for kind in KEYS for name in names if role(name, KEYS) == kind]

    def fit(name: str, kind: str) -> tuple[int, int, bool]:
        found = [selector.matches(kind, cell) for cell in table.cells[name].unique() if cell]
        is_usual = role(name, KEYS) == kind
        return len(set().union(*found)), sum(map(bool, found)), is_usual

    # A year or a height may turn up in a name by chance, so numbers serve only when asked for.
    worded = [name for name in names if asked or table.cells[name].str.contains(r"[^\W\d]").any()]
    candidates = named[:1] or [name for name in worded if not role(name, DATES | DEGREES)]
    fits = {(name, kind): fit(name, kind) for name in candidates for kind in KEYS}
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or not (fits[best][0] or named or asked):
        raise InputError(
            f"No column of {', '.join(map(repr, names))} names recordings or their folders"
            f"{_example(selector)}. Call one `recording`, `folder` or `pattern`, or give key=."
        )
    return best


def _example(selector: Selector) -> str:
    if not selector.recordings:
        return ", and the project has no recordings yet"
    return f", and the recordings have names such as {selector.recordings[0].name!r}"


def _statements(
    table: Table,
    selector: Selector,
    key: str,
    kind: str,
    day_first: bool | None,
    decimal: str | None,
) -> dict[int, list[Statement]]:
    """What each line of the sheet says."""
    cells = table.cells
    dated = {} if kind == "recording" else {role(name, DATES): name for name in cells.columns[::-1]}
    written = {edge: cells[dated[edge]] for edge in DATES if edge in dated}
    for edge, time in ("since", "start_time"), ("until", "end_time"):
        if edge in written and time in cells:
            written[edge] = (
                written[edge].str.removesuffix(" 00:00:00") + " " + cells[time]
            ).str.strip()
    dates = deployments.moments(written, table.where, day_first)
    spent = [dated[edge] for edge in written] + [key] * bool(role(key, KEYS))
    columns = {
        f"sheet_{name}" if name in RESERVED else name: deployments.typed(table, name, decimal)
        for name in cells.columns.drop(spent)
    }
    if not columns:
        raise InputError(f"{table.where(table.header_line)}: it needs a column besides {key!r}.")
    lines, by_key = {}, defaultdict(list)
    for at, (line, text) in enumerate(cells[key].items()):
        since, until = (dates[edge][at] if edge in dates else None for edge in DATES)
        if since and until and until <= since:
            raise InputError(f"{table.where(line)}: it ends before it begins.")
        values = {name: each[at] for name, each in columns.items() if each[at] is not None}
        keys: list[Any] = [text] if text else []
        if kind == "recording":
            keys = [selector.recordings[it].id for it in selector.matches(kind, text)]
        lines[line] = [Statement(kind, each, since, until, values) for each in keys]
        for each in lines[line]:
            by_key[str(each.key).casefold()].append((line, each))
    for rows in by_key.values():
        distinct = {repr(each): (line, each) for line, each in rows}.values()
        for (_, first), (line, second) in combinations(distinct, 2):
            if name := _contradiction(first, second):
                raise InputError(
                    f"{table.where(line)}: its {name} differs from an earlier row's for "
                    f"{cells[key][line]!r}. Give each row its dates, or a folder of its own."
                )
    return lines


def _contradiction(first: Statement, second: Statement) -> str | None:
    """A column in which two rows differ, unless one deployment simply follows the other."""
    early, late = sorted((first, second), key=lambda each: each.since or datetime.min)
    # On the day on which a recorder is moved, both rows may claim it.
    shared = (early.until or late.since or datetime.max) - (late.since or datetime.min)
    if late.since != early.since and shared <= timedelta(days=1):
        return None
    return next(
        (k for k, value in first.values.items() if second.values.get(k, value) != value), None
    )


def _reported(lonely: pd.DataFrame) -> pd.DataFrame:
    parts = [
        f"{counted(len(own), str(kind))} "
        f"({', '.join(map(repr, own[:3]))}{', ...' * (len(own) > 3)})"
        for kind, own in lonely.groupby("kind", sort=False)["name"]
    ]
    if parts:
        warnings.warn(f"No partner was found for {' or '.join(parts)}.", SlangWarning, stacklevel=3)
    return lonely
