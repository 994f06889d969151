"""A project's units. Finding them reads all the audio, so the result is kept."""

from __future__ import annotations

import json
import warnings
from dataclasses import asdict, fields

import numpy as np

from .._base import checks
from ..algorithms.units import Transcript, Vocabulary, discover
from ..audio import AudioFile
from ..features import Grid
from .cache import load_result
from .project import Project, checked_project
from .recording import Recording
from .version import Arrays

NAME = "units-2"
"""Change this when the method changes, so that stored units are found again."""
MIN_COUNT = 5
VOCABULARY_ARRAYS = ("prototypes", "labels", "axes")


def project_units(project: Project, min_count: int = MIN_COUNT) -> tuple[Vocabulary, Transcript]:
    checked_project(project)
    min_count = checks.whole("min_count", min_count, 2)
    recordings, grid = _snipped(project), project.snipper.grid
    # Stored units serve even while the audio is away.
    arrays = load_result(project.path, NAME, _inputs(recordings, grid, min_count))
    if arrays is None:
        sources = project.available_audio([each.name for each in recordings])
        heard = [each for each in project.all_recordings() if each.name in sources]
        inputs = _inputs(heard, grid, min_count)
        arrays = project.stored(NAME, inputs, lambda: _found(sources, grid, min_count))
    grid = Grid(**json.loads(arrays["grid"].item()))
    return (
        Vocabulary(grid, *(arrays[name] for name in VOCABULARY_ARRAYS)),
        Transcript(*(arrays[each.name] for each in fields(Transcript))),
    )


def has_units(project: Project) -> bool:
    """Whether the units are stored, and so cost nothing."""
    with warnings.catch_warnings(action="ignore"):
        inputs = _inputs(_snipped(project), project.snipper.grid, MIN_COUNT)
    return load_result(project.path, NAME, inputs) is not None


def _snipped(project: Project) -> list[Recording]:
    names = {each.recording for each in project.corpus()}
    return [each for each in project.all_recordings() if each.name in names]


def _inputs(recordings: list[Recording], grid: Grid, min_count: int) -> object:
    return [asdict(grid), min_count, [(each.name, each.key) for each in recordings]]


def _found(sources: dict[str, AudioFile], grid: Grid, min_count: int) -> Arrays:
    vocabulary, transcript = discover(sources, grid, min_count)
    arrays = {name: getattr(vocabulary, name) for name in VOCABULARY_ARRAYS} | vars(transcript)
    described = json.dumps(asdict(vocabulary.grid))
    return {name: np.asarray(each) for name, each in (arrays | {"grid": described}).items()}
