"""Numbers as people write them: with either decimal mark, thousands, units or as a clock time."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ...._base.errors import InputError
from ...fields import Where

SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "mm:ss", "hh:mm:ss", "h:mm:ss"), 1.0),
    **dict.fromkeys(("ss.msec", "hh:mm:ss.ms"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
    **dict.fromkeys(("h", "hours"), 3600.0),
}
HERTZ = {"hz": 1.0, "khz": 1e3}
UNITS = {
    **dict.fromkeys(("start", "end", "duration", "time", "file_offset"), SECONDS),
    **dict.fromkeys(("low", "high"), HERTZ),
    "score": {"%": 0.01},
    "channel": {},
}
MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "<na>"}
LONGEST_NUMBER = 64

_PLAIN = re.compile(r"[0-9.eE+\-\n]*")
_NUMBER = re.compile(r"([+-]?)((?:\d+:){0,2})([\d.,' ]*\d[.,]?)(e[+-]?\d+)? ?([a-z%]*)", re.ASCII)
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}' ]\d{{3}})+(?:[{other}]\d*)?")
    for mark, other in (",.", ".,")
}
_DECIMAL = {
    mark: re.compile(
        rf"[{mark}](?!\d{{3}}(?!\d))\d|(?<![\d.,])(?:0|\d{{4,}})[{mark}]\d|[:{other}]\d+[{mark}]\d"
    )
    for mark, other in (",.", ".,")
}
"""What shows that a mark is the decimal one, since it cannot be grouping thousands."""
_NUMERIC = re.compile(r"[+\-\u2212]?[.,]?\d[\d.,:'\s\uff0e]*+(?:[eE][+-]?\d+)? ?(?:m?s|%)?")


def is_number(cell: str) -> bool:
    return len(cell) <= LONGEST_NUMBER and bool(_NUMERIC.fullmatch(cell))


def decimal_mark(columns: Iterable[pd.Series], separator: str = "") -> str | None:
    """The mark that a file's numbers show to be the decimal one, or None if they leave it open."""
    text = "\n".join("\n".join(column) for column in columns)
    text = unicodedata.normalize("NFKC", text)
    if "," not in text and separator != ";":
        return "."
    shown = [mark for mark in ".," if mark in text and _DECIMAL[mark].search(text)]
    if shown or separator != ";":
        return shown[0] if len(shown) == 1 else None
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    if "." not in text:
        return ","
    return None if "," in text or re.search(r"^\d+$", text, re.MULTILINE) else "."


def numbers(
    cells: pd.Series, field: str, where: Where, mark: str | None, scale: float = 1.0
) -> pd.Series:
    """A column of text in seconds or hertz, given the `scale` of its header's unit."""
    text = "\n".join(cells)
    if _PLAIN.fullmatch(text) and (mark == "." or "." not in text):
        with suppress(ValueError):
            values = np.array([float(cell) if cell else math.nan for cell in cells])
            if not np.isinf(values).any():
                return pd.Series(_scaled(values, scale), cells.index, float)
    parsed: dict[str, float] = {}
    for index, cell in cells.drop_duplicates().items():
        try:
            parsed[cell] = _number(cell, UNITS[field], mark, scale)
        except ValueError as error:
            cause = f"its {field.replace('_', ' ')}, {cell[:LONGEST_NUMBER]!r}, {error}"
            raise InputError(f"{where(index)}: {cause}.") from None
    return cells.map(parsed).astype(float)


def _number(cell: str, units: dict[str, float], mark: str | None, scale: float) -> float:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-")
    if text in MISSING:
        return math.nan
    match = _NUMBER.fullmatch(text) if len(text) <= LONGEST_NUMBER else None
    if not match or (match[5] and match[5] not in units) or (match[2] and units is not SECONDS):
        raise ValueError("is not a time in seconds" if units is SECONDS else "is not a number")
    sign, clock, digits, exponent, unit = match.groups("")
    value = float(_with_point(digits, None if clock or exponent else mark or "") + exponent)
    if clock:
        parts = [*map(float, clock.split(":")[:-1]), value]
        if max(parts[1:]) >= 60:
            raise ValueError("is not minutes:seconds or hours:minutes:seconds")
        value = round(sum(part * 60**place for place, part in enumerate(reversed(parts))), 9)
    else:
        value = _scaled(value, units.get(unit, scale))
    if not math.isfinite(value):
        raise ValueError("is too large")
    return -value if sign == "-" else value


def _with_point(digits: str, mark: str | None) -> str:
    """`mark` is empty where the file leaves it open, and None where nothing can be grouped."""
    readings = {}
    for decimal, grouping in (".,", ",."):
        if re.fullmatch(rf"\d*[{decimal}]?\d*", digits):
            readings[decimal] = digits.replace(decimal, ".")
        elif mark is not None and _GROUPED[grouping].fullmatch(digits):
            readings[decimal] = re.sub(f"[{grouping}' ]", "", digits).replace(decimal, ".")
    if not readings:
        raise ValueError("is not a number")
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    if not mark:
        either = " or ".join(f"{float(each):g}" for each in readings.values())
        raise ValueError(f'could be {either}. Give the decimal mark: decimal="." or decimal=","')
    return readings[mark]


def _scaled(values: Any, scale: float) -> Any:
    # Dividing by 1,000 is exact where multiplying by 0.001 is not.
    return values * scale if scale >= 1 else values / round(1 / scale)
