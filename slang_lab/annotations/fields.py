"""What an annotation consists of, and the checks that every one passes."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._base.errors import InputError

PERSON, IMPORT, MODEL = "person", "import", "model"
TRUE_ORIGINS = (PERSON, IMPORT)
FIELDS = ("recording", "start", "end", "label", "score", "low", "high", "channel", "origin")
NUMBERS = ("start", "end", "score", "low", "high", "channel")
NOT_PROPERTIES = (*FIELDS, "id", "path", "fingerprint")
FORMERLY, UNLABELLED = "relabelled_from", "(no label)"
"""The property that holds the label in whose place a person gave one, and its value for none."""
DRAGGED = ("proposed_start", "proposed_end")
"""The properties that hold the edges from which a person dragged a span before judging it."""
LONGEST_LABEL = 10_000
LATEST_SECOND = 1e9
EARLY_SECONDS = 0.05

SpansLike: TypeAlias = (
    pd.DataFrame | pd.Series | Mapping[str, Any] | Iterable[Mapping[str, Any] | pd.DataFrame]
)
Where = Callable[[Any], str]
"""From a row's index to its place, for a message."""


def row_number(index: Any) -> str:
    return f"Row {index}"


def refuse(bad: pd.Series, where: Where, cause: Callable[[Any], str]) -> None:
    """Raise an error for the first row that is `bad`, if any is."""
    if bad.any():
        index, others = bad.idxmax(), int(bad.sum()) - 1
        more = f" The same goes for {others:,} more." if others else ""
        raise InputError(f"{where(index)}: {cause(index)}.{more}")


def as_table(spans: SpansLike) -> pd.DataFrame:
    """A table from a table, a row, or a list of either, with its rows numbered from 0."""
    if isinstance(spans, list | tuple) and {type(each) for each in spans} == {pd.DataFrame}:
        spans = pd.concat([each for each in spans if len(each)] or spans[:1])
    if isinstance(spans, pd.Series | Mapping):
        spans = [dict(spans)]
    if not isinstance(spans, pd.DataFrame):
        rows = list(spans) if isinstance(spans, Iterable) else [spans]
        if not all(isinstance(row, Mapping | pd.Series) for row in rows):
            raise InputError(f"Expected a table of spans, not {type(spans).__name__}.")
        spans = pd.DataFrame(rows) if rows else pd.DataFrame(columns=FIELDS[:4])
    if missing := [name for name in FIELDS[:3] if name not in spans]:
        raise InputError(f"Spans need the column {missing[0]!r}.")
    if spans.columns.has_duplicates:
        raise InputError(f"Two columns are named {spans.columns[spans.columns.duplicated()][0]!r}.")
    return spans.reset_index(drop=True)


def checked(spans: pd.DataFrame, where: Where = row_number) -> pd.DataFrame:
    """`spans` with every field present and of its type, followed by the other columns."""
    rows = spans.reindex(columns=[*FIELDS, *(name for name in spans if name not in FIELDS)])
    for name in ("recording", "label", "origin"):
        rows[name] = as_text(rows[name])
    tidied = {label: tidy(label) for label in rows["label"].unique()}
    if any(label != each for label, each in tidied.items()):
        rows["label"] = rows["label"].map(tidied).astype(str)
    for name in NUMBERS:
        rows[name] = _numbers(rows[name], where)
    start, end, low, high, channel = (rows[n] for n in ("start", "end", "low", "high", "channel"))
    refuse(start.isna() | end.isna(), where, lambda _: "it needs both a start and an end")
    refuse(end < start, where, lambda i: f"it ends at {end[i]:g} s, before {start[i]:g} s")
    refuse(start < -EARLY_SECONDS, where, lambda i: f"it starts at {start[i]:g} s, before 0")
    refuse(end > LATEST_SECOND, where, lambda i: f"{end[i]:g} s is past any recording's end")
    refuse((low < 0) | (high < 0), where, lambda _: "a frequency is negative")
    refuse(high < low, where, lambda i: f"its band runs down, from {low[i]:g} to {high[i]:g} Hz")
    no_channel = channel.notna() & ~(channel.between(0, 65_535) & (channel % 1 == 0))
    refuse(no_channel, where, lambda _: "its channel is not one that a recording can have")
    too_long = rows["label"].isin([x for x in tidied.values() if len(x) > LONGEST_LABEL])
    refuse(too_long, where, lambda _: f"its label is longer than {LONGEST_LABEL:,} characters")
    not_text = rows["label"].isin([label for label in tidied.values() if "\0" in label])
    refuse(not_text, where, lambda _: "its label holds a NUL character")
    return rows.assign(
        start=start.clip(lower=0) + 0.0, end=end.clip(lower=0), channel=channel.astype("Int64")
    )


def with_origins(spans: pd.DataFrame) -> pd.DataFrame:
    """Where no origin is stated, scored spans are a model's, unless every score is 1."""
    scored = spans["score"].notna()
    guessed = np.where(scored & (spans["score"][scored] != 1).any(), MODEL, PERSON)
    return spans.assign(origin=spans["origin"].where(spans["origin"] != "", guessed))


def tidy(label: object) -> str:
    """Labels that look the same are the same: plain spaces, none outside, and accents composed."""
    return unicodedata.normalize("NFC", str(label)).replace("\xa0", " ").strip()


def checked_label(label: object) -> str:
    if not 0 < len(text := tidy(label)) <= LONGEST_LABEL or "\0" in text:
        raise InputError(f"A label is text of 1 to {LONGEST_LABEL:,} characters.")
    return text


def lookalikes(labels: Iterable[str]) -> list[str]:
    """Two words that differ only in case or punctuation, if any. Not syllables like a and A."""
    seen: dict[str, str] = {}
    for label in labels:
        key = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", label).casefold()))
        if len(key) > 2 and seen.setdefault(key, label) != label:
            return [seen[key], label]
    return []


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "str":
        return column.fillna("")
    if not column.notna().any():
        return pd.Series("", column.index, str, column.name)
    return column.astype(object).where(column.notna(), "").astype(str)


def outside(spans: pd.DataFrame) -> pd.Series:
    """Each span's `path`, which is empty for those on the project's own recordings."""
    return as_text(spans["path"] if "path" in spans else pd.Series("", spans.index))


def as_labels(labels: str | Iterable[str]) -> list[str]:
    """One label or several, as a list without repeats."""
    several = isinstance(labels, Iterable) and not isinstance(labels, str)
    return list(dict.fromkeys(map(tidy, labels if several else [labels])))


def property_names(spans: pd.DataFrame) -> list[str]:
    return [name for name in spans if name not in NOT_PROPERTIES]


def packed_properties(spans: pd.DataFrame) -> list[str | None]:
    """Each row's other columns as a JSON object. Empty cells are left out."""
    names = property_names(spans)
    if not names:
        return [None] * len(spans)
    encode = json.JSONEncoder(default=_plain).encode
    cells = spans[names].astype(object).where(spans[names].notna(), None).to_numpy().tolist()
    rows = (
        {
            str(name): cell
            for name, cell in zip(names, row, strict=True)
            if cell is not None and not (isinstance(cell, str) and not cell)
        }
        for row in cells
    )
    return [encode(row) if row else None for row in rows]


def unpacked_properties(packed: pd.Series) -> pd.DataFrame:
    present = packed.dropna()
    return pd.DataFrame(json.loads(f"[{','.join(present)}]"), index=present.index)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _numbers(column: pd.Series, where: Where) -> pd.Series:
    if column.dtype.kind in "mM":
        raise InputError(f"{column.name} must be a number, not {column.dtype}.")
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    bad = (numbers.isna() & column.notna()) | np.isinf(numbers)
    refuse(bad, where, lambda i: f"its {column.name}, {column[i]!r}, is not a finite number")
    return numbers
