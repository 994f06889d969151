"""A project's units. Finding them reads all the audio, so the result is kept."""

from __future__ import annotations

import hashlib
import json
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pandas as pd

from .._base import checks
from .._base.parallel import Client
from ..algorithms.units import UNKNOWN, Transcript, Vocabulary, discover
from ..audio import AudioFile
from ..features import Grid
from .project import Project
from .scans import has_scan, stored_scan
from .version import FORMAT_1_EDITS, FORMAT_1_UNITS, Arrays

NAME = "units-3"
"""Change this when the method changes, so that stored units are found again."""
MIN_COUNT = 5
VOCABULARY_ARRAYS = ("prototypes", "labels", "axes")


def project_units(
    project: Project, min_count: int = MIN_COUNT, client: Client | None = None
) -> tuple[Vocabulary, Transcript]:
    min_count = checks.whole("min_count", min_count, 2)
    arrays = stored_scan(
        project,
        NAME,
        min_count,
        lambda sources: _found(sources, project.snipper.grid, min_count, client),
    )
    return _unpacked(arrays)


def has_units(project: Project) -> bool:
    """Whether the units are stored, and so cost nothing."""
    return has_scan(project, NAME, MIN_COUNT)


def format_1_edits(project: Project) -> Iterator[tuple[Path, pd.DataFrame]]:
    """Each file in which format 1 kept a person's types, and the spans as they were regrouped.

    It lists rows of the units that are stored beside it, and is named after those. A span that was
    left out has an empty label.
    """
    for path in project.version.folder.parent.glob(f"*/{FORMAT_1_EDITS}"):
        try:
            with (path.parent / FORMAT_1_UNITS).open("rb") as file:
                vocabulary, transcript = _unpacked(dict(np.load(file, allow_pickle=False)))
            table = transcript.table(vocabulary)
            known = (table["label"] != UNKNOWN).to_numpy()
            digest = hashlib.sha256(transcript.boxes[known].tobytes() + vocabulary.labels.tobytes())
            labels = np.full(known.sum(), "", object)
            for label, rows in json.loads(path.read_bytes()).items():
                labels[rows] = label
        except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile):
            continue
        if path.stem.endswith(digest.hexdigest()[:16]):
            yield path, table[known].assign(label=labels).reset_index(drop=True)


def _unpacked(arrays: Arrays) -> tuple[Vocabulary, Transcript]:
    grid = Grid(**json.loads(arrays["grid"].item()))
    return (
        Vocabulary(grid, *(arrays[name] for name in VOCABULARY_ARRAYS)),
        Transcript(*(arrays[each.name] for each in fields(Transcript))),
    )


def _found(
    sources: dict[str, AudioFile], grid: Grid, min_count: int, client: Client | None
) -> Arrays:
    vocabulary, transcript = discover(sources, grid, min_count, client)
    arrays = {name: getattr(vocabulary, name) for name in VOCABULARY_ARRAYS} | vars(transcript)
    described = json.dumps(asdict(vocabulary.grid))
    return {name: np.asarray(each) for name, each in (arrays | {"grid": described}).items()}
