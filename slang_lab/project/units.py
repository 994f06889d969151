"""A project's units. Finding them reads all the audio, so the result is kept beside the snips."""

from __future__ import annotations

import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, fields
from numbers import Integral

import numpy as np

from .._base.errors import InputError
from .._base.files import written_atomically
from ..algorithms.units import Transcript, Vocabulary, discover
from ..features import Grid
from .project import Project, checked_project

FILE = "units.npz"
METHOD = 2
"""Raise this when the method changes, so that stored units are found again."""
MIN_COUNT = 5
VOCABULARY_ARRAYS = ("prototypes", "labels", "axes")


def project_units(project: Project, min_count: int = MIN_COUNT) -> tuple[Vocabulary, Transcript]:
    checked_project(project)
    if not isinstance(min_count, Integral) or min_count < 2:
        raise InputError(f"min_count is a whole number from 2 up, not {min_count!r}.")
    snipped = {each.recording for each in project.corpus()}
    recordings = [each for each in project.catalog.all() if each.name in snipped]
    version = project.version
    path = version.folder / FILE
    inputs = [(each.name, each.fingerprint, each.channel) for each in recordings]
    key = json.dumps([METHOD, int(min_count), inputs])
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file, allow_pickle=False) as stored,
    ):
        if stored["key"] == key:
            grid = Grid(**json.loads(stored["grid"].item()))
            return (
                Vocabulary(grid, *(stored[name] for name in VOCABULARY_ARRAYS)),
                Transcript(*(stored[each.name] for each in fields(Transcript))),
            )
    sources = {each.name: each.audio() for each in recordings}
    vocabulary, transcript = discover(sources, version.snipper.grid, min_count)
    arrays = {name: getattr(vocabulary, name) for name in VOCABULARY_ARRAYS} | vars(transcript)
    # A project that cannot be written to still gives its units.
    with suppress(OSError), written_atomically(path) as draft:
        np.savez(
            draft, allow_pickle=False, key=key, grid=json.dumps(asdict(vocabulary.grid)), **arrays
        )
    return vocabulary, transcript
