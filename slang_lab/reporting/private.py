"""What is known to be private by where it comes from, with no guessing from a page's text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from os.path import dirname
from pathlib import PurePath

import pandas as pd

from .. import diary
from ..project import Project
from . import positions

NOTE_COLUMNS = re.compile(r"(?:note|comment|remark)s?", re.IGNORECASE)
PLACE_COLUMNS = re.compile(r"long|location|position|loc", re.IGNORECASE)


@dataclass
class Private:
    """Texts of JSON's own types, so that a notebook's kernel can hand them over."""

    folders: list[str] = field(default_factory=list)
    recordings: list[str] = field(default_factory=list)
    positions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_place_column(name: str) -> bool:
    return positions.is_placed(name) or bool(PLACE_COLUMNS.fullmatch(name))


def private_in(project: Project) -> Private:
    """Its folders and those of its audio, its names, its columns of positions, and its notes."""
    recordings, annotations = project.recordings, project.annotations.table()
    files = [
        str(project.path),
        *(place for each in project.all_recordings() for place in each.places),
    ]
    columns = [*recordings.items(), *annotations.items()]
    return Private(
        folders=_texts([pd.Series([PurePath(each) for each in set(map(dirname, files))])]),
        recordings=[*recordings["recording"], *project.skipped["recording"]],
        positions=_texts(values for name, values in columns if is_place_column(name)),
        notes=_texts(
            [diary.notes(project)["label"]]
            + [values for name, values in columns if NOTE_COLUMNS.fullmatch(name)]
        ),
    )


def _texts(columns: Iterable[pd.Series]) -> list[str]:
    return sorted({text for values in columns for text in values.dropna().astype(str)})
