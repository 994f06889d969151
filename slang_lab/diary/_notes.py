"""Names of places and notes. They are annotations, with origins that no model learns from."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from .._base.errors import InputError, unknown
from ..algorithms.scenes.naming import AMONG, ORIGIN, UNNAMED, covering
from ..annotations import fields
from ..annotations.fields import SpansLike
from ..find._scenes import scenes
from ..project import Project

NOTE = "note"
"""The origin of a note, and the property that holds its text. Its label is empty, so it stays out
of the project's labels, and out of the truth even after it is moved in the timeline."""
WHERE = ["recording", "start", "end"]


def name(project: Project, place: str | SpansLike, name: str | None) -> None:
    """Name a place, given by its label in `sl.find.scenes` or by some of its visits.

    All its visits get the name. In recordings that are added later, the name is inferred. Places
    with the same name count as one.

    Parameters
    ----------
    project : Project
        A learned project.
    place : str or DataFrame
        A label of `sl.find.scenes`, or rows of that table.
    name : str or None
        What to call it. None takes its name away.

    Examples
    --------
    >>> sl.diary.name(project, "place 2", "kitchen")
    """
    found = scenes(project)
    if isinstance(place, str):
        visits = found[found["label"] == fields.tidy(place)]
        if visits.empty:
            raise unknown("place", place, found["label"].unique())
    else:
        visits = fields.checked(fields.as_table(place))
        # Visits that lie in several places were found with other settings, and stand for no more.
        if len(labels := found["label"].iloc[covering(visits, found)[1]].unique()) == 1:
            others = found.drop(found.index[covering(visits, found)[1]])
            visits = pd.concat([visits[WHERE], others[WHERE][others["label"] == labels[0]]])
    name_visits(project, visits, name)


def name_visits(project: Project, visits: pd.DataFrame, name: str | None) -> None:
    """Name these visits and no others, in one step."""
    label = "" if name is None else fields.tidy(name)
    if re.fullmatch(UNNAMED, label):
        raise InputError(
            f"{label!r} is how places are called before they have a name. To join two places, "
            "give both the same name of your own."
        )
    old = project.annotations.table(origin=ORIGIN)
    replaced = covering(visits, old)[1]
    if not label:
        replaced = np.r_[replaced, covering(old, visits)[0]]
    changes = project.annotations.changes().delete(old["id"].iloc[replaced].unique())
    if label:
        newest = max(each.id for each in project.all_recordings())
        changes.add(visits[WHERE].assign(label=label, **{AMONG: newest}), origin=ORIGIN)
    changes.save(f"name a place {label}" if label else "take a place's name away")


def note(
    project: Project, text: str, recording: str, start: float, end: float | None = None
) -> None:
    """Write a note at a moment of a recording, or on a stretch.

    A second note at the very same time is joined to the first.

    Parameters
    ----------
    project : Project
        The project.
    text : str
        The note.
    recording : str
        The recording's name.
    start : float
        Seconds into it.
    end : float, optional
        Where the stretch ends. By default the note is on a moment.

    Examples
    --------
    >>> sl.diary.note(project, "Promised the draft by Friday", "office.wav", 35)
    """
    if not isinstance(text, str) or not (text := text.strip()):
        raise InputError("A note needs some text.")
    span = {"recording": recording, "start": start, "end": start if end is None else end}
    added = project.annotations.add(span | {"label": "", NOTE: text}, origin=NOTE)
    if not added:
        raise InputError("A note at this very time was moved or rejected. Choose another time.")
    (id,) = added
    stored = notes(project).set_index("id")["label"].get(id, "")
    if f"; {text}; " not in f"; {stored}; ":
        project.annotations.edit(id, note=f"{stored}; {text}" if stored else text)


def notes(project: Project) -> pd.DataFrame:
    """List the notes.

    Parameters
    ----------
    project : Project
        The project.

    Returns
    -------
    DataFrame
        Spans with each note's text as `label`, and its `id`, so that `project.annotations.delete`
        takes them.

    Examples
    --------
    >>> sl.diary.notes(project)
    """
    table = project.annotations.table(label="").reindex(columns=[*fields.FIELDS, "id", NOTE])
    table = table[table[NOTE].notna()].reset_index(drop=True)
    texts = table.assign(label=fields.as_text(table[NOTE]), origin=NOTE)
    return texts[[*WHERE, "label", "score", "origin", "id"]]
