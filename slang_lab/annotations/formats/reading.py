"""Reading a label file in whichever format its content shows."""

from __future__ import annotations

import os
from itertools import dropwhile
from pathlib import Path

import pandas as pd

from ..._base.errors import InputError, unknown
from ..fields import Where
from . import audacity, cues, json_labels, rttm, textgrid, xml_labels
from .common.source import Hints, LabelFile, NoLabelsError, at_line, decoded, read_bytes
from .tables import cells, columns, layout
from .tables import rows as table_rows
from .tables.dialects import LABEL_STUDIO

OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an .xls workbook, or one with a password. Save it as .xlsx or CSV",
    b"ooBinaryFile": "a binary Praat file. Use Praat's 'Save as text file'",
    b"SQLite format": "a database. From an Audacity project, use 'Export Labels'",
    **dict.fromkeys((b"fLaC", b"OggS", b"ID3"), "audio, not a label file"),
}


def read_labels(path: str | os.PathLike[str], hints: Hints | None = None) -> LabelFile:
    """Parse a label file. Its spans are not yet checked, nor matched with recordings."""
    path, hints = Path(path).expanduser(), hints or Hints()
    file = cues.read(path) or _read(path, hints)
    if hints.columns.get("label", "") is None:
        file.spans["label"] = ""
    return file


def _read(path: Path, hints: Hints) -> LabelFile:
    name, data = path.name, read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return _workbook(name, data, hints)
    for magic, what in OTHER_FILES.items():
        if data.startswith(magic) and b"\0" in data[:4096]:
            raise NoLabelsError(f"{name} is {what}.")
    text = decoded(name, data, hints.encoding)
    if not text or text.isspace():
        # Audacity and RTTM have no header, so this is how they say that there was nothing.
        if path.suffix.lower() not in (".txt", ".rttm"):
            raise NoLabelsError(f"{name} is empty.")
        spans = pd.DataFrame(columns=["recording", "start", "end", "label", "origin"])
        return LabelFile("empty", spans, at_line(name), remarks=["The file is empty."])
    for reader in (textgrid, xml_labels, json_labels, rttm):
        if reader.recognises(text):
            return reader.read(name, text, hints)
    table = layout.with_header(name, text, hints.columns)
    if not table and audacity.recognises(text):
        return audacity.read(name, text, hints)
    for separator in () if table else ";,":
        if audacity.fits(cells.head(text, separator)):
            rows = cells.split(name, text, separator, 1)
            return audacity.read_rows(name, rows, at_line(name), hints, separator)
    if table := table or layout.without_header(name, text):
        return _table(table, hints)
    raise _unrecognised(name, text.lstrip()[:80].partition("\n")[0])


def _workbook(name: str, data: bytes, hints: Hints) -> LabelFile:
    sheets = cells.sheets(name, data)
    if hints.sheet is not None:
        if hints.sheet not in sheets:
            raise InputError(f"{name}: {unknown('sheet', hints.sheet, sheets)}")
        sheets = {hints.sheet: sheets[hints.sheet]}
    headers = {title: layout.header_line(rows, hints.columns) for title, rows in sheets.items()}
    found = {title: line for title, line in headers.items() if line}
    tracks = [title for title, rows in sheets.items() if audacity.fits(rows)]
    if not found and len(tracks) == 1:
        return audacity.read_rows(name, sheets[tracks[0]], _at_row(name, tracks[0]), hints)
    if not found:
        first = next((row for rows in sheets.values() for row in rows.values()), [])
        raise _unrecognised(name, ", ".join(first)[:80])
    if len(found) > 1:
        titles = " and ".join(map(repr, found))
        raise InputError(f"{name} has labels on the sheets {titles}. Choose one with sheet=.")
    ((title, line),) = found.items()
    rows = dict(dropwhile(lambda row: row[0] < line, sheets[title].items()))
    return _table(layout.under_header(rows, _at_row(name, title)), hints)


def _at_row(name: str, sheet: str) -> Where:
    return lambda row: f"{name}, sheet {sheet}, row {row}"


def _table(table: layout.Table, hints: Hints) -> LabelFile:
    has_tasks = columns.dialect(table.cells.columns) is LABEL_STUDIO and len(table.cells)
    if has_tasks and (file := json_labels.from_table(table.cells, table.where)):
        return file
    return table_rows.read(table, hints)


def _unrecognised(name: str, first: str) -> NoLabelsError:
    return NoLabelsError(
        f"{name} is in no known label format: it begins with {first!r}. A table needs a header "
        "such as recording, start, end, label, or its own names in "
        "columns={'start': ..., 'end': ..., 'label': ...}."
    )
