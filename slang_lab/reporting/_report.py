"""A project's report: gather each section, and fill in the template."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import escape

from .._base.errors import InputError, SlangWarning, unknown
from ..annotations.fields import SpansLike, as_labels
from ..plot.colors import CATEGORIES
from ..project import Project, checked_project
from ..project.effort import unit_columns
from ..survey.counting import Thresholds
from . import evaluations, findings
from .document import Document, checked_path
from .media import Sharing
from .private import private_in
from .sections import SECTIONS, Sections


def report(
    project: Project,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    sections: str | Iterable[str] | None = None,
    notes: str | Mapping[str, str] | None = None,
    detections: SpansLike | None = None,
    threshold: Thresholds = None,
    models: Any = None,
    audio: bool = True,
    speech: bool = False,
    redact: bool = True,
    diary_notes: bool = False,
) -> Path:
    """Write one HTML file that opens offline, and begins with the findings in plain words.

    Parameters
    ----------
    project : Project
        A learned project.
    path : str or Path
        The file to write. Its name must end in .html.
    title : str, optional
        The page's heading. By default it is the project's name.
    sections : str or list of str, optional
        Which of places, common, odd, detections, diary, map, network, patterns, units, models and
        settings to show. By default it shows all that have something in them.
    notes : str or dict, optional
        Your own plain text for the top of the page, or texts by section. It is never redacted.
    detections : DataFrame, optional
        Spans to join with the annotations and verdicts, and lead with. By default they are what the
        detectors in `models` find in the project.
    threshold : float, dict or DataFrame, optional
        The least score that counts, as in `sl.survey.rates`. By default every detection does.
    models : model, evaluation, pair, list or dict, optional
        What to appraise: a model, an evaluation, a pair ``(model, evaluation)``, or a list of
        those, or a dictionary of them by name.
    audio : bool, default True
        Whether the page holds any sound.
    speech : bool, default False
        Whether to let in the clips that may hold speech.
    redact : bool, default True
        Whether to take out absolute paths, your account's name and geographic positions.
    diary_notes : bool, default False
        Whether the diary shows the notes that were written in the project.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> sl.report(project, "garden.html", sections="detections", notes="The second week.")
    """
    checked_project(project)
    path = checked_path(path)
    wanted = SECTIONS if sections is None else as_labels(sections)
    texts = {} if notes is None else notes if isinstance(notes, Mapping) else {"summary": notes}
    if strangers := [each for each in (*wanted, *texts) if each not in ("summary", *SECTIONS)]:
        raise InputError(f"{unknown('section', strangers[0], ())} They are {', '.join(SECTIONS)}.")
    document = Document(Sharing(audio, speech, redact, diary_notes))
    # The views leave notes out themselves, and a label may have the same words as a note.
    document.redactor.know(replace(private_in(project), notes=[]))
    # The page itself says which recordings are missed.
    with warnings.catch_warnings(action="ignore", category=SlangWarning), ExitStack() as stack:
        given = evaluations.named(models), detections, threshold
        gathered = Sections(project, document, stack, *given)
        made = gathered.made(wanted, named=() if sections is None else wanted)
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
        sites=[(name, recordings[name].nunique()) for name in unit_columns(recordings)[:1]],
        skipped=project.skipped,
        grid=project.snipper.grid,
        made=made,
        omitted=gathered.omitted,
        day=findings.day,
        today=date.today(),
        colors=CATEGORIES,
        release=metadata.version("slang-lab"),
    )
