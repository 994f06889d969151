"""Spans that a finder is given, placed on the project's recordings."""

from __future__ import annotations

import pandas as pd

from ..._base.errors import InputError
from ...annotations import fields
from ...project import Project, checked_project
from ...spans import SOURCE_COLUMNS


def project_spans(project: Project, spans: fields.SpansLike, name: str) -> pd.DataFrame:
    """The argument `name`, checked, under the project's own names for the recordings."""
    checked_project(project)
    rows = fields.checked(fields.as_table(spans).filter([*fields.FIELDS[:4], *SOURCE_COLUMNS]))
    names = [each.name for each in project.recordings_of(rows) if each is not None]
    if len(names) < len(rows):
        raise InputError(f"`{name}` has spans on audio outside the project. Add that audio first.")
    return rows[["recording", "start", "end", "label"]].assign(recording=pd.array(names, str))
