"""Gather a project's findings and fill in the template."""

from __future__ import annotations

import os
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from .. import find, plot, spans
from ..errors import InputError
from ..files import written_atomically
from ..progress import counted, spoken_duration, spoken_frequency
from ..project import Project
from .media import Media

PATTERNS = 10
MOST_ROWS = 200
EXEMPLARS_HEARD = 3

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "template"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"duration": spoken_duration, "hertz": spoken_frequency, "counted": counted}


def report(
    project: Project, path: str | os.PathLike[str], *, title: str | None = None, audio: bool = True
) -> Path:
    """Write the report to `path`, which must end in .html. With `audio=False` it holds no sound."""
    path = checked_path(path)
    version, recordings = project.version, project.recordings
    patterns = find.patterns(project, top=PATTERNS)
    media = Media(project, audio=audio)
    figures = {"overview": plot.overview(project), "codebook": plot.codebook(project)}
    figures["network"] = plot.network(project)
    if len(patterns):
        figures["occurrences"] = plot.occurrences(project, patterns)
    page = _templates.get_template("report.html").render(
        title=title or project.path.stem,
        recordings=recordings,
        clock=recordings["started_at"].dropna(),
        incomplete=recordings[(recordings["band"] != "inside") | (recordings["problem"] != "")],
        skipped=project.skipped,
        most_rows=MOST_ROWS,
        snipper=version.snipper,
        reason=version.reason,
        settings=asdict(version.settings),
        patterns=_patterns(patterns, media),
        data={
            "figures": {name: figure.to_json() for name, figure in figures.items()},
            "snips": _snips(project, media),
        },
        audio=audio,
        plotly=get_plotlyjs(),
        made_by=metadata.version("slang-lab"),
    )
    with written_atomically(path) as file:
        file.write(page.encode())
    return path


def checked_path(path: str | os.PathLike[str]) -> Path:
    """A slip such as `--report *.wav` must not overwrite a recording."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"A report's file name must end in .html, and {str(path)!r} does not.")
    return path


def _patterns(patterns: pd.DataFrame, media: Media) -> list[dict[str, Any]]:
    return [
        {"label": label, **row, "examples": media.examples(patterns[patterns["label"] == label])}
        for label, row in spans.summary(patterns).to_dict("index").items()
    ]


def _snips(project: Project, media: Media) -> dict[str, dict[str, Any]]:
    """For each snip: its halo's members with their chances, and a clip."""
    codebook = project.codebook()
    halos, letters = codebook.halos(), codebook.letters
    exemplars = codebook.exemplars().groupby("label").head(EXEMPLARS_HEARD)
    clips = media.clips(dict(list(exemplars.groupby("label"))))
    return {
        letter: {
            "halo": [
                (letters[other], round(float(chances[other]), 3))
                for other in np.argsort(-chances, kind="stable")
                if members[other]
            ],
            "clip": clips.get(letter),
        }
        for letter, members, chances in zip(
            letters.tolist(), halos, codebook.confusion, strict=True
        )
    }
