"""Results that take a pass over all of a project's audio, and so are kept."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import asdict

from ..audio import AudioFile
from .cache import load_result
from .project import Project, checked_project
from .recording import Recording
from .version import Arrays


def stored_scan(
    project: Project, name: str, settings: object, make: Callable[[dict[str, AudioFile]], Arrays]
) -> Arrays:
    """What `make` gives for the audio by name. Once stored, it serves while the audio is away."""
    checked_project(project)
    recordings = _snipped(project)
    arrays = load_result(project.path, name, _inputs(project, recordings, settings))
    if arrays is not None:
        return arrays
    sources = project.available_audio([each.name for each in recordings])
    heard = [each for each in project.all_recordings() if each.name in sources]
    return project.stored(name, _inputs(project, heard, settings), lambda: make(sources))


def has_scan(project: Project, name: str, settings: object) -> bool:
    """Whether the result is stored, and so costs nothing."""
    with warnings.catch_warnings(action="ignore"):
        inputs = _inputs(project, _snipped(project), settings)
    return load_result(project.path, name, inputs) is not None


def _snipped(project: Project) -> list[Recording]:
    names = {each.recording for each in project.corpus()}
    return [each for each in project.all_recordings() if each.name in names]


def _inputs(project: Project, recordings: list[Recording], settings: object) -> object:
    return [asdict(project.snipper.grid), settings, [(each.name, each.key) for each in recordings]]
