"""A project's report: gather each section, and fill in the template."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import escape

from .._base.errors import InputError, SlangWarning, unknown
from ..annotations.fields import SpansLike, as_labels
from ..plot.colors import CATEGORIES
from ..project import Project, checked_project
from . import evaluations, findings
from .document import Document, checked_path
from .media import Sharing
from .sections import SECTIONS, Sections


def report(
    project: Project,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    sections: str | Iterable[str] | None = None,
    notes: str | Mapping[str, str] | None = None,
    detections: SpansLike | None = None,
    models: Any = None,
    audio: bool = True,
    speech: bool = False,
    redact: bool = True,
) -> Path:
    """Write one HTML file that opens offline, and begins with the findings in plain words.

    `sections` picks from places, common, odd, detections, diary, map, network, patterns, units,
    models and settings. `notes` is text for the top, or texts by section. `models` is one, a list
    or a dict by name of: a model, an evaluation, or a pair of both. `detections` are spans to count
    by hour and day; by default, what the detectors in `models` find. Annotations count too.

    Clips that may hold speech are withheld unless `speech`, and with `audio=False` there are none.
    Absolute paths, the user's name and positions are taken out unless `redact` is False.

    >>> report(project, "garden.html", notes="The second week.", models={"Owls": detector})
    """
    checked_project(project)
    path = checked_path(path)
    wanted = SECTIONS if sections is None else as_labels(sections)
    texts = {} if notes is None else notes if isinstance(notes, Mapping) else {"summary": notes}
    if strangers := [each for each in (*wanted, *texts) if each not in ("summary", *SECTIONS)]:
        raise InputError(f"{unknown('section', strangers[0], ())} They are {', '.join(SECTIONS)}.")
    document = Document(Sharing(audio, speech, redact))
    # The page itself says which recordings are missed.
    with warnings.catch_warnings(action="ignore", category=SlangWarning), ExitStack() as stack:
        gathered = Sections(project, document, stack, evaluations.named(models), detections)
        made = gathered.made(wanted, insists_on_units=sections is not None and "units" in wanted)
    document.add_clips(gathered.media.new_clips())
    recordings = gathered.recordings
    ends = recordings["started_at"] + pd.to_timedelta(recordings["duration"], unit="s")
    # What the author writes is meant to be read, so it is escaped but not redacted.
    written = {name: escape(text) for name, text in texts.items() if text}
    return document.write(
        "report.html",
        path,
        title=escape(title) if title else project.path.stem,
        notes=written,
        recordings=recordings,
        period=(recordings["started_at"].min(), ends.max()) if ends.notna().any() else None,
        incomplete=recordings[(recordings["band"] != "inside") | (recordings["problem"] != "")],
        skipped=project.skipped,
        grid=project.snipper.grid,
        made=made,
        omitted=gathered.omitted,
        day=findings.day,
        today=date.today(),
        colors=CATEGORIES,
    )
