"""The audio and the project that the notebooks share.

They use the folder given to `slang-lab lab AUDIO`, which arrives as `SLANG_LAB_AUDIO`, or else the
generated demo. To switch inside a notebook, call `use("my/folder")` first.
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import datasets
from .project import Project

AUDIO_VARIABLE = "SLANG_LAB_AUDIO"
EXCERPT_FRAMES = 256


def use(audio: str | os.PathLike[str]) -> None:
    """Run the rest of this notebook on your own file or folder."""
    os.environ[AUDIO_VARIABLE] = str(Path(audio).expanduser().resolve())


def is_demo() -> bool:
    return not os.environ.get(AUDIO_VARIABLE)


def audio() -> Path:
    return datasets.demo().audio if is_demo() else Path(os.environ[AUDIO_VARIABLE])


def true_labels() -> pd.DataFrame | None:
    """The demo's true labels as spans, or None on your own audio."""
    return datasets.demo().labels if is_demo() else None


def project_path(purpose: str = "") -> Path:
    """A project in the working folder for this audio. A `purpose` names a separate one."""
    place = hashlib.sha256(os.fsencode(os.environ.get(AUDIO_VARIABLE, ""))).hexdigest()[:6]
    name = f"demo-{audio().parent.name}" if is_demo() else f"{audio().stem}-{place}"
    return Path("-".join(filter(None, (name, purpose))) + ".slang")


def project(purpose: str = "", **settings: Any) -> Project:
    """The shared project with its audio added and snipped, so that each notebook runs alone."""
    opened = Project(project_path(purpose))
    opened.add(audio())
    opened.learn(**settings)
    return opened


def excerpt(opened: Project) -> tuple[str, float, float]:
    """A lively moment, as (recording, start, end): where the level keeps rising and falling."""
    best = (-1.0, "", 0, 0)
    for snips in opened.corpus():
        width = min(EXCERPT_FRAMES, len(snips))
        windows = snips.levels[: len(snips) // width * width].reshape(-1, width)
        stride = 1 + len(windows) // 4096
        levels = windows[::stride].astype(np.float32)
        # The cap keeps one cut to silence from counting for more than a busy passage.
        change = np.minimum(np.abs(levels[:, 2:] - levels[:, :-2]), 15).sum(axis=1)
        first = int(change.argmax()) * stride * width
        best = max(best, (float(change.max()), snips.recording, first, first + width))
    _, recording, first, stop = best
    hop = opened.snipper.grid.hop
    return recording, round(first * hop, 3), round(stop * hop, 3)
