"""Which recordings a model has heard, so that finding nothing differs from never having run.

A table of detections cannot say that. The list travels in `attrs["heard"]`, and in a JSON file
beside an export.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .._base.errors import InputError
from . import fields
from .fields import MODEL, SpansLike
from .formats.common.source import read_bytes
from .formats.tables.paths import portable

ENDING = "heard.json"


class AnalysisRun(NamedTuple):
    origin: str
    labels: tuple[str, ...]
    """What it listened for. Where that is not known, it stands for all labels of its origin."""
    heard: Mapping[str, str]
    """Each recording's name, with its path if it was given as a file."""


def runs_of(spans: SpansLike | None) -> list[AnalysisRun]:
    """What `predict` noted on a table, or on each of a list of tables."""
    runs = []
    for table in spans if isinstance(spans, list | tuple) else [spans]:
        if isinstance(table, pd.DataFrame) and (heard := table.attrs.get("heard")):
            labels = getattr(heard, "labels", ())
            if labels and "label" in table:  # They may have been renamed since.
                labels = fields.as_labels([*labels, *table["label"].dropna().unique()])
            origin = table["origin"].iloc[0] if "origin" in table and len(table) else ""
            runs.append(AnalysisRun(origin or MODEL, tuple(labels), heard))
    return runs


def list_beside(table: Path) -> Path:
    return table.with_name(f"{table.name}.{ENDING}")


def is_list(path: Path) -> bool:
    return f".{path.name}".endswith(f".{ENDING}")


def list_text(runs: Iterable[AnalysisRun], folder: Path | None, table: Path | None = None) -> str:
    """Paths count from `folder`, or are whole without one. `table` is the file that it is for."""

    def stated(name: str, path: str) -> str:
        return (portable(path, name, folder) if folder else path) or name

    listed = [
        run._asdict() | {"heard": [stated(*each) for each in run.heard.items()]} for run in runs
    ]
    return json.dumps({"table": table and _digest(table), "runs": listed}, indent=1) + "\n"


def read_list(path: Path, *, is_named: bool) -> list[AnalysisRun]:
    """Unless it was asked for by name, the list of a table that has changed since says nothing."""
    try:
        stored = json.loads(read_bytes(path))
        runs = [
            AnalysisRun(
                str(it["origin"]), tuple(fields.as_labels(it["labels"])), _names(it["heard"])
            )
            for it in stored["runs"]
        ]
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"{path.name} is not a list that `predict` wrote.") from error
    table = path.with_name(path.name.removesuffix(f".{ENDING}"))
    if is_named or not stored.get("table"):
        return runs
    return runs if table.is_file() and _digest(table) == stored["table"] else []


def _names(written: list[str]) -> dict[str, str]:
    return dict.fromkeys(fields.as_labels(written), "")


def _digest(table: Path) -> str:
    with table.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
