"""Spans from a table: CSV, workbooks, DCASE, Raven, and BirdNET's forms of those."""

from __future__ import annotations

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ..fields import IMPORT, NOT_PROPERTIES, refuse
from . import columns, origins
from .cells import SPREADSHEET_ERRORS, unguarded
from .layout import Table
from .numbers import MISSING, UNITS, decimal_mark, numbers
from .source import Hints, LabelFile

HIGHEST_KILOHERTZ = 150
_CLOCKS = {r"[012]?\d:\d\d": 60, r"[012]?\d:\d\d:\d\d([.,]\d+)?": 1}
_TIMELIKE = re.compile(r"start|begin|onset|^end|end$|stop|offset", re.IGNORECASE)


def read(table: Table, hints: Hints) -> LabelFile:
    cells, where, remarks = table.cells, table.where, list[str]()
    place, raven = where(table.header_line), columns.is_raven(list(cells.columns))
    names = {columns.parsed(name)[0]: name for name in cells.columns}
    roles = columns.assign(cells, hints.columns, place, remarks)
    _settle_times(roles, table, hints)
    _drop_doubtful(roles, cells, hints, raven)
    if raven and {"selection", "view"} <= names.keys():
        same = [
            roles[field] for field in ("recording", "start", "end", "channel") if field in roles
        ]
        cells = _one_per_selection(cells, [names["selection"], *same], names["view"], roles)

    measured = {field: cells[name] for field, name in roles.items() if field in UNITS}
    mark = hints.decimal or decimal_mark(measured.values(), table.separator)
    values = {
        field: numbers(column, field, where, mark, _scale(roles[field], field, place))
        for field, column in measured.items()
    }
    spans = pd.DataFrame(values, cells.index)
    for field in ("recording", "label", "origin"):
        column = cells[roles[field]] if field in roles else pd.Series("", cells.index, object)
        refuse(
            column.isin(SPREADSHEET_ERRORS),
            where,
            lambda i, f=field, c=column: f"its {f} is the spreadsheet error {c[i]}",  # type: ignore[misc]
        )
        spans[field] = _text(column)
    folders = columns.folders(cells, roles, hints.columns)
    if "path" in names and roles.get("recording") == names.get("recording", ""):
        folders = list(dict.fromkeys([names["path"], *folders]))
    for name in reversed(folders):
        roles[f"folder {name}"] = name
        pairs = list(zip(_text(cells[name]), spans["recording"], strict=True))
        joined = {pair: _in_folder(*pair) for pair in set(pairs)}
        spans["recording"] = [joined[pair] for pair in pairs]
    if "fingerprint" in names:
        roles["fingerprint"] = names["fingerprint"]
        spans["fingerprint"] = cells[names["fingerprint"]]
    _join_times(spans, table, place, raven)
    if raven and "channel" in spans:
        spans["channel"] -= 1

    birdnet = "confidence" in names and bool(names.keys() & {"commonname", "scientificname"})
    stated = "origin" in roles or "score" not in spans
    origin = origins.BIRDNET if birdnet else IMPORT if stated else origins.unstated(spans["score"])
    spans["origin"] = spans["origin"].where(spans["origin"] != "", origin)
    if "guess" in roles:
        guessed = spans["label"] == ""
        spans["label"] = spans["label"].mask(guessed, _text(cells[roles["guess"]]))
        spans["origin"] = spans["origin"].mask(guessed, origins.KALEIDOSCOPE)
    _check_band_unit(spans, roles, hints, place)
    for name in cells.columns:
        if name not in roles.values() and not (
            raven and columns.RAVEN_OWN.fullmatch(columns.parsed(name)[0])
        ):
            spans[f"{name} (file)" if name in NOT_PROPERTIES else name] = _text(cells[name])

    timed = roles.keys() & {"start", "time"}
    nothing = (spans["label"].str.lower().isin(MISSING) if timed else spans["label"] == "") & (
        spans["start"].isna() & spans["end"].isna()
    )
    nothing |= birdnet & (spans["label"] == "nocall")
    silent = {name: where(line) for line, name in spans["recording"][nothing].items() if name}
    spans = spans[~nothing]
    if timed:
        refuse(spans["start"].isna(), where, lambda _: "it has no start")
        refuse(spans["end"].isna(), where, lambda _: "it has no end")
    if roles.get("label") == names.get("eventlabels", ""):
        spans = spans.assign(label=spans["label"].str.split(",")).explode("label")
    dcase = not table.has_header or bool(names.keys() & {"eventlabel", "eventlabels"})
    kind = "birdnet" if birdnet else "raven" if raven else "dcase" if dcase else "csv"
    lines = spans.index.to_numpy()
    verdicts = None
    if "verdict" in roles:
        verdicts = origins.verdicts(cells[roles["verdict"]], where)[lines].reset_index(drop=True)
    written = cells.loc[lines, [roles[f] for f in ("start", "time", "end") if f in roles]]
    spans = spans.reset_index(drop=True)
    clock = _clock(spans, written, "end" in roles)
    return LabelFile(kind, spans, lambda i: where(lines[i]), silent, remarks, clock, verdicts)


def _clock(spans: pd.DataFrame, written: pd.DataFrame, has_end: bool) -> pd.DataFrame | None:
    """The times as hours:minutes or hours:minutes:seconds, if all are written in one such way."""
    for pattern, scale in _CLOCKS.items():
        if written.size and all(map(re.compile(pattern).fullmatch, written.to_numpy().flat)):
            start, length = spans["start"] * scale, spans["end"] - spans["start"]
            return pd.DataFrame({"start": start, "end": start + length * (scale if has_end else 1)})
    return None


def _in_folder(folder: str, file: str) -> str:
    """A file's path from two cells, either of which may hold the whole of it."""
    folder, inner = folder.replace("\\", "/").rstrip("/"), file.replace("\\", "/")
    if columns.AUDIO_NAME.search(folder) or folder.rpartition("/")[2] == inner.rpartition("/")[2]:
        return folder or file
    is_whole = inner.startswith(("/", f"{folder}/")) or inner[1:2] == ":"
    return f"{folder}/{file}" if folder and file and not is_whole else file


def _text(column: pd.Series) -> pd.Series:
    marked = {cell: unguarded(cell) for cell in column.unique() if cell[:1] == "'"}
    return column.map(lambda cell: marked.get(cell, cell)) if marked else column


def _settle_times(roles: dict[str, str], table: Table, hints: Hints) -> None:
    """Leave in `roles` a start with an end or a duration, a time alone, or none of them."""
    place = table.where(table.header_line)
    if "start" not in roles and "duration" in roles:
        if columns.parsed(roles.get("end", ""))[0] == "offset":  # As in Kaleidoscope.
            roles["start"] = roles.pop("end")
        elif "time" in roles:
            roles["start"] = roles.pop("time")
    if "start" in roles:
        roles.pop("time", None)
        if "end" in roles:
            roles.pop("duration", None)
        elif "duration" not in roles:
            raise InputError(
                f"{place}: no column gives the end. Name it with columns={{'end': ...}}, or read "
                f"points in time with columns={{'time': {roles['start']!r}}}."
            )
        return
    roles.pop("duration", None)
    if "start" in hints.columns:
        roles.pop("end", None)
        roles.pop("time", None)
    elif "end" in roles:
        raise InputError(f"{place}: no column gives the start. Use columns={{'start': ...}}.")
    elif "time" not in roles and (doubt := _unnamed_times(table.cells, roles)):
        raise InputError(
            f"{place}: no column is known as the start, but {doubt}. Name the times with columns="
            "{'start': ..., 'end': ...}, or label whole recordings with columns={'start': None}."
        )


def _unnamed_times(cells: pd.DataFrame, roles: dict[str, str]) -> str | None:
    """Why a table without known time columns may not be one of whole recordings."""
    rest = [n for n in cells.columns if n not in roles.values() and columns.is_numeric(cells[n])]
    if hinted := [name for name in rest if _TIMELIKE.search(name)]:
        return f"{hinted[0]!r} looks like a time"
    for first, second in pairwise(rest):
        a, b = (
            pd.to_numeric(cells[name].str.replace(",", ".").str.replace(":", ""), errors="coerce")
            for name in (first, second)
        )
        if (a < b).any() and not ((a > b) | (a < 0)).any():
            return f"{first!r} and {second!r} look like times"
    key = [roles[field] for field in ("recording", "label") if field in roles]
    if rest and key and cells.duplicated(key).any():
        return "a recording has the same label in several rows"
    return None if roles.keys() & {"label", "guess"} else "none as the label"


def _drop_doubtful(roles: dict[str, str], cells: pd.DataFrame, hints: Hints, raven: bool) -> None:
    """Keep as properties odd verdicts, scores in words, and channels counted from 0 or 1."""
    # In a table with origins, which is an export, these are properties like any other.
    for field in roles.keys() & {"verdict", "guess"} - hints.columns.keys():
        if "origin" in roles or (
            field == "verdict" and not origins.is_verdict(cells[roles[field]])
        ):
            del roles[field]
    for field in ("score", "channel"):
        if field in roles and field not in hints.columns:
            column = cells[roles[field]]
            worded = (column != "").any() and not column.str.contains(r"\d").any()
            counted = field == "score" or raven or "origin" in roles or (column == "0").any()
            if worded or not counted:
                del roles[field]


def _check_band_unit(spans: pd.DataFrame, roles: dict[str, str], hints: Hints, place: str) -> None:
    if "high" not in roles or "high" in hints.columns or "origin" in roles:
        return
    name = roles["high"]
    if not columns.parsed(name)[1] and 0 < spans["high"].max() <= HIGHEST_KILOHERTZ:
        raise InputError(
            f"{place}: {name!r} could be in hertz or kilohertz. Add (Hz) or (kHz) to the headers "
            "of the band, or leave it out with columns={'low': None, 'high': None}."
        )


def _one_per_selection(
    cells: pd.DataFrame, key: list[str], view: str, roles: dict[str, str]
) -> pd.DataFrame:
    """Raven lists a selection once for each view. The spectrogram's row has the band."""
    if "label" in roles:
        key = [*key, roles["label"]]
    waveform = cells[view].str.lower().str.startswith("waveform").to_numpy(bool)
    return cells.iloc[np.argsort(waveform, kind="stable")].drop_duplicates(key).sort_index()


def _scale(name: str, field: str, place: str) -> float:
    unit = columns.parsed(name)[1]
    if unit and unit not in UNITS[field] and field not in ("score", "channel"):
        known = "hertz" if field in ("low", "high") else "seconds"
        raise InputError(f"{place}: the unit of {name!r} is not known. Give it in {known}.")
    return UNITS[field].get(unit, 1.0)


def _join_times(spans: pd.DataFrame, table: Table, place: str, raven: bool) -> None:
    """Turn whichever times the table has into a start and an end within each recording."""
    if "time" in spans:
        spans["start"] = spans["end"] = spans.pop("time")
    elif "duration" in spans:
        spans["end"] = (spans["start"] + spans.pop("duration")).round(9)
    elif "start" not in spans:
        spans["start"] = spans["end"] = np.nan
    if "file_offset" in spans:
        offset = spans.pop("file_offset")
        moved = offset.notna() & ((offset - spans["start"]).abs() > 1e-3)
        refuse(
            moved & (spans["recording"] == ""),
            table.where,
            lambda _: "it lies in a later file of a sequence. Add Raven's measurement 'Begin File'",
        )
        spans["end"] = spans["end"].mask(moved, (offset + (spans["end"] - spans["start"])).round(9))
        spans["start"] = spans["start"].mask(moved, offset)
    elif raven and spans["recording"].nunique() > 1:
        raise InputError(
            f"{place}: the table covers several files, and its times may run on through them. "
            "Add Raven's measurement 'File Offset (s)'."
        )
