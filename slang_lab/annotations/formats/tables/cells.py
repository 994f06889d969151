"""Text and workbooks as rows of cells, and cells that a spreadsheet will take as text."""

from __future__ import annotations

import csv
import io
import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...._base.errors import InputError
from ..common.numbers import is_number
from ..common.source import MOST_COLUMNS, NoLabelsError, check_rows, check_size

SEPARATORS = "\t,;|"
HEAD_ROWS = 100
HEAD_CHARACTERS = 1 << 18
SPREADSHEET_ERRORS = ("#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!")

CellRows = dict[int, list[str]]
"""The cells of each row that has any, by its line."""

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_RULE = re.compile(r"[-=_*:+ ]*")
_ACTIVE = re.compile(rf"""'*(?:\s*[=+\-@"]|(?:{"|".join(map(re.escape, SPREADSHEET_ERRORS))})$)""")


def guarded(text: str) -> str:
    """Text that cannot become a formula. A leading quotation mark could hide one."""
    return f"'{text}" if _ACTIVE.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _ACTIVE.match(text) else text


def is_remark(row: list[str]) -> bool:
    """A comment, a code fence, or a line that is only drawn across the table."""
    first = row[0]
    if first[:1].isalnum() or first in SPREADSHEET_ERRORS:
        return False
    if first[:1] == "#":
        return not any(row[1:]) or (first[1:2] in ("", " ") and not any(map(is_number, row)))
    return first.startswith("```") or all(map(_RULE.fullmatch, row))


def head(text: str, separator: str) -> CellRows:
    """The first rows, each line on its own, so that a stray quotation mark hides nothing."""
    lines = ((n, line) for n, line in enumerate(text[:HEAD_CHARACTERS].split("\n"), 1) if line)
    return {
        number: cells
        for number, line in islice(lines, HEAD_ROWS)
        if any(cells := _stripped(next(_reader([line[: csv.field_size_limit()]], separator))))
    }


def split(name: str, text: str, separator: str, first_line: int) -> CellRows:
    """The rows from `first_line` on."""
    check_rows(name, text.count("\n") - first_line)
    body = text.split("\n", first_line - 1)[-1]
    try:
        return _quoted_rows(name, body, separator, first_line)
    except InputError:
        if separator != "\t":
            raise
    # Raven and Audacity never quote, so there a quotation mark is just a character.
    lines = enumerate(body.split("\n"), first_line)
    return {number: cells for number, line in lines if any(cells := _stripped(line.split("\t")))}


def _quoted_rows(name: str, text: str, separator: str, first_line: int) -> CellRows:
    mark = re.escape(separator)
    swallowed = re.compile(rf"\n(?:[^\n]*{mark})?\d[\d.,:]{{0,30}}{mark}\d[\d.,:]{{0,30}}{mark}")
    # Strict reading would refuse the spaces that follow a closing quotation mark.
    padded = re.compile(rf'({mark}|^)( *"[^"\n]*") +(?={mark}|$)', re.MULTILINE)
    quoted = '"' in text
    text = padded.sub(r"\1\2", text) if '" ' in text else text
    reader, rows, line = _reader(io.StringIO(text), separator, strict=True), {}, first_line
    try:
        for row in reader:
            if quoted and any("\n" in cell and swallowed.search(cell) for cell in row):
                raise csv.Error("it runs on into the next rows")
            if any(cells := _stripped(row)):
                rows[line] = cells
            line = first_line + reader.line_num
    except csv.Error as error:
        cause = "a cell is too long" if "limit" in str(error) else "a quotation mark is not closed"
        raise InputError(f"{name}, line {line}: {cause} ({error}).") from error
    return rows


def _reader(lines: Any, separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _stripped(row: list[str]) -> list[str]:
    return list(map(str.strip, row))


def sheets(name: str, data: bytes) -> dict[str, CellRows]:
    """The visible sheets of an .xlsx workbook, with formulas as their last results."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(name, sum(each.file_size for each in archive.infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which do not matter.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return {
                sheet.title: _unmerged(dict(_sheet_rows(name, sheet)), sheet) for sheet in visible
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile, zlib and XML through.
        raise NoLabelsError(f"{name} is not an .xlsx workbook, or is damaged: {error}") from error


def _sheet_rows(name: str, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    for number, row in enumerate(sheet.iter_rows(), 1):
        check_rows(name, number)
        if any(cells := [_shown(cell) for cell in row[: MOST_COLUMNS + 1]]):
            yield number, cells


def _unmerged(rows: CellRows, sheet: Any) -> CellRows:
    """A cell that is merged down a column counts in each of its rows that has other content."""
    from openpyxl.utils import range_boundaries

    # Only openpyxl's slow mode lists merged cells, and that builds every cell that they cover.
    with sheet._get_source() as source:
        ranges = _MERGED.findall(source.read())
    lines = list(rows)
    for column, first, _, last in (range_boundaries(each.decode()) for each in ranges):
        if value := "".join(rows.get(first, [])[column - 1 : column]):
            for line in lines[bisect(lines, first) : bisect(lines, last)]:
                rows[line] += [""] * (column - len(rows[line]))
                rows[line][column - 1] = value
    return rows


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value % 1 == 0:
        zeros = cell.number_format if set(cell.number_format) == {"0"} else ""
        return str(int(value)).zfill(len(zeros))
    return str(value).strip()
