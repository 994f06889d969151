"""Audacity's label track: start, end and text, and maybe a line of frequencies under each."""

from __future__ import annotations

import re

import pandas as pd

from ...errors import InputError
from ..fields import IMPORT
from .cells import guarded, unguarded
from .numbers import LOOKS_NUMERIC, decimal_mark, numbers
from .source import Hints, LabelFile, at_line, check_rows
from .tables import BIRDNET

UNDEFINED = -1.0
_FIRST_LINE = re.compile(r"^[^\S\n]*([^\s#].*)", re.MULTILINE)
_TWO_NAMES = re.compile(r"([A-Z][a-z]+ [a-z-]+)(?:, |_)(.+)")


def recognises(text: str) -> bool:
    first = _FIRST_LINE.search(text)
    cells = _cells(first[1][:200]) if first else []
    # "1, 2, wren" is a table, and "1,5 2,5 wren" is not.
    return len(cells) > 1 and all(
        LOOKS_NUMERIC.fullmatch(cell) and cell[-1] != "," for cell in cells[:2]
    )


def read(name: str, text: str, hints: Hints) -> LabelFile:
    check_rows(name, text.count("\n") // 2)
    where, events, bands, last = at_line(name), {}, {}, None
    for line, content in enumerate(text.split("\n"), 1):
        cells = _cells(content.strip())
        if not cells or cells[0].startswith("#"):
            continue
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


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split(maxsplit=2)


def _frame(rows: dict[int, list[str]], names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=int), names, dtype=object)


def _label(cell: str) -> str:
    """Without the quotation marks that a spreadsheet puts round some cells."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return unguarded(quoted[1].replace('""', '"') if quoted else cell)
