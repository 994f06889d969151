"""On a fresh install, a spare core compiles the loops that will be wanted next.

A process of its own does the usual jobs on a short sound, and numba's cache passes on the result.
"""

from __future__ import annotations

import gc
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from ..audio import Sound
    from ..project import Project

FOR_THE_REPORT = ("events", "patterns")
"""The command compiles the loops of learning itself, so this begins with a job that needs none."""
FOR_THE_TOUR = ("chorus", "search", "events", "patterns")
RATE, SECONDS = 24_000, 30


@contextmanager
def compiling_ahead(jobs: tuple[str, ...]) -> Iterator[None]:
    """Nothing waits for the jobs, and they end with the block."""
    from .._base.parallel import workers

    if not jobs or workers() < 2 or not _is_first_run():
        yield
        return
    with tempfile.TemporaryDirectory() as scratch:
        # Without -P, a `numba.py` in the working folder would be imported in numba's place.
        command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()", scratch]
        quiet = subprocess.DEVNULL
        with subprocess.Popen([*command, *jobs], stdin=quiet, stdout=quiet, stderr=quiet) as helper:
            try:
                yield
            finally:
                helper.kill()


def _is_first_run() -> bool:
    """True only once for each install, by a mark that lies and goes with numba's cache."""
    try:
        _mark().touch(exist_ok=False)
    except OSError:
        return False
    return True


def _mark() -> Path:
    from ..features.kernels import cut_windows

    versions = [metadata.version(each) for each in ("slang-lab", "numba")]
    folder = getattr(getattr(cut_windows, "stats", None), "cache_path", None)
    if folder is None:
        raise FileNotFoundError("numba is switched off.")
    return Path(folder, "-".join(["compiled", *versions, sys.implementation.cache_tag]))


def practise(job: str, folder: Path) -> pd.DataFrame:
    """Do one of the jobs, with a project in `folder` if it needs one."""
    import pandas as pd

    from .. import course, datasets, find
    from ..algorithms.events.scanning import find_events
    from ..features import PRESETS

    if job == "chorus":  # This generates it, unless the notebooks have the user's own audio.
        return datasets.chorus().labels if course.is_demo() else pd.DataFrame()
    if job == "events":
        return pd.DataFrame(find_events([_whistles()], PRESETS["general"]))
    project = _learned(folder)
    if job == "patterns":
        return find.patterns(project)
    box = {"recording": "whistles", "start": 1, "end": 1.4, "low": 1500, "high": 4500}
    return find.similar(project, box)


def _whistles() -> Sound:
    """One each second, in faint noise."""
    import numpy as np

    from ..audio import Sound

    time = np.arange(SECONDS * RATE) / RATE % 1
    whistles = np.sin(2 * np.pi * (2000 + 2500 * time) * time) * (time < 0.4)
    noise = np.random.default_rng(0).normal(size=len(time))
    return Sound((0.2 * whistles + 0.005 * noise).astype(np.float32), RATE)


def _learned(folder: Path) -> Project:
    from ..project import Project

    project = Project(folder / "practice.slang")
    if not project.is_learned:
        project.add(_whistles(), name="whistles")
        project.learn("general", size=16)
    return project


def collect_seldom() -> None:
    """Imports and the compiler keep millions of objects, and looking through them for garbage
    takes a seventh of their time."""
    gc.set_threshold(100_000)


def main() -> None:
    collect_seldom()
    folder, *jobs = sys.argv[1:]
    for job in jobs:
        practise(job, Path(folder))
