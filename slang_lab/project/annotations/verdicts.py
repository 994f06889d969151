"""The one rule for rows that meet stored ones.

A sound is never stored twice under one label, nor as both a label and not that label. A person's
new verdict replaces the old. A file never overrules a person, and a model overrules nobody.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...annotations.fields import FORMERLY, PERSON, TRUE_ORIGINS, UNLABELLED
from ...annotations.sameness import best_for_each, one_to_one, same_sound
from ...spans.algebra import Pairs, times
from . import journal
from .journal import EVENT, GROUPING, REJECTION, REVIEWED, UndoStep

LABEL = ("recording", "label")
EDGES = ["start", "end", "low", "high", "channel"]
ROUNDED_SECONDS, ROUNDED_HERTZ = 1e-4, 0.1
"""Label files round what they are given, so edges that differ by less have not moved."""


def add_events(
    step: UndoStep, rows: pd.DataFrame, *, lists: pd.Series | None = None, redraw: bool = False
) -> pd.Series:
    """Store events. Gives each one's id, which is NaN where it was overruled.

    Rows with one value in `lists` were listed side by side, as two birds that sing at once are, so
    they count as different sounds. With `redraw`, a sound that is stored takes the new edges.
    """
    rows = _whole(rows, EVENT)
    is_true = rows["origin"].isin(TRUE_ORIGINS)
    ids = pd.Series(np.nan, rows.index)
    for part, add in (rows[is_true], _add_true), (rows[~is_true], _add_proposed):
        if len(part):
            found = add(step, part, lists, redraw)
            ids.loc[found.index] = found
    return ids


def add_rejections(
    step: UndoStep, rows: pd.DataFrame, *, lists: pd.Series | None = None
) -> pd.Series:
    """Store rejections in place of the events that they deny."""
    rows = _whole(rows, REJECTION)
    events, rejections = _near(step.connection, rows)
    rows = rows[_is_direct(rows) | ~among(rows, events[events["origin"] == PERSON])]
    step.remove(events[among(events, rows)])
    return _store(step, rows, rejections, LABEL, lists, redraw=False)


def add_reviewed(step: UndoStep, rows: pd.DataFrame) -> pd.Series:
    rows = _whole(rows, REVIEWED)
    stored = journal.overlapping(step.connection, [REVIEWED], windows(rows))
    ours, theirs = keys([rows, stored], [*LABEL, "start", "end"])
    known = ours.map(stored["id"].groupby(theirs).min()).astype(float)
    new = known.isna() & ~ours.duplicated()
    return known.fillna(ours.map(pd.Series(step.insert(rows[new]), ours[new])))


def give(
    step: UndoStep,
    rows: pd.DataFrame,
    former: pd.Series,
    denied: pd.Series,
    *,
    redraw: bool,
    instead_of: str = "",
) -> pd.Series:
    """Store a person's labels for sounds that were proposed as `former`.

    Each replaces any label that was given in the place of that proposal before, the label
    `instead_of`, and where `denied` the proposal itself. It inherits the id, properties and
    edges of what it replaces.
    """
    rows = _whole(rows, EVENT)
    events = journal.overlapping(step.connection, [EVENT], windows(rows))
    events = events[events["origin"].isin(TRUE_ORIGINS)]
    found = [
        _pairs(rows.assign(label=former), events),
        _pairs(rows.assign(label=former.replace("", UNLABELLED)), _as_proposed(events)),
    ]
    if instead_of:
        found.append(_pairs(rows.assign(label=instead_of), events))
    is_replaced = (denied | (former == "")).to_numpy()[found[0][0]]
    found[0] = found[0][0][is_replaced], found[0][1][is_replaced]
    ours, theirs = np.hstack(found)
    differs = rows["label"].to_numpy()[ours] != events["label"].to_numpy()[theirs]
    step.remove(events.iloc[theirs[differs]])
    ours, theirs = one_to_one((ours[differs], theirs[differs]))
    own = _merged(rows[denied], rows[denied].assign(properties=None), without=FORMERLY)
    if len(ours):
        heirs, old = rows.index[ours], events.iloc[theirs]
        kept = ["id"] if redraw else ["id", *EDGES]
        rows.loc[heirs, kept] = old[kept].to_numpy(float)
        rows.loc[heirs, "properties"] = _merged(old, rows.loc[heirs], without=FORMERLY)
    if denied.any():
        add_rejections(step, rows[denied].assign(label=former, id=np.nan, properties=own))
    return add_events(step, rows, redraw=redraw)


def displace(step: UndoStep, new: pd.DataFrame, old: pd.DataFrame) -> None:
    """Store a person's `new` state of the rows `old`, in place of whatever it now repeats or
    contradicts. What stood side by side with the old rows stays."""
    step.remove(old)
    if new["origin"].isin(TRUE_ORIGINS).all():
        stored = pd.concat(_near(step.connection, new))
        step.remove(stored[among(stored, new) & ~among(stored, old, by=(*LABEL, "kind"))])
    step.insert(new)


def regroup(step: UndoStep, rows: pd.DataFrame, *, forget: bool = False) -> None:
    """Put sounds into the groups that `label` names, in the grouping that `origin` names."""
    stored = journal.overlapping(step.connection, [GROUPING], windows(rows))
    ours, theirs = same_sound(rows, stored, by=("recording", "origin"))
    stays = (rows["label"].to_numpy()[ours] == stored["label"].to_numpy()[theirs]) & (not forget)
    step.remove(stored.iloc[np.setdiff1d(theirs, theirs[stays])])
    if not forget:
        step.insert(rows.drop(rows.index[ours[stays]]).assign(kind=GROUPING))


def clash(connection: sqlite3.Connection, rows: pd.DataFrame, first_row: int) -> bool:
    """Whether `rows` repeat or contradict a verdict that was stored from `first_row` on."""
    rows = rows[rows["kind"].isin([EVENT, REJECTION])]
    stored = pd.concat(_near(connection, rows))
    stored = stored[(stored.index >= first_row) & stored["origin"].isin(TRUE_ORIGINS)]
    return bool(among(rows, stored).any())


def among(rows: pd.DataFrame, others: pd.DataFrame, by: Sequence[str] = LABEL) -> np.ndarray:
    """Whether each row is the same sound as one of `others`, with the same values in `by`."""
    return np.bincount(_pairs(rows, others, by)[0], minlength=len(rows)) > 0


def keys(tables: list[pd.DataFrame], names: list[str]) -> list[pd.Series]:
    """For each table a number per row, which is equal for rows that are equal in `names`."""
    rows = pd.concat([table[names] for table in tables], ignore_index=True)
    numbers = rows.groupby(names, dropna=False, sort=False).ngroup().to_numpy()
    parts = np.split(numbers, np.cumsum([len(table) for table in tables])[:-1])
    return [pd.Series(part, table.index) for part, table in zip(parts, tables, strict=True)]


def _add_true(
    step: UndoStep, rows: pd.DataFrame, lists: pd.Series | None, redraw: bool
) -> pd.Series:
    events, rejections = _near(step.connection, rows)
    is_direct = _is_direct(rows)
    step.remove(rejections[among(rejections, rows[is_direct])])
    rows = rows[is_direct | ~among(rows, rejections)]
    is_true = events["origin"].isin(TRUE_ORIGINS)
    step.remove(events[~is_true & among(events, rows)])
    return _store(step, rows, events[is_true], LABEL, lists, redraw)


def _add_proposed(
    step: UndoStep, rows: pd.DataFrame, lists: pd.Series | None, redraw: bool
) -> pd.Series:
    """Each model keeps its own opinion of a sound, until a person gives one."""
    events, rejections = _near(step.connection, rows)
    is_true, by = events["origin"].isin(TRUE_ORIGINS), (*LABEL, "origin")
    ours, theirs = best_for_each(_pairs(rows, events[is_true]))
    known = pd.Series(events["id"][is_true].to_numpy(float)[theirs], rows.index[ours])
    rows = rows.drop(known.index)
    corrected = journal.corrected(step.connection, rows["origin"].unique().tolist())
    rows = rows[~among(rows, rejections) & ~among(rows, corrected, by)]
    return pd.concat([known, _store(step, rows, events[~is_true], by, lists, redraw)])


def _store(
    step: UndoStep,
    rows: pd.DataFrame,
    stored: pd.DataFrame,
    by: Sequence[str],
    lists: pd.Series | None,
    redraw: bool,
) -> pd.Series:
    """Insert the sounds that are not among `stored`, once each, and give every row's id."""
    firsts = _firsts(rows, by, lists)
    distinct = rows.iloc[np.unique(firsts)]
    pairs = _pairs(distinct, stored, by)
    ours, theirs = best_for_each(pairs) if lists is None else one_to_one(pairs)
    ids = np.full(len(distinct), np.nan)
    ids[ours] = stored["id"].to_numpy()[theirs]
    if redraw and len(ours):
        _redraw(step, distinct.iloc[ours], stored, theirs, by)
    ids[np.isnan(ids)] = step.insert(distinct[np.isnan(ids)])
    return pd.Series(ids[np.searchsorted(np.unique(firsts), firsts)], rows.index)


def _firsts(rows: pd.DataFrame, by: Sequence[str], lists: pd.Series | None) -> np.ndarray:
    """For each row, the position of the first that says the same."""
    if len(rows) < 2:
        return np.arange(len(rows))
    (numbers,) = keys([rows], [*LABEL, *EDGES, "origin", "properties"])
    firsts = np.unique(numbers, return_index=True)[1][numbers]
    listed = np.arange(len(rows)) if lists is None else pd.factorize(lists.loc[rows.index])[0]
    if listed.max() > listed.min():
        distinct = np.unique(firsts)
        some = rows.iloc[distinct]
        ours, theirs = (distinct[each] for each in _pairs(some, some, by))
        repeats = (theirs < ours) & (listed[ours] != listed[theirs])
        order = np.argsort(ours[repeats], kind="stable")
        stands_for = np.arange(len(rows))
        for row, earlier in zip(ours[repeats][order], theirs[repeats][order], strict=True):
            if stands_for[row] == row and stands_for[earlier] == earlier:
                stands_for[row] = earlier
        firsts = stands_for[firsts]
    return firsts


def _redraw(
    step: UndoStep, rows: pd.DataFrame, stored: pd.DataFrame, at: np.ndarray, by: Sequence[str]
) -> None:
    """Give the stored rows `at` the edges of `rows`. What those leave unstated stays."""
    old = stored.iloc[at]
    new = rows.set_axis(old.index).assign(id=old["id"])
    new = new.fillna({name: old[name] for name in ("low", "high", "score")})
    # Raven calls a sound with no channel that of the first.
    new["channel"] = new["channel"].where(new["channel"] > 0, old["channel"])
    moved = _have_moved(new, old) & ((new["origin"] == PERSON) | (old["origin"] != PERSON))
    moved &= ~old.index.duplicated()
    if (from_file := moved & new["file"].notna()).any():
        # An old export does not take back what has been corrected since.
        before = journal.earlier_states(step.connection, new["id"][from_file].tolist())
        ours, theirs = _pairs(new, before, ("id",))
        is_stale = ~_have_moved(new.iloc[ours], before.iloc[theirs])
        moved &= ~(from_file & np.isin(np.arange(len(new)), ours[is_stale]))
    if moved.any():
        new, old, others = new[moved], old[moved], stored.drop(old.index)
        step.remove(others[among(others, new, by) & ~among(others, old, by)])
        step.replace(new.assign(properties=_merged(old, new)))


def _have_moved(new: pd.DataFrame, old: pd.DataFrame) -> np.ndarray:
    ours, theirs = (np.nan_to_num(each[EDGES].to_numpy(float), nan=-1) for each in (new, old))
    least = [ROUNDED_SECONDS, ROUNDED_SECONDS, ROUNDED_HERTZ, ROUNDED_HERTZ, 0]
    return (np.abs(ours - theirs) > least).any(axis=1)


def _pairs(rows: pd.DataFrame, others: pd.DataFrame, by: Sequence[str] = LABEL) -> Pairs:
    """Spans with no label, such as notes, give no verdict, so only their very times count."""
    ours, theirs = same_sound(rows, others, by=by)
    if not len(ours):
        return ours, theirs
    apart = np.abs(times(rows)[ours] - times(others)[theirs]).max(axis=1) > ROUNDED_SECONDS
    kept = ~(apart & (rows["label"] == "").to_numpy()[ours])
    return ours[kept], theirs[kept]


def _as_proposed(events: pd.DataFrame) -> pd.DataFrame:
    """Events under the labels in whose place they were given. The others have an empty one."""
    texts = events["properties"].dropna().unique()
    former = {text: str(json.loads(text).get(FORMERLY, "")) for text in texts if FORMERLY in text}
    return events.assign(label=events["properties"].map(former).astype(object).fillna(""))


def _merged(old: pd.DataFrame, new: pd.DataFrame, without: str = "") -> np.ndarray:
    """The properties of both, of which the new ones win."""

    def both(*texts: object) -> str | None:
        before, after = (json.loads(text if isinstance(text, str) else "{}") for text in texts)
        merged = {name: value for name, value in before.items() if name != without} | after
        return json.dumps(merged) if merged else None

    return np.array(list(map(both, old["properties"], new["properties"])), object)


def _whole(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    types = {name: object if name in journal.TEXTS else float for name in journal.TYPES}
    return rows.assign(kind=kind).reindex(columns=list(types)).astype(types | {"recording": int})


def _is_direct(rows: pd.DataFrame) -> pd.Series:
    """Whether a person says it here and now, and not through a file that may be out of date."""
    return (rows["origin"] == PERSON) & rows["file"].isna()


def _near(connection: sqlite3.Connection, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The events and the rejections that have the labels of `rows`, around their times."""
    labels = rows["label"].unique().tolist()
    stored = journal.overlapping(connection, [EVENT, REJECTION], windows(rows), labels)
    is_event = stored["kind"] == EVENT
    return stored[is_event], stored[~is_event]


def windows(rows: pd.DataFrame, margin: float = ROUNDED_SECONDS) -> list[tuple[int, float, float]]:
    groups = rows.groupby("recording")
    first, last = groups["start"].min() - margin, groups["end"].max() + margin
    return list(zip(first.index.tolist(), first.tolist(), last.tolist(), strict=True))
