"""Audacity's label track: start, end and text, and maybe a line of frequencies under each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from ..._base.errors import InputError
from ..fields import IMPORT
from .cells import HEAD_CHARACTERS, HEAD_ROWS, guarded, is_remark, unguarded
from .numbers import decimal_mark, is_number, numbers
from .origins import BIRDNET
from .source import Hints, LabelFile, at_line, check_rows

UNDEFINED = -1.0
_TWO_NAMES = re.compile(r"([A-Z][a-z]+ [a-z-]+)(?:, |_)(.+)")


def recognises(text: str) -> bool:
    """Some line begins with two times, and the first is no header."""
    lines = islice(_lines(text[:HEAD_CHARACTERS]), HEAD_ROWS)
    # "1, 2, wren" is a table, and "1,5 2,5 wren" is not.
    counts = [sum(is_number(c) and c[-1] != "," for c in cells[:2]) for _, cells in lines]
    return 2 in counts and counts[0] > 0


def read(name: str, text: str, hints: Hints) -> LabelFile:
    check_rows(name, text.count("\n") // 2)
    where, events, bands, last = at_line(name), {}, {}, None
    for line, cells in _lines(text):
        if cells[0] != "\\":
            if not 2 <= len(cells) <= 4:
                raise InputError(f"{where(line)}: expected a start, an end and a label.")
            events[last := line] = [*cells, "", ""][:4]
        elif last is None or last in bands or len(cells) != 3:
            raise InputError(f"{where(line)}: expected a label, or its two frequencies.")
        else:
            bands[last] = cells[1:]
    check_rows(name, len(events))
    rows = _frame(events, ["start", "end", "label", "score"])
    band = _frame(bands, ["low", "high"])
    measured = {field: rows[field] for field in ("start", "end", "score")} | dict(band.items())
    mark = hints.decimal or decimal_mark(measured.values())
    spans = pd.DataFrame(
        {
            field: numbers(cells, field, (lambda i: where(i + 1)) if field in band else where, mark)
            for field, cells in measured.items()
        }
    )
    for field in ("low", "high"):
        spans[field] = spans[field].mask(spans[field] == UNDEFINED)
    for field in ("start", "end"):
        if spans[field].isna().any():
            raise InputError(f"{where(spans[field].isna().idxmax())}: it has no {field}.")
    spans = spans.assign(recording="", label=rows["label"].map(_label), origin=IMPORT)
    birdnet = bool(spans["score"].notna().any())
    if birdnet:
        names = spans["label"].str.extract(_TWO_NAMES)
        spans = spans.assign(label=names[1].fillna(spans["label"]), origin=BIRDNET)
        spans["Scientific name"] = names[0]
    lines = spans.index.to_numpy()
    kind = "birdnet" if birdnet else "audacity"
    return LabelFile(kind, spans.reset_index(drop=True), lambda i: where(lines[i]))


def write(spans: pd.DataFrame) -> str:
    lines = []
    columns = (spans[name].tolist() for name in ("start", "end", "label"))
    bands = spans[["low", "high"]].fillna(UNDEFINED).to_numpy().tolist()
    for start, end, label, (low, high) in zip(*columns, bands, strict=True):
        lines.append(f"{start!r}\t{end!r}\t{guarded(label)}\n")
        if (low, high) != (UNDEFINED, UNDEFINED):
            lines.append(f"\\\t{low!r}\t{high!r}\n")
    return "".join(lines)


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line, without comments or a title."""
    begun = False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip()
        cells = list(map(str.strip, line.split("\t"))) if "\t" in line else line.split(maxsplit=2)
        if cells and not is_remark(cells):
            begun = begun or "\t" in line or any(map(is_number, cells[:1]))
            if begun:
                yield number, cells


def _frame(rows: dict[int, list[str]], names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=int), names, dtype=object)


def _label(cell: str) -> str:
    """Without the quotation marks that a spreadsheet puts round some cells."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return unguarded(quoted[1].replace('""', '"') if quoted else cell)
