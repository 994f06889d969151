"""Reading labels again: what the file has changed is followed, and a person's corrections stay."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from ...annotations.fields import TRUE_ORIGINS
from ...audio.discover import printable
from . import journal, verdicts
from .journal import REVIEWED, SEARCHED, UndoStep

STATED = ["kind", "recording", "label", *verdicts.EDGES]
_OF_FILES = f"a.kind != '{SEARCHED}' AND a.file IN (SELECT value FROM json_each(:files))"


def source_of(path: Path, project: Path, options: Mapping[str, Any]) -> str:
    """What stored rows know their file by. Other `options` read another part of the same file."""
    relative = os.path.relpath(path, project) if path.anchor == project.anchor else path
    chosen = {name: value for name, value in options.items() if value}
    part = "\n" + json.dumps(chosen, sort_keys=True) if chosen else ""
    return f"./{printable(Path(relative).as_posix())}{part}"


def _name(source: str) -> str:
    return PurePosixPath(source.partition("\n")[0]).name


@dataclass(frozen=True)
class Earlier:
    """What files with the names of `sources` gave before, under the labels that they stated."""

    live: pd.DataFrame
    corrected: pd.DataFrame
    """The rows that a person has since changed, and unless `strict` those deleted too."""
    sources: list[str]
    strict: bool

    @classmethod
    def of(cls, step: UndoStep, sources: list[str], *, strict: bool) -> Earlier:
        names = set(map(_name, sources))
        known = step.connection.execute("SELECT DISTINCT file FROM annotation WHERE file NOT NULL")
        values = {"files": json.dumps([file for (file,) in known if _name(file) in names])}
        live = journal.rows_where(
            step.connection, f"annotation a WHERE live AND {_OF_FILES}", values
        )
        # A renamed row goes on under its file, so it has not been corrected.
        source = f"""annotation a INDEXED BY annotation_by_removal
            JOIN step s ON s.id = a.removed_by
            WHERE a.removed_by IS NOT NULL AND NOT a.live AND NOT s.undone AND {_OF_FILES}
                AND s.action NOT LIKE 'read %' AND NOT (:strict AND s.action LIKE 'delete %')
                AND NOT EXISTS (SELECT 1 FROM annotation WHERE id = a.id AND row > a.row
                    AND file = a.file AND (live OR removed_by IS NOT NULL))"""
        corrected = journal.rows_where(step.connection, source, values | {"strict": strict})
        return cls(_as_stated(step, live), _as_stated(step, corrected), sources, strict)

    def unchanged(self, rows: pd.DataFrame, judged: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Which of `rows` are stored as they stand, and which live rows the files still hold."""
        if self.live.empty:
            return np.zeros(len(rows), bool), np.zeros(0, bool)
        live = self.live.assign(is_true=self.live["origin"].isin(TRUE_ORIGINS))
        rows = rows.assign(is_true=rows["origin"].isin(TRUE_ORIGINS))
        rows = rows.astype({"channel": float})
        names = [*STATED, "score", "properties", "origin" if self.strict else "is_true"]
        ours, theirs = verdicts.keys([rows, live], names)
        known, held = ours.isin(theirs).to_numpy(), theirs.isin(ours).to_numpy()
        if not self.strict:
            # A detection with no verdict beside it takes nothing from what was said of it before.
            unjudged = rows[~rows["is_true"] & ~judged]
            ours, theirs = verdicts.keys([unjudged, live], STATED[1:])
            held = held | (theirs.isin(ours) & live["is_true"]).to_numpy()
        return known, held

    def are_corrected(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether a person has since changed what each row says."""
        return verdicts.among(rows, self.corrected[self.corrected["kind"] != REVIEWED])

    def new_regions(self, regions: pd.DataFrame) -> pd.DataFrame:
        """Those that the files have not given before, whatever has become of them since."""
        ours, *theirs = verdicts.keys([regions, self.live, self.corrected], STATED[:5])
        return regions[~ours.isin(pd.concat(theirs))]

    def stale_regions(self, gone: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
        """Which live rows are regions that list a label which has left the files altogether."""
        left = set(gone["label"]) - set(rows["label"])
        is_region = self.live["kind"] == REVIEWED
        texts = self.live["label"][is_region].unique()
        stale = [text for text in texts if left.intersection(json.loads(text))]
        return (is_region & self.live["label"].isin(stale)).to_numpy()


def _as_stated(step: UndoStep, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows under the label that they had when they came from their file, before any renaming."""
    later = rows[rows.index != rows["id"]]
    query = """SELECT a.row, (SELECT label FROM annotation WHERE id = a.id AND file = a.file
        ORDER BY row LIMIT 1) FROM annotation a WHERE a.row IN (SELECT value FROM json_each(?))"""
    first = dict(step.connection.execute(query, [json.dumps(later.index.tolist())]).fetchall())
    rows.loc[list(first), "label"] = list(first.values())
    return rows
