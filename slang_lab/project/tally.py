"""One count of an event: detections joined with what a person has said of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..algorithms.scenes.naming import ORIGIN as PLACE_NAME
from ..annotations import fields
from ..annotations.fields import DRAGGED, TRUE_ORIGINS, SpansLike
from ..annotations.sameness import best_for_each, same_sound
from ..spans import SOURCE_COLUMNS, algebra
from ..spans.checks import checked_spans

if TYPE_CHECKING:
    from .project import Project

CONFIRMED, REJECTED, UNCHECKED = "confirmed", "rejected", "unchecked"
OWN_EDGE_SECONDS = 1e-3
"""A verdict that starts this near a detection was given on that very detection."""


def stored(project: Project) -> pd.DataFrame:
    """The labelled annotations and the rejections, without the diary's notes and names."""
    tables = [project.annotations.table(), project.annotations.rejections()]
    table = pd.concat([each for each in tables if len(each)] or tables[:1], ignore_index=True)
    table["verdict"] = np.where(table.index < len(tables[0]), "", REJECTED)
    return table[(table["label"] != "") & (table["origin"] != PLACE_NAME)]


def on_recordings(project: Project, spans: SpansLike) -> pd.DataFrame:
    """Checked spans. One on a file that is a recording has that name, and an empty `path`."""
    table = checked_spans(fields.as_table(spans), "spans")
    table.attrs = {}
    defaults = {"label": "", "score": np.nan, "origin": ""}
    table = table.assign(**{name: it for name, it in defaults.items() if name not in table})
    for name in "recording", "label", "origin":
        codes, values = pd.factorize(table[name], use_na_sentinel=False)
        texts = fields.as_text(pd.Series(values))
        table[name] = (
            (texts.map(fields.tidy) if name == "label" else texts).astype(str).array[codes]
        )
    table["score"] = pd.to_numeric(table["score"], errors="coerce").astype(float)
    if "path" not in table:
        return table
    source = ["recording", *(name for name in SOURCE_COLUMNS if name in table)]
    number = table.groupby(source, sort=False, dropna=False).ngroup().to_numpy()
    files = table.iloc[np.unique(number, return_index=True)[1]]
    own = pd.Series(
        [each and each.name for each in project.recordings_of(files)], files.index, object
    )
    return table.assign(
        recording=own.fillna(files["recording"]).astype(str).array[number],
        path=fields.outside(files).where(own.isna(), "").array[number],
    )


def tally(
    project: Project, spans: SpansLike | None = None, *, everything: bool = False
) -> pd.DataFrame:
    """A row for each event among `spans`, with its `verdict`. `sampled` says that this was given
    on the detection itself, and does not follow from a label that was there anyway.

    The project's own annotations join in with `everything`, or if there are no `spans`.
    """
    said = stored(project)
    parts = [] if spans is None else [on_recordings(project, spans).assign(verdict="")]
    if everything or spans is None:
        parts.append(said)
    table = pd.concat([each for each in parts if len(each)] or parts[:1], ignore_index=True)
    if "path" in table:
        table["path"] = fields.outside(table)
    said = said[said["origin"].isin(TRUE_ORIGINS) | (said["verdict"] == REJECTED)]
    reviewed = project.annotations.reviewed().explode("labels").rename(columns={"labels": "label"})
    ours, theirs, searched = _numbered(table, said, reviewed)

    answer, sampled = _answers(ours, theirs, said)
    is_denied = np.r_[(said["verdict"] == REJECTED).to_numpy(), False][answer]
    is_true = np.where(answer < 0, table["origin"].isin(TRUE_ORIGINS), ~is_denied)
    # Where every event has been labelled, a detection that is none of them is false.
    open_rows = np.flatnonzero(
        (answer < 0) & ~is_true & ours["recording"].isin(searched["recording"])
    )
    is_denied[open_rows] = algebra.centred_in(ours.iloc[open_rows], searched)

    is_model = ~table["origin"].isin(TRUE_ORIGINS).to_numpy() & (table["verdict"] == "").to_numpy()
    verdict = pd.array([UNCHECKED, CONFIRMED, REJECTED], str)[is_true + 2 * is_denied]
    kept = _distinct(ours, answer, table, sampled, is_model)
    return table.assign(verdict=verdict, sampled=sampled)[kept].reset_index(drop=True)


def _numbered(*tables: pd.DataFrame) -> list[pd.DataFrame]:
    """Times and bands, with one number for each pair of recording and label, which is quicker."""
    sources = pd.factorize(np.concatenate([algebra.sources(each) for each in tables]))[0]
    labels, names = pd.factorize(np.concatenate([it["label"].to_numpy(object) for it in tables]))
    keys = np.split(sources * len(names) + labels, np.cumsum([len(each) for each in tables])[:-1])
    edges = ["start", "end", "low", "high", "channel"]
    return [
        each.reindex(columns=edges).astype(float).reset_index(drop=True).assign(recording=key)
        for each, key in zip(tables, keys, strict=True)
    ]


def _answers(
    ours: pd.DataFrame, theirs: pd.DataFrame, said: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """The position of each span's verdict, or -1, and whether that is on its own edges."""
    near = np.flatnonzero(ours["recording"].isin(theirs["recording"]))
    asked = ours.iloc[near]
    first, last = (
        pd.to_numeric(each, errors="coerce").to_numpy(float)
        for _, each in said.reindex(columns=list(DRAGGED)).items()
    )
    moved, true = np.flatnonzero(first <= last), np.flatnonzero(said["verdict"] != REJECTED)
    before = same_sound(asked, theirs.assign(start=first, end=last).iloc[moved])
    same, inside = same_sound(asked, theirs), _one_inside_other(asked, theirs.iloc[true])
    pairs = np.hstack([(before[0], moved[before[1]]), same, (inside[0], true[inside[1]])])
    rows, verdicts = best_for_each((pairs[0], pairs[1]))
    answer, sampled = np.full(len(ours), -1), np.zeros(len(ours), bool)
    answer[near[rows]] = verdicts
    starts = np.stack([theirs["start"].to_numpy(), first])[:, verdicts]
    sampled[near[rows]] = (abs(starts - asked["start"].to_numpy()[rows]) < OWN_EDGE_SECONDS).any(
        axis=0
    )
    return answer, sampled


def _one_inside_other(found: pd.DataFrame, true: pd.DataFrame) -> algebra.Pairs:
    """A fragment of a labelled event, or a fixed window around one, is no further event."""
    ours, theirs, common = algebra.shared(found, true)
    a, b = found.iloc[ours].reset_index(drop=True), true.iloc[theirs].reset_index(drop=True)
    shorter = np.minimum(a["end"] - a["start"], b["end"] - b["start"])
    apart = (
        (a["low"] >= b["high"]) | (b["low"] >= a["high"]) | (abs(a["channel"] - b["channel"]) > 0)
    )
    close = ((np.diff(common)[:, 0] >= shorter / 2) & ~apart).to_numpy()
    return ours[close], theirs[close]


def _distinct(
    ours: pd.DataFrame,
    answer: np.ndarray,
    table: pd.DataFrame,
    sampled: np.ndarray,
    is_model: np.ndarray,
) -> np.ndarray:
    """Which rows stand for their event: a detection before a label, and the best one first."""
    kept = ~ours.fillna({"low": 0.0}).drop(columns="high").duplicated().to_numpy() | (answer >= 0)
    rows = np.flatnonzero(answer >= 0)
    order = rows[np.lexsort((-table["score"].to_numpy()[rows], ~sampled[rows], ~is_model[rows]))]
    kept[order[pd.Series(answer[order]).duplicated()]] = False
    # Two models that report one sound have found one event, which the first of them stands for.
    origins, names = pd.factorize(table["origin"])
    for number in range(1, len(names)):
        later, earlier = (
            np.flatnonzero(kept & (answer < 0) & it) for it in (origins == number, origins < number)
        )
        kept[later[same_sound(ours.iloc[later], ours.iloc[earlier])[0]]] = False
    return kept
