"""Spans as the text of a label file."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..._base.errors import InputError, SlangWarning, unknown
from .. import fields
from . import audacity, rttm, textgrid
from .tables.cells import guarded
from .tables.paths import without_full_paths

ENDINGS = {
    "csv": ".csv",
    "raven": ".selections.txt",
    "audacity": ".txt",
    "textgrid": ".TextGrid",
    "rttm": ".rttm",
    "dcase": ".tsv",
}
ONE_RECORDING = ("audacity", "textgrid")
WITH_ORIGINS = ("csv", "raven")
_BREAK = re.compile(r"[\t\r\n]+")


class RecordingHeader(NamedTuple):
    """What some formats state about a recording."""

    path: str
    """As the table may state it."""
    file: str
    duration: float
    sample_rate: int


def format_of(path: Path, format: str | None) -> str:
    if format is not None:
        if format.lower() not in ENDINGS:
            raise unknown("format", format, ENDINGS)
        return format.lower()
    for name, ending in ENDINGS.items():
        if path.name.lower().endswith(ending.lower()):
            return name
    raise InputError(f"The name {path.name!r} implies no format. Give one of {', '.join(ENDINGS)}.")


def as_text(
    spans: pd.DataFrame,
    format: str,
    recordings: Mapping[str, RecordingHeader],
    ending: str = ".tsv",
) -> str:
    """Checked spans in a format. `recordings` has theirs, and any to list as without events.

    Paths are written as they are given. `ending` is that of the file that will hold the text.
    """
    if format == "csv":
        return csv_text(spans, full_paths=True)
    if format in ONE_RECORDING and len(recordings) > 1:
        raise InputError(
            f"One {format} file holds one recording, and these spans lie on {len(recordings)}. "
            "Choose one with recording=, name a folder to get a file for each, "
            'or use the format "raven" or "csv", which hold many.'
        )
    if format == "textgrid":
        return textgrid.write(spans, max((r.duration for r in recordings.values()), default=0))
    if format == "rttm":
        return rttm.write(spans)
    labels = {label: _BREAK.sub(" ", label) for label in spans["label"].unique()}
    if changed := [label for label, line in labels.items() if label != line]:
        message = f"A {format} label is one line, so {changed[0]!r} is written with spaces."
        warnings.warn(message, SlangWarning, stacklevel=4)
    spans = spans.assign(label=spans["label"].map(labels))
    if format == "audacity":
        return audacity.write(spans)
    if format == "raven":
        return _tabbed(_raven(spans, recordings))
    # sed_eval needs a header in a table, and refuses one in a text file.
    text = _tabbed(_dcase(spans, recordings))
    return text.partition("\n")[2] if ending.lower() in (".txt", ".ann") else text


def csv_text(table: pd.DataFrame, *, full_paths: bool = False) -> str:
    """Any table as CSV in which no text can become a spreadsheet formula."""
    table = table if full_paths else without_full_paths(table, Path.cwd())
    return _guarded(table).to_csv(index=False, lineterminator="\n")


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    def cell(value: object) -> object:
        text = json.dumps(value, default=str) if isinstance(value, list | dict) else value
        return guarded(text.replace("\r", "\n")) if isinstance(text, str) else text

    safe = table.copy()
    for name in table:
        if table[name].dtype.kind not in "biufmM":
            safe[name] = table[name].astype(object).map(cell)
    return safe.rename(columns=lambda name: guarded(str(name)))


def _tabbed(table: pd.DataFrame) -> str:
    """Tab-separated and never quoted, since Raven would show the quotation marks."""
    safe = _guarded(table)
    rows = zip(*([str(name), *fields.as_text(safe[name])] for name in safe), strict=True)
    return "".join("\t".join(_BREAK.sub(" ", cell) for cell in row) + "\n" for row in rows)


def _dcase(spans: pd.DataFrame, recordings: Mapping[str, RecordingHeader]) -> pd.DataFrame:
    names = {"recording": "filename", "start": "onset", "end": "offset", "label": "event_label"}
    used = set(spans["recording"])
    silent = pd.DataFrame({"recording": [name for name in recordings if name not in used]})
    rows = spans[list(names)]
    return (pd.concat([rows, silent]) if len(silent) else rows).rename(columns=names)


def _raven(spans: pd.DataFrame, recordings: Mapping[str, RecordingHeader]) -> pd.DataFrame:
    """Times run on through the recordings, as when Raven opens them all by their names."""
    facts = pd.DataFrame(recordings.values(), list(recordings), list(RecordingHeader._fields))
    facts = facts.sort_index()
    facts["before"] = facts["duration"].cumsum().shift(fill_value=0.0)
    on = facts.loc[spans["recording"]].set_axis(spans.index)
    nyquist = on["sample_rate"] / 2
    table = pd.DataFrame(
        {
            "Selection": range(1, len(spans) + 1),
            "View": "Spectrogram 1",
            "Channel": spans["channel"].fillna(0) + 1,
            "Begin Time (s)": on["before"] + spans["start"],
            "End Time (s)": on["before"] + spans["end"],
            "Low Freq (Hz)": spans["low"].fillna(0.0).clip(upper=nyquist),
            "High Freq (Hz)": spans["high"].fillna(nyquist).clip(upper=nyquist),
            "Begin File": on["file"],
            "Begin Path": on["path"],
            "File Offset (s)": spans["start"],
            "Label": spans["label"],
            "Score": spans["score"],
            "Origin": spans["origin"],
        },
        spans.index,
    )
    return table.join(spans[[name for name in fields.property_names(spans) if name not in table]])
