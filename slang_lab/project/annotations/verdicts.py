"""What becomes of new rows that meet stored ones: nothing twice, and a person has the last word."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...annotations.calculus import coinciding
from ...annotations.fields import PERSON, TRUE_ORIGINS
from . import journal
from .journal import EVENT, REJECTION, REVIEWED, UndoStep

SAME_EVENT = 0.5
"""The intersection over union from which a detection is the one that was rejected."""
MARGIN_SECONDS = 0.001
OFF_THE_HALF = 1.37e-8
"""Sample times often end in half a microsecond, where the least error changes the rounding."""


def add_events(step: UndoStep, rows: pd.DataFrame) -> pd.Series:
    """Store the events that are new. Gives the id of each row, and NaN where it was rejected."""
    stored = _near(step, rows, [EVENT, REJECTION])
    events, rejections = (stored[stored["kind"] == kind] for kind in (EVENT, REJECTION))
    true, was_true = rows["origin"].isin(TRUE_ORIGINS), events["origin"].isin(TRUE_ORIGINS)
    by_person = rows["origin"] == PERSON
    overruled = among(rows, rejections) & ~by_person
    overruled |= _resembling(rows[~true], rejections).reindex(rows.index, fill_value=False)
    if not true.all():
        corrected = journal.corrected(step.connection, rows["origin"][~true].unique().tolist())
        overruled |= ~true & among(rows, corrected, "origin") & ~among(rows, events[was_true])
    step.remove(rejections[among(rejections, rows[by_person])])
    step.remove(events[~was_true & among(events, rows[true & ~overruled])])
    rows = rows[~overruled]
    known = _same_ids(rows, events[was_true])
    proposed = rows[~true[~overruled] & known.isna()]
    known = known.fillna(_same_ids(proposed, events[~was_true], "origin"))
    return _insert_new(step, rows.assign(kind=EVENT), known).reindex(overruled.index)


def add_rejections(step: UndoStep, rows: pd.DataFrame) -> pd.Series:
    """Store rejections in place of the events that they deny. A file's never deny a person's."""
    stored = _near(step, rows, [EVENT, REJECTION])
    events, rejections = (stored[stored["kind"] == kind] for kind in (EVENT, REJECTION))
    rows = rows[(rows["origin"] == PERSON) | ~among(rows, events[events["origin"] == PERSON])]
    step.remove(events[among(events, rows)])
    return _insert_new(step, rows.assign(kind=REJECTION), _same_ids(rows, rejections))


def add_reviewed(step: UndoStep, rows: pd.DataFrame) -> pd.Series:
    known = _same_ids(rows, _near(step, rows, [REVIEWED]))
    return _insert_new(step, rows.assign(kind=REVIEWED), known)


def among(rows: pd.DataFrame, others: pd.DataFrame, *more: str) -> pd.Series:
    """Whether each row has the recording, times and label of one of `others`."""
    if rows.empty or others.empty:
        return pd.Series(False, rows.index)
    ours, theirs = _keys([rows, others], *more)
    return ours.isin(theirs)


def _near(step: UndoStep, rows: pd.DataFrame, kinds: list[str]) -> pd.DataFrame:
    groups = rows.groupby("recording")
    first, last = groups["start"].min() - MARGIN_SECONDS, groups["end"].max() + MARGIN_SECONDS
    windows = zip(first.index.tolist(), first.tolist(), last.tolist(), strict=True)
    return journal.overlapping(step.connection, kinds, windows, rows["label"].unique().tolist())


def _keys(tables: list[pd.DataFrame], *more: str) -> list[pd.Series]:
    """For each table a number per row, which is equal for rows that state the same."""
    names = ["recording", "start", "end", "label", *more]
    rows = pd.concat([table.reindex(columns=names) for table in tables], ignore_index=True)
    # Label files round what they are given, and some call the whole sound channel 1.
    rows[["start", "end"]] += OFF_THE_HALF
    rows = rows.round({"start": 6, "end": 6, "low": 1, "high": 1}).fillna({"channel": 0})
    numbers = rows.groupby(names, dropna=False, sort=False).ngroup().to_numpy()
    parts = np.split(numbers, np.cumsum([len(table) for table in tables])[:-1])
    return [pd.Series(part, table.index) for part, table in zip(parts, tables, strict=True)]


def _same_ids(rows: pd.DataFrame, stored: pd.DataFrame, *more: str) -> pd.Series:
    if rows.empty or stored.empty:
        return pd.Series(np.nan, rows.index)
    ours, theirs = _keys([rows, stored], "low", "high", "channel", *more)
    ids = ours.map(stored["id"].groupby(theirs).min())
    # A format without bands or channels gives back less than it was given.
    if "file" in rows and "low" in rows:
        bare = ids.isna() & rows[["low", "high", "channel"]].isna().all(axis=1)
        ours, theirs = _keys([rows[bare], stored], *more)
        ids = ids.fillna(ours.map(stored["id"].groupby(theirs).min()))
    return ids


def _insert_new(step: UndoStep, rows: pd.DataFrame, known: pd.Series) -> pd.Series:
    new = rows[known.isna()]
    if new.empty:
        return known
    (keys,) = _keys([new], "low", "high", "channel", "origin", "properties")
    first = ~keys.duplicated()
    return known.fillna(keys.map(pd.Series(step.insert(new[first]), keys[first])))


def _resembling(rows: pd.DataFrame, rejections: pd.DataFrame) -> pd.Series:
    close, _ = coinciding(rows, rejections, SAME_EVENT, by=["recording", "label"])
    return pd.Series(np.isin(np.arange(len(rows)), close), rows.index)
