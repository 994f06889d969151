"""Finding the table in a file: its separator, its header, and the rows that are not data."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from ...._base.errors import InputError
from ...fields import Where
from ..common.numbers import HERTZ, SECONDS, is_number
from ..common.source import MOST_CELLS, MOST_COLUMNS, at_line
from . import cells, columns
from .cells import CellRows
from .columns import AUDIO_NAME

_RESTATED = "restated"
_TOTAL = re.compile(r"(grand )?(totals?|sum)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    """Text, indexed by line."""
    where: Where
    header_line: int
    separator: str = ""
    has_header: bool = True


def with_header(name: str, text: str, chosen: Mapping[str, str | None]) -> Table | None:
    heads = {separator: cells.head(text, separator) for separator in cells.SEPARATORS}
    headers = [
        (-_fit(rows[line]), line, separator)
        for separator, rows in heads.items()
        if (line := header_line(rows, chosen))
    ]
    if not headers:
        return None
    _, line, separator = min(headers)
    return under_header(cells.split(name, text, separator, line), at_line(name), separator)


def without_header(name: str, text: str) -> Table | None:
    """A DCASE list or ELAN's text, whose columns are known from where its times stand."""
    for separator in "\t;,":
        rows = {
            line: row
            for line, row in cells.head(text, separator).items()
            if not cells.is_remark(row) and (any(row[1:]) or AUDIO_NAME.search(row[0]))
        }
        headers = [header for row in rows.values() if (header := _implied_header(row))]
        # A first row with neither a file nor a number is a header in unknown words.
        if headers and any(is_number(c) or AUDIO_NAME.search(c) for c in rows[min(rows)]):
            widest = max(headers, key=lambda header: (len(header), "start (ms)" not in header))
            body = {0: widest} | cells.split(name, text, separator, min(rows))
            for line, row in rows.items():
                if any(row[len(body[0]) :]) and len(row) == len(rows[min(rows)]):
                    raise InputError(
                        f"{name}, line {line}: the table has no header, so its {len(row)} columns "
                        "are unknown. Add a first line that names each, such as "
                        "start,value,duration,label for the regions of Sonic Visualiser."
                    )
            table = under_header(body, at_line(name), separator)
            known = table.cells.loc[:, ~table.cells.columns.str.startswith(_RESTATED)]
            return replace(table, cells=known, header_line=min(rows), has_header=False)
    return None


def header_line(rows: CellRows, chosen: Mapping[str, str | None]) -> int | None:
    """Of the rows that could be the header, the first with the most known names."""
    first = islice(rows.items(), cells.HEAD_ROWS)
    lines = [line for line, row in first if columns.is_header(row[:MOST_COLUMNS], chosen)]
    return max(lines, key=lambda line: _fit(rows[line]), default=None)


def under_header(rows: CellRows, where: Where, separator: str = "") -> Table:
    """The table whose header is the first of `rows`."""
    first, header = next(iter(rows.items()))
    while len(header) > 1 and not header[-1]:
        header = header[:-1]
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{where(first)}: it has more than {MOST_COLUMNS:,} columns.")
    width = len(header)
    if width * len(rows) > MOST_CELLS:
        raise InputError(f"{where(first)}: the table has more than {MOST_CELLS:,} cells. Split it.")
    body = {
        line: row
        for line, row in rows.items()
        if not (row[0] == header[0] and row[:width] == header) and not cells.is_remark(row)
    }
    names = [cells.unguarded(each) for each in header]
    if body and (units := _units(body[min(body)], names)):
        del body[min(body)]
        names = [f"{n} ({unit})" if unit else n for n, unit in zip(names, units, strict=True)]
    if len(body) > 1 and _is_total(body[max(body)]):
        del body[max(body)]
    for line, row in body.items():
        if len(row) != width:
            if any(row[width:]):
                hint = " A comma inside a cell needs quotation marks." if separator == "," else ""
                raise InputError(
                    f"{where(line)}: it has more cells than the {width} columns.{hint}"
                )
            body[line] = row[:width] + [""] * (width - len(row))
    grid = np.array(list(body.values()), object).reshape(-1, width)
    table = pd.DataFrame(grid, pd.Index(list(body), dtype=int), _distinct(names), dtype=object)
    return Table(table, where, first, separator)


def _fit(header: list[str]) -> int:
    return len({columns.parsed(cell)[0] for cell in header[:MOST_COLUMNS]} & columns.RANKS.keys())


def _is_total(row: list[str]) -> bool:
    first, *others = filter(None, row)
    return bool(_TOTAL.fullmatch(first)) and all(map(is_number, others))


def _units(row: list[str], header: list[str]) -> list[str] | None:
    """The row under the header, if it gives the units of the times in place of numbers."""
    units = [cell.strip("()[] ").lower() for cell in row] + [""] * len(header)
    fields = [columns.RANKS.get(columns.parsed(name)[0], ("", 0))[0] for name in header]
    times = [unit for unit, f in zip(units, fields, strict=False) if f in ("start", "end", "time")]
    if not any(times) or not all(unit in SECONDS for unit in times if unit):
        return None
    known = SECONDS | HERTZ
    return [
        unit if unit in known and not columns.parsed(name)[1] else ""
        for unit, name in zip(units, header, strict=False)
    ]


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name in distinct:
            name += f" {number}"
        distinct[name] = None
    return list(distinct)


def _implied_header(row: list[str]) -> list[str] | None:
    return _elan_header(row) or _dcase_header(row)


def _elan_header(row: list[str]) -> list[str] | None:
    """A tier, maybe a speaker, each time in one to three forms, the text, and maybe the file."""
    own = list(takewhile(lambda cell: not cell.lower().endswith(".eaf"), row))
    while len(own) > 2 and not own[-1] and not is_number(own[-2]):
        own.pop()
    if len(own) < 5 or is_number(own[0]) or AUDIO_NAME.search(own[0]):
        return None
    before = ["tier"] if is_number(own[1]) else ["tier", "participant"]
    times = own[len(before) : -1]
    if not all(map(is_number, times)):
        return None
    forms = len({(":" in cell, cell.isdigit()) for cell in times})
    # A spreadsheet saves 10.0 as 10, which looks like a further form.
    fitting = [n for n in range(forms, 0, -1) if len(times) in (2 * n, 3 * n)]
    if not fitting:
        return None
    header = [_RESTATED] * len(times)
    unit = " (ms)" if all(map(str.isdigit, times)) else ""
    header[0], header[fitting[0]] = f"start{unit}", f"end{unit}"
    return [*before, *header, "label", *[_RESTATED] * (len(row) - len(own))]


def _dcase_header(row: list[str]) -> list[str] | None:
    shape = "".join("n" if is_number(cell) else "t" for cell in row[:9])
    named, times = bool(AUDIO_NAME.search(row[0])), ["onset", "offset", "event_label"]
    if shape.startswith("tnn") and (named or len(shape) == 4):
        return ["filename", *times]
    if shape.startswith("ttnn") and named:
        more = ["score" if shape[n] == "n" else f"column {n + 1}" for n in range(5, len(shape))]
        return ["filename", "scene", *times, *more]
    if shape.startswith("nn"):
        return times
    return ["filename", "label"] if named and len(shape) == 2 else None
