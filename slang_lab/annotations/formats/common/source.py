"""What all readers share: the limits, the user's hints, and the result."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ...._base.errors import InputError
from ...fields import IMPORT, Where

LARGEST_BYTES = 256 << 20
MOST_ROWS = 2_000_000
MOST_COLUMNS = 1_000
MOST_CELLS = 40_000_000


class NoLabelsError(InputError):
    """A file is in none of the label formats."""


@dataclass(frozen=True)
class Hints:
    """What settles a file that can be read in more than one way."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    time_of_day: bool | None = None
    label: str | None = None
    file_times: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal is "." or ",", not {self.decimal!r}.')


@dataclass(frozen=True)
class LabelFile:
    format: str
    spans: pd.DataFrame
    """`recording` is as written, or empty. No times mean the whole recording."""
    where: Where
    silent: dict[str, str] = field(default_factory=dict)
    """The recordings that it names without an event, each with the place that does so."""
    remarks: list[str] = field(default_factory=list)
    clock: pd.DataFrame | None = None
    """Start and end in seconds after midnight, where they are written as times of day are."""
    verdicts: pd.Series | None = None
    """Whether a person found each span right or wrong, where the file has a column for that."""
    is_reviewed: pd.Series | None = None
    """Which rows are no events but reviewed regions. Their label is a JSON list of labels."""
    synonyms: frozenset[tuple[str, str]] = frozenset()
    """Common names with their scientific ones."""
    media: str = ""
    """The audio that the file as a whole was made on, if it says."""
    model: str = ""
    """The model that wrote it, even if it found nothing."""


def of_events(format: str, events: list[tuple[str, dict[str, Any]]], **more: Any) -> LabelFile:
    """From each event's place and fields."""
    empty = {"recording": "", "start": math.nan, "end": math.nan, "label": "", "origin": IMPORT}
    spans = pd.DataFrame([empty | event for _, event in events] or [empty])[: len(events)]
    return LabelFile(format, spans, lambda i: events[i][0], **more)


def at_line(name: str) -> Where:
    return lambda line: f"{name}, line {line}"


def read_bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.")
        check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def check_size(name: str, size: int) -> None:
    if size > LARGEST_BYTES:
        raise InputError(f"{name} holds more than {LARGEST_BYTES >> 20} MB. Split it.")


def check_rows(name: str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{name} has more than {MOST_ROWS:,} rows. Split it.")


def decoded(name: str, data: bytes, encoding: str | None) -> str:
    """Unicode text, or text in a stated encoding, with every line end as a newline."""
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except LookupError as error:
        raise InputError(f"There is no text encoding {encoding!r}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {error.encoding} text. Save it as UTF-8, or give "
            'its encoding, such as encoding="cp1252".'
        ) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, line {line}: a NUL character shows that this is not text.")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
