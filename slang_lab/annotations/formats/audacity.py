"""Audacity's label track: start, end and text, and maybe a line of frequencies under each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice

import pandas as pd

from ..._base.errors import InputError
from ..fields import IMPORT, Where
from .common.names import common_names
from .common.numbers import decimal_mark, is_number, numbers
from .common.source import Hints, LabelFile, at_line, check_rows
from .tables.cells import HEAD_CHARACTERS, HEAD_ROWS, CellRows, guarded, is_remark, unguarded
from .tables.dialects import BIRDNET

UNDEFINED = -1.0


def recognises(text: str) -> bool:
    """Some line begins with two times, and the first is no header."""
    lines = islice(_lines(text[:HEAD_CHARACTERS]), HEAD_ROWS)
    # "1, 2, wren" is a table, and "1,5 2,5 wren" is not.
    counts = [sum(is_number(c) and c[-1] != "," for c in cells[:2]) for _, cells in lines]
    return 2 in counts and counts[0] > 0


def fits(rows: CellRows) -> bool:
    """Whether a spreadsheet's rows begin with two times and a text, and maybe BirdNET's score."""
    first = next((row for row in map(_filled, rows.values()) if row[1:]), [])
    shape = "".join("n" if is_number(cell) else "t" for cell in first)
    return shape in ("nn", "nnn", "nnt", "nntn")


def read(name: str, text: str, hints: Hints) -> LabelFile:
    check_rows(name, text.count("\n") // 2)
    return _read(name, _lines(text), at_line(name), hints, "")


def read_rows(
    name: str, rows: CellRows, where: Where, hints: Hints, separator: str = ""
) -> LabelFile:
    """A track that a spreadsheet has saved as CSV or as a workbook."""
    lines = ((line, _filled(row)) for line, row in rows.items() if not is_remark(row))
    return _read(name, dropwhile(lambda x: len(x[1]) < 2, lines), where, hints, separator)


def _read(
    name: str, rows: Iterable[tuple[int, list[str]]], where: Where, hints: Hints, separator: str
) -> LabelFile:
    events, bands, last = {}, {}, None
    for line, cells in rows:
        if cells[0] != "\\":
            if not 2 <= len(cells) <= 4:
                raise InputError(f"{where(line)}: expected a start, an end and a label.")
            events[last := line] = [*cells[:3], *map(_unquoted, cells[3:]), "", ""][:4]
        elif last is None or last in bands or len(cells) != 3:
            raise InputError(f"{where(line)}: expected a label, or its two frequencies.")
        else:
            bands[last] = list(map(_unquoted, cells[1:]))
    check_rows(name, len(events))
    table = _frame(events, ["start", "end", "label", "score"])
    band = _frame(bands, ["low", "high"])
    measured = {field: table[field] for field in ("start", "end", "score")} | dict(band.items())
    mark = hints.decimal or decimal_mark(measured.values(), separator)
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
    spans = spans.assign(recording="", label=table["label"].map(_label), origin=IMPORT)
    birdnet = bool(spans["score"].notna().any())
    names = common_names(spans["label"].unique(), sure=True) if birdnet else {}
    if birdnet:
        spans["Scientific name"] = spans["label"].map({x: pair[1] for x, pair in names.items()})
        spans["label"] = [names.get(label, (label,))[0] for label in spans["label"]]
        spans["origin"] = BIRDNET
    lines = spans.index.to_numpy()
    kind = "birdnet" if birdnet else "audacity"
    spans, synonyms = spans.reset_index(drop=True), frozenset(names.values())
    model = BIRDNET if birdnet else ""
    return LabelFile(kind, spans, lambda i: where(lines[i]), synonyms=synonyms, model=model)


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
        cells = [_unquoted(cell) for cell in cells[:2]] + cells[2:]
        if cells and not is_remark(cells):
            begun = begun or "\t" in line or any(map(is_number, cells[:1]))
            if begun:
                yield number, cells


def _frame(rows: dict[int, list[str]], names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=int), names, dtype=object)


def _filled(row: list[str]) -> list[str]:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)]


def _label(cell: str) -> str:
    return unguarded(_unquoted(cell))


def _unquoted(cell: str) -> str:
    """Without the quotation marks that a spreadsheet puts round some cells."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell
