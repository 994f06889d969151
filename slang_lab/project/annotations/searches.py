"""What the project remembers of models' runs: a row for each recording that one has searched."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ..._base.errors import InputError
from ...annotations import runs
from ...annotations.fields import TRUE_ORIGINS
from ...annotations.runs import AnalysisRun
from ..catalog import Catalog
from . import journal, rereading, verdicts
from .file_names import Names
from .journal import SEARCHED, UndoStep

KEY = ["recording", "origin", "label", "file"]


def renamed(catalog: Catalog, run: AnalysisRun) -> AnalysisRun:
    """A run with the project's names for what it heard. Files that it lacks are left out."""
    files = pd.DataFrame(run.heard.items(), columns=["recording", "path"])
    own = files["path"] == ""
    found = catalog.recordings_of(files[~own]) if not own.all() else []
    names = [*files["recording"][own], *(each.name for each in found if each)]
    return run._replace(heard=dict.fromkeys(names, ""))


def as_rows(
    recordings: Iterable[int], origin: str, labels: Iterable[str] = (), file: str | None = None
) -> pd.DataFrame:
    rows = pd.DataFrame({"recording": list(recordings)}, dtype="int64")
    rows = rows.assign(origin=origin, label=json.dumps(sorted(labels)), file=file)
    return rows.astype(dict.fromkeys(KEY[1:], object))


def rows_of(catalog: Catalog, run: AnalysisRun) -> pd.DataFrame:
    heard = renamed(catalog, run).heard
    return as_rows((it.id for it in catalog.all() if it.name in heard), run.origin, run.labels)


def read_lists(
    files: dict[Path, bool], names: Names, project: Path, origin: str | None
) -> list[pd.DataFrame]:
    """Rows for the lists of heard recordings among `files`, and for those beside a table."""
    lists = {path: False for path in map(runs.list_beside, files) if path.is_file()}
    lists |= {path: is_named for path, is_named in files.items() if runs.is_list(path)}
    parts = []
    for path, is_named in lists.items():
        for run in runs.read_list(path, is_named=is_named):
            try:
                ids = [names.find(written, path.parent).id for written in run.heard]
            except InputError as error:
                raise InputError(f"{path.name}: {error}") from None
            source = rereading.source_of(path, project, {})
            parts.append(as_rows(ids, origin or run.origin, run.labels, source))
    return [] if origin in TRUE_ORIGINS else parts


def note(step: UndoStep, parts: list[pd.DataFrame], replacing: Iterable[str] = ()) -> None:
    """Store what `as_rows` gave, in place of what the files `replacing` said before."""
    stored = journal.of_kind(step.connection, SEARCHED)
    rows = pd.concat([as_rows([], ""), *parts], ignore_index=True)
    ours, theirs = verdicts.keys([rows, stored], KEY)
    step.remove(stored[stored["file"].isin(list(replacing)) & ~theirs.isin(ours)])
    new = rows[~ours.isin(theirs) & ~ours.duplicated()]
    step.insert(new.assign(kind=SEARCHED, start=0.0, end=0.0))


def rename(step: UndoStep, labels: list[str], new: str) -> None:
    rows = journal.of_kind(step.connection, SEARCHED)
    renamed = {
        text: json.dumps(sorted({new if it in labels else it for it in json.loads(text)}))
        for text in rows["label"].unique()
    }
    texts = rows["label"].map(renamed)
    step.replace(rows.assign(label=texts)[texts != rows["label"]])


def stored_runs(connection: sqlite3.Connection) -> list[AnalysisRun]:
    names = dict(connection.execute("SELECT id, name FROM recording"))
    groups = journal.of_kind(connection, SEARCHED).groupby(["origin", "label"])["recording"]
    return [
        AnalysisRun(origin, tuple(json.loads(labels)), dict.fromkeys(own.map(names), ""))
        for (origin, labels), own in groups
    ]
