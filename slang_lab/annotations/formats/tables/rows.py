"""Spans from a table, in any of the dialects."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ...._base.errors import InputError
from ...fields import IMPORT, NOT_PROPERTIES, Where, refuse
from ..common import names
from ..common.numbers import MISSING, UNITS, decimal_mark, is_number, numbers
from ..common.source import Hints, LabelFile, of_events
from . import classes, columns, origins
from .cells import SPREADSHEET_ERRORS, unguarded
from .dialects import Dialect
from .layout import Table

HIGHEST_KILOHERTZ = 150
ZEROS = ("0", "0.0", "0,0")
LABEL_FIELDS = ("manual", "label", "guess")
_JSON = re.compile(r"""\[? *\{ *["']\w+["'] *:""")
_PLURAL = re.compile(r"\b(species|labels|tags|classes|annotations|manual)\b")
_CLOCKS = {r"[012]?\d:\d\d": 60, r"[012]?\d:\d\d:\d\d([.,]\d+)?": 1}
_TIMELIKE = re.compile(r"start|begin|onset|^end|end$|stop|offset", re.IGNORECASE)


def read(table: Table, hints: Hints) -> LabelFile:
    cells, where, remarks = table.cells, table.where, list[str]()
    place, raven = where(table.header_line), columns.is_raven(list(cells.columns))
    headers = {columns.parsed(name)[0]: name for name in cells.columns}
    dialect = columns.dialect(cells.columns)
    kind = dialect.name or ("raven" if raven else "csv" if table.has_header else "dcase")
    if cells.empty:
        remark = "The table has no rows."
        model = dialect.model if dialect.always_detects else ""
        return of_events(kind, [], remarks=[remark], model=model)
    roles = columns.assign(cells, hints.columns, place)
    _drop_doubtful(roles, cells, hints, raven)
    class_columns = _settle_labels(roles, table, hints, remarks)
    _settle_times(roles, table, hints, dialect, bool(class_columns))
    _settle_score(roles, cells, hints)
    if raven and {"selection", "view"} <= headers.keys():
        same = [roles[f] for f in ("recording", "start", "end", "channel") if f in roles]
        cells = _one_per_selection(cells, [headers["selection"], *same], headers["view"], roles)

    spans = _measured(replace(table, cells=cells), roles, hints, dialect)
    for field in ("recording", "origin", *LABEL_FIELDS):
        column = cells[roles[field]] if field in roles else pd.Series("", cells.index, object)
        refuse(
            column.isin(SPREADSHEET_ERRORS),
            where,
            lambda i, f=field, c=column: f"its {f} is the spreadsheet error {c[i]}",  # type: ignore[misc]
        )
        spans[field] = _text(column)
    _join_paths(spans, cells, roles, headers, hints)
    _join_times(spans, table, place, raven, dialect)
    if raven and "channel" in spans:
        spans["channel"] -= 1
    _join_labels(spans, cells, roles, hints, dialect)
    _check_band_unit(spans, roles, hints, dialect, place)
    for name in cells.columns:
        is_raven_own = raven and columns.RAVEN_OWN.fullmatch(columns.parsed(name)[0])
        if name not in roles.values() and name not in class_columns and not is_raven_own:
            spans[f"{name} (file)" if name in NOT_PROPERTIES else name] = _text(cells[name])

    timed, named, is_reviewed = roles.keys() & {"start", "time"}, spans["recording"], None
    if class_columns:
        found = classes.labels(cells[class_columns], remarks)
        is_model = "score" in found or bool(origins.evidence(cells, roles))
        found = found[~(found["is_reviewed"] & is_model)].sort_index(kind="stable")
        is_reviewed = found.pop("is_reviewed").reset_index(drop=True)
        spans = spans.loc[found.index].assign(**{name: found[name].to_numpy() for name in found})
        spans["origin"] = dialect.model if is_model else spans["origin"]
    else:
        unlabelled = spans["label"].str.lower().isin(MISSING) if timed else spans["label"] == ""
        nothing = unlabelled & spans["start"].isna() & spans["end"].isna()
        nothing &= bool(timed or roles.keys() & set(LABEL_FIELDS)) or hints.label is None
        spans = spans[~(nothing | spans["label"].isin(dialect.no_event))]
    silent = {name: where(line) for line, name in named.drop(spans.index).items() if name}
    if timed:
        refuse(spans["start"].isna(), where, lambda _: "it has no start")
        refuse(spans["end"].isna(), where, lambda _: "it has no end")
    if "origin" not in roles and not class_columns:
        spans = _one_label_each(spans, roles, dialect, where)
    lines = spans.index.to_numpy()
    verdicts = None
    if "verdict" in roles:
        verdicts = origins.verdicts(cells[roles["verdict"]], where)[lines].reset_index(drop=True)
    written = cells.loc[lines, [roles[f] for f in ("start", "time", "end") if f in roles]]
    spans = spans.reset_index(drop=True)
    both = [headers[name] for name in ("commonname", "scientificname") if name in headers]
    pairs = cells.loc[lines, both].to_numpy().tolist() if len(both) == 2 else []
    return LabelFile(
        kind,
        spans,
        lambda i: where(lines[i]),
        silent,
        remarks,
        _clock(spans, written, "end" in roles),
        verdicts,
        is_reviewed,
        frozenset(map(tuple, pairs)),
        model=dialect.model
        if dialect.always_detects and dialect.gives_labels and "origin" not in roles
        else "",
    )


def _measured(table: Table, roles: dict[str, str], hints: Hints, dialect: Dialect) -> pd.DataFrame:
    """The fields that are numbers, in seconds and hertz."""
    cells, where, place = table.cells, table.where, table.where(table.header_line)
    measured = {field: cells[name] for field, name in roles.items() if field in UNITS}
    mark = hints.decimal or decimal_mark(measured.values(), table.separator)
    values = {
        field: numbers(column, field, where, mark, _scale(roles[field], field, dialect, place))
        for field, column in measured.items()
    }
    spans = pd.DataFrame(values, cells.index)
    for name in (name for name in cells if columns.parsed(name)[0] == dialect.time_format != ""):
        roles["time format"], formats = name, cells[name].str.lower()
        rates = formats.str.extract(r"^([1-9]\d*) ?hz$")[0].astype(float)
        rates = rates.mask(formats == "decimal", 1.0)
        refuse(rates.isna(), where, lambda _: "its times are in frames or beats. Export as decimal")
        for field in spans.columns.intersection(["start", "end", "duration"]):
            spans[field] /= rates
    return spans


def _join_paths(
    spans: pd.DataFrame,
    cells: pd.DataFrame,
    roles: dict[str, str],
    headers: dict[str, str],
    hints: Hints,
) -> None:
    """Put its folders in front of each recording, and its fingerprint beside it."""
    folders = columns.folders(cells, roles, hints.columns)
    if "path" in headers and roles.get("recording") == headers.get("recording", ""):
        folders = list(dict.fromkeys([headers["path"], *folders]))
    for name in reversed(folders):
        roles[f"folder {name}"] = name
        pairs = list(zip(_text(cells[name]), spans["recording"], strict=True))
        joined = {pair: _in_folder(*pair) for pair in set(pairs)}
        spans["recording"] = [joined[pair] for pair in pairs]
    if "fingerprint" in headers:
        roles["fingerprint"] = headers["fingerprint"]
        spans["fingerprint"] = cells[headers["fingerprint"]]


def _settle_labels(
    roles: dict[str, str], table: Table, hints: Hints, remarks: list[str]
) -> list[str]:
    """Find the labels where no header names them. Gives the columns that are classes, if any."""
    cells, named = table.cells, roles.get("label")
    raven = columns.is_raven(list(cells.columns))
    is_unused = named and raven and columns.words(named) == "annotation" and not any(cells[named])
    if roles.keys() & {"manual", "guess"} or "label" in hints.columns or (named and not is_unused):
        return []
    free = [] if raven or "origin" in roles else columns.unassigned(cells, roles)
    if found := classes.of_table(cells, free, hints.label, table.where):
        return found
    place = table.where(table.header_line)
    if hints.label is None and (name := columns.only_text(cells, roles, place)):
        roles["label"] = name
        remarks.append(f"The labels are taken from the column {name!r}.")
    return []


def _settle_score(roles: dict[str, str], cells: pd.DataFrame, hints: Hints) -> None:
    """Take the score from a header of any kind that says so. In a distance, less is better."""
    if not (roles.keys() & {"score", "origin"} or "score" in hints.columns):
        for name in origins.evidence(cells, roles):
            if "dist" not in columns.words(name) and all(map(is_number, filter(None, cells[name]))):
                roles.setdefault("score", name)


def _join_labels(
    spans: pd.DataFrame, cells: pd.DataFrame, roles: dict[str, str], hints: Hints, dialect: Dialect
) -> None:
    """Give each row one label, a person's before a model's, and its origin."""
    manual, guess = spans.pop("manual"), spans.pop("guess")
    label = manual.where(manual != "", spans["label"])
    spans["label"] = label.where(label != "", guess)
    if "origin" in roles:
        spans["origin"] = spans["origin"].replace("", IMPORT)
        return
    guessed = origins.guessed(cells, roles, dialect, bool(hints.columns.get("label")))
    spans["origin"] = np.where(guessed, dialect.model, IMPORT)
    if "score" in spans:  # A model's score was for its own label.
        spans["score"] = spans["score"].mask(~guessed & ((manual != "") | (guess != "")))


def _one_label_each(
    spans: pd.DataFrame, roles: dict[str, str], dialect: Dialect, where: Where
) -> pd.DataFrame:
    """A row for each label, where a cell lists several."""
    labels = spans["label"].unique()
    refuse(
        spans["label"].isin([label for label in labels if _JSON.match(label)]),
        where,
        lambda _: "its label is JSON, in no form that is known. Export the labels as plain text",
    )
    is_plural = any(_PLURAL.search(columns.words(roles.get(f, ""))) for f in LABEL_FIELDS)
    if dialect.lists_labels or is_plural:
        lists = names.several(labels, every_comma=dialect.lists_labels)
    else:
        lists = {x: [x] if (listed := names.as_list(x)) is None else listed for x in labels}
    if all(listed == [label] for label, listed in lists.items()):
        return spans
    return spans.assign(label=spans["label"].map(lists)).explode("label").dropna(subset="label")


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


def _settle_times(
    roles: dict[str, str], table: Table, hints: Hints, dialect: Dialect, has_classes: bool
) -> None:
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
        elif "duration" not in roles and dialect.has_points:
            roles["time"] = roles.pop("start")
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
    elif "time" not in roles and not has_classes and (doubt := _unnamed_times(table, roles, hints)):
        raise InputError(
            f"{place}: no column is known as the start, but {doubt}. Name the times with columns="
            "{'start': ..., 'end': ...}, or label whole recordings with columns={'start': None}."
        )


def _unnamed_times(table: Table, roles: dict[str, str], hints: Hints) -> str | None:
    """Why a table without known time columns may not be one of whole recordings."""
    cells = table.cells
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
    return None if roles.keys() & set(LABEL_FIELDS) or hints.label else "none as the label"


def _drop_doubtful(roles: dict[str, str], cells: pd.DataFrame, hints: Hints, raven: bool) -> None:
    """Keep as properties odd verdicts, scores in words, and channels counted from 0 or 1."""
    # In a table with origins, which is an export, these are properties like any other.
    for field in roles.keys() & {"verdict", "guess", "manual"} - hints.columns.keys():
        column = cells[roles[field]]
        if (
            "origin" in roles
            or (field == "verdict" and not origins.is_verdict(column))
            or (field == "guess" and column.str.fullmatch(r"-?\d*[.,]\d+(e-\d+)?").any())
            or (field != "verdict" and hints.columns.get("label", "") is None)
        ):
            del roles[field]
    for field in ("score", "channel"):
        if field in roles and field not in hints.columns:
            column = cells[roles[field]]
            worded = (column != "").any() and not column.str.contains(r"\d").any()
            counted = field == "score" or raven or "origin" in roles or column.isin(ZEROS).any()
            if worded or not counted:
                del roles[field]


def _check_band_unit(
    spans: pd.DataFrame, roles: dict[str, str], hints: Hints, dialect: Dialect, place: str
) -> None:
    if (
        "high" not in roles
        or "high" in dialect.units
        or "high" in hints.columns
        or "origin" in roles
    ):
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


def _scale(name: str, field: str, dialect: Dialect, place: str) -> float:
    unit = columns.parsed(name)[1] or dialect.units.get(field, "")
    if unit and unit not in UNITS[field] and field not in ("score", "channel"):
        known = "hertz" if field in ("low", "high") else "seconds"
        raise InputError(f"{place}: the unit of {name!r} is not known. Give it in {known}.")
    return UNITS[field].get(unit, 1.0)


def _join_times(
    spans: pd.DataFrame, table: Table, place: str, raven: bool, dialect: Dialect
) -> None:
    """Turn whichever times the table has into a start and an end within each recording."""
    if "time" in spans:
        spans["start"] = spans["end"] = spans.pop("time")
    elif "duration" in spans:
        spans["end"] = (spans["start"] + spans.pop("duration")).round(9)
    elif "start" not in spans:
        spans["start"] = spans["end"] = np.nan
    if dialect.has_points:
        spans["end"] = spans["end"].fillna(spans["start"])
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
