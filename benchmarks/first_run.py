"""The wait for a first result on a fresh install, beside the wait once all is compiled.

Each fresh run has an empty cache of compiled loops, and no generated audio. `analyze` takes the
folder in `SLANG_LAB_AUDIO`, or else the generated chorus.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import median_seconds, sized

import slang_lab as sl
from slang_lab.cli.compiling import FOR_THE_TOUR

FIRST_CELL = "import slang_lab as sl; sl.course.chorus()"
UMAP = """
import pathlib, time, numpy as np
from slang_lab.widgets._codebook_map.layout import Projection
places = Projection(np.random.default_rng(0).normal(size=(255, 32)), pathlib.Path(), umap=True)
while places.is_working():
    time.sleep(0.05)
assert places.method == "umap", places.problem
"""


def seconds(install: Path, *arguments: object) -> float:
    """Of Python in a new folder, with the caches that lie in `install`."""
    caches = {"NUMBA_CACHE_DIR": str(install / "numba"), "SLANG_LAB_DATA": str(install / "data")}
    with tempfile.TemporaryDirectory() as folder:
        command, given = [sys.executable, *map(str, arguments)], os.environ | sized(caches, {})
        run = partial(subprocess.run, command, cwd=folder, env=given, capture_output=True)
        return median_seconds(lambda: run().check_returncode(), rounds=1)


def main() -> None:
    audio = sl.datasets.chorus().audio if sl.course.is_demo() else sl.course.audio()
    analyze = ["-m", "slang_lab.cli", "analyze", audio.resolve(), "--project", "p"]
    jobs = {
        "`slang-lab analyze`": analyze,
        "The same with `--report`": [*analyze, "--report", "r.html"],
        "The tour's first cell": ["-c", FIRST_CELL],
        "What `slang-lab lab` does ahead": [
            *("-c", "from slang_lab.cli.compiling import main; main()", ".", *FOR_THE_TOUR)
        ],
        "UMAP of 255 snips": ["-c", UMAP],
    }
    runs = sized(["Fresh", "Again"], ["With this install's caches"])
    print(f"| Seconds for | {' | '.join(runs)} |\n{'|---' * (1 + len(runs))}|")
    for name, arguments in jobs.items():
        with tempfile.TemporaryDirectory() as install:
            cells = [f"{seconds(Path(install), *arguments):.1f}" for _ in runs]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
