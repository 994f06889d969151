"""A sheet that describes recordings: which ones each row is for, from when, and what it says."""

from __future__ import annotations

import math
import os
import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from dateutil import parser

from .._base.errors import InputError, unknown
from . import fields
from .fields import Where
from .formats.common import numbers
from .formats.common.source import at_line, decoded, read_bytes
from .formats.tables import cells, layout

KEYS = {
    "recording": "recording recordings recording_name file files filename file_name path file_path",
    "folder": "folder folders folder_name directory dir",
    "pattern": "pattern name_pattern file_pattern glob",
}
DATES = {
    "since": "since from date_from start start_date date_start begin deployed date_deployed "
    "deployed_on deployment_date deployment_start first_day",
    "until": "until to date_to end end_date date_end retrieved date_retrieved retrieved_on "
    "retrieval_date collected deployment_end last_day",
}
DEGREES = {
    "latitude": "latitude lat decimallatitude decimal_latitude lat_dd latitude_dd",
    "longitude": "longitude lon long lng decimallongitude decimal_longitude lon_dd longitude_dd",
}
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "-", "<NA>")
SPREADSHEET_EPOCH = datetime(1899, 12, 30)

_POSITION = re.compile(
    r"(?:^|_)(?:lat|lon|long|lng|x|y|utm|mgrs|gps|wkt|grid_?ref\w*)(?:_|$)"
    r"|latitude|longitude|easting|northing|coord|position|geometry"
)
_PART = r"(\d+(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"([-+NSEW]?) ?{_PART}(?: ?[°º]? ?|[°º: ] ?{_PART} ?['\u2032\u2019:]? ?"
    rf"(?:(?<=[^\d.,]){_PART} ?(?:[\"\u2033\u201d]|'')? ?)?)([NSEW]?)"
)


def column_name(header: object) -> str:
    """A header as a name that can be typed: "Site ID" is site_id, and "Lat" is latitude."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(header)).casefold())
    name = "_".join(words)
    return role(name, DEGREES) or name or "column"


def is_position(name: str) -> bool:
    """Whether a column holds coordinates of any kind."""
    return bool(_POSITION.search(name))


def role(name: str, roles: dict[str, str]) -> str | None:
    return next((each for each, names in roles.items() if name in names.split()), None)


def read_sheet(
    source: pd.DataFrame | str | os.PathLike[str], encoding: str | None, sheet: str | None
) -> layout.Table:
    """The cells as text, under their `column_name`."""
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index() if any(source.index.names) else source.reset_index(drop=True)
        texts = frame.astype(object).where(frame.notna(), "").map(fields.tidy)
        table = layout.Table(texts, fields.row_number, 0)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        data = read_bytes(path)
        is_workbook = data.startswith(b"PK\x03\x04")
        table = _workbook(path.name, data, sheet) if is_workbook else _text(path, data, encoding)
    else:
        raise InputError(f"Metadata is a table or a file's path, not {type(source).__name__}.")
    filled = table.cells.loc[:, (table.cells != "").any()].map(cells.unguarded).map(fields.tidy)
    named = filled.rename(columns=column_name).astype(object)
    if named.empty:
        raise InputError(f"{table.where(table.header_line)}: there are no rows below the header.")
    if named.columns.has_duplicates:
        twice = named.columns[named.columns.duplicated()][0]
        raise InputError(f"{table.where(table.header_line)}: two columns are named {twice!r}.")
    return layout.Table(named, table.where, table.header_line, table.separator)


def _text(path: Path, data: bytes, encoding: str | None) -> layout.Table:
    text = decoded(path.name, data, encoding)
    found = [
        (*header, separator)
        for separator in cells.SEPARATORS
        if (header := _header(cells.head(text, separator)))
    ]
    if not found:
        raise InputError(f"{path.name} holds no table with a header and two or more columns.")
    _, line, separator = max(found, key=lambda each: each[0])
    rows = cells.split(path.name, text, separator, line)
    return layout.under_header(rows, at_line(path.name), separator)


def _workbook(name: str, data: bytes, sheet: str | None) -> layout.Table:
    sheets = cells.sheets(name, data)
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{name}: {unknown('sheet', sheet, sheets)}")
    headers = {title: _header(rows) for title, rows in sheets.items() if sheet in (None, title)}
    found = {title: header for title, header in headers.items() if header}
    keyed = {title: header for title, header in found.items() if header[0][0]} or found
    if len(keyed) != 1:
        titles = " and ".join(map(repr, keyed))
        cause = f"has tables on the sheets {titles}. Choose one with tab=" if keyed else "is empty"
        raise InputError(f"{name} {cause}.")
    ((title, (_, line)),) = keyed.items()
    rows = {number: row for number, row in sheets[title].items() if number >= line}
    return layout.under_header(rows, lambda row: f"{name}, sheet {title}, row {row}")


def _header(rows: cells.CellRows) -> tuple[tuple[int, ...], int] | None:
    """How well these rows make a table, and the line of its header, which titles may precede."""
    head = {n: row for n, row in islice(rows.items(), cells.HEAD_ROWS) if not cells.is_remark(row)}
    widths = {line: sum(map(bool, row)) for line, row in head.items()}
    widest = max(widths.values(), default=0)
    lines = [line for line, width in widths.items() if width >= 2]
    keyed = [n for n in lines if any(role(column_name(cell), KEYS) for cell in head[n])]
    # A title such as "Folder:, cards" may have a key's name too, but not the table's width.
    wide = [n for n in keyed + lines if 3 * widths[n] > 2 * widest]
    if not (wide or keyed):
        return None
    line = (wide or keyed)[0]
    alike = sum(len(row) == len(head[line]) for n, row in head.items() if n >= line)
    return (line in keyed, alike, widths[line]), line


def typed(table: layout.Table, name: str, decimal: str | None) -> list[Any]:
    """A column as numbers if it holds only numbers, and otherwise as text. Codes such as 007, and
    1.1 beside 1.10, stay text."""
    column = table.cells[name].mask(table.cells[name].isin(MISSING), "")
    if name in DEGREES:
        return [
            degrees(name, cell, table.where(at)) if cell else None for at, cell in column.items()
        ]
    present = column[column != ""]
    if len(present) and not present.str.contains(r"^0\d|[:%s]|\d{16}").any():
        numeric = [each for _, each in table.cells.items() if _is_numeric(each)]
        if _is_numeric(present):
            mark = decimal or numbers.decimal_mark(numeric, table.separator)
            try:
                values = numbers.numbers(column, "channel", table.where, mark)
            except InputError as error:
                if "could be" in str(error):
                    raise InputError(str(error).replace("its channel", f"its {name}")) from None
            else:
                if values.nunique() == present.nunique():
                    return [plain(each) for each in values]
    return [cell or None for cell in column]


def _is_numeric(column: pd.Series) -> bool:
    return all(cell in MISSING or numbers.is_number(cell) for cell in column.unique())


def plain(value: Any) -> str | float | int | bool | None:
    """A value as JSON can hold it."""
    value = value.item() if hasattr(value, "item") and not hasattr(value, "__len__") else value
    if value is None or value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return value if isinstance(value, int) else fields.tidy(value) or None


def degrees(name: str, value: object, where: str) -> float:
    """Decimal degrees, also from minutes and seconds or with a point of the compass."""
    text = unicodedata.normalize("NFC", str(value)).strip().upper().replace("\u2212", "-")
    most, points = (90, "NS") if name == "latitude" else (180, "EW")
    with suppress(ValueError):
        if abs(angle := float(unicodedata.normalize("NFKC", text))) <= most:
            return angle
    if (found := _ANGLE.fullmatch(text)) and (found[1] + found[5]).strip("+-") in points:
        whole, minutes, seconds = (
            float((it or "0").replace(",", ".")) for it in found.group(2, 3, 4)
        )
        angle = whole + minutes / 60 + seconds / 3600
        if angle <= most and max(minutes, seconds) < 60:
            return -angle if set(found[1] + found[5]) & set("-SW") else angle
    raise InputError(f"{where}: the {name} {value!r} is not in degrees from -{most} to {most}.")


def moments(
    columns: dict[str, pd.Series], where: Where, day_first: bool | None
) -> dict[str, list[datetime | None]]:
    """The dates in the columns "since" and "until". A bare date in the second includes its day."""
    written = {
        cell: at
        for column in columns.values()
        for at, cell in column.items()
        if cell not in MISSING
    }
    readings, failed = [], ""
    for order in (True, False) if day_first is None else (day_first,):
        reading = {cell: _moment(cell, order) for cell in written}
        if bad := [cell for cell, moment in reading.items() if moment is None]:
            failed = failed or bad[0]
        else:
            readings.append(reading)
    if not readings:
        raise InputError(f"{where(written[failed])}: {failed!r} is not a date such as 2024-05-18.")
    for cell in (cell for cell in written if readings[0][cell] != readings[-1][cell]):
        raise InputError(
            f"{where(written[cell])}: {cell!r} could have the day or the month first. Say which, "
            "with day_first=True or day_first=False."
        )

    def read(cell: str, is_end: bool) -> datetime | None:
        moment = readings[0].get(cell)
        is_day = moment and moment.time() == datetime.min.time()
        return moment + timedelta(days=1) if moment and is_end and is_day else moment

    return {name: [read(cell, name == "until") for cell in each] for name, each in columns.items()}


def _moment(cell: str, day_first: bool) -> datetime | None:
    text = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    ordered = re.match(r"(\d\d?)[-./ ]+(\d\d?)[-./ ]+\d\d", text)
    read = partial(parser.parse, text, dayfirst=bool(ordered) and day_first, ignoretz=True)
    with suppress(ValueError, OverflowError):
        # dateutil fills in what is left out, and swaps day and month where only that gives a date.
        moment = read(default=datetime(2000, 1, 1))
        is_whole = moment == read(default=datetime(2001, 3, 2))
        if is_whole and (not ordered or moment.day == int(ordered[1 if day_first else 2])):
            return moment
    return None
