"""The audio, the project and the labels that the notebooks share.

One setting names the audio: a file in the notebooks' folder, which `slang-lab lab AUDIO` and `use`
write. The variable `SLANG_LAB_AUDIO` comes before it. With neither, it is the generated demo.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import datasets, find, spans
from ._base.errors import InputError
from ._base.files import written_atomically
from ._base.progress import counted, say
from .project import Project

__all__ = [
    "audio",
    "example",
    "excerpt",
    "holding",
    "is_demo",
    "labels",
    "project",
    "project_path",
    "true_labels",
    "use",
]

AUDIO_VARIABLE = "SLANG_LAB_AUDIO"
SETTING = Path("course-audio.txt")
EXCERPT_FRAMES = 256
FEWEST_EXAMPLES = 5
STAND_IN = "stand-in"
PLACE = ["recording", "start", "end"]
TYPES_TRIED = 4
MOST_STAND_INS = 30  # Of each label.


def use(audio: str | os.PathLike[str] | None) -> None:
    """Switch the notebooks in this folder to your own file or folder, or with None to the demo.

    Others that are already running keep their audio until their kernel restarts.
    """
    chosen = "" if audio is None else str(existing(audio))
    with written_atomically(SETTING) as file:
        file.write(os.fsencode(chosen))
    os.environ[AUDIO_VARIABLE] = chosen


def existing(audio: str | os.PathLike[str]) -> Path:
    path = Path(audio).expanduser().resolve()
    if not path.exists():
        raise InputError(f"There is no file or folder {str(path)!r}.")
    return path


def _chosen() -> str:
    # Read once, so that a switch elsewhere never mixes two sets of audio in one notebook.
    if AUDIO_VARIABLE not in os.environ:
        saved = os.fsdecode(SETTING.read_bytes()) if SETTING.exists() else ""
        os.environ[AUDIO_VARIABLE] = saved.rstrip("\r\n")
    return os.environ[AUDIO_VARIABLE]


def is_demo() -> bool:
    return not _chosen()


def audio() -> Path:
    return datasets.demo().audio if is_demo() else Path(_chosen())


def true_labels() -> pd.DataFrame | None:
    """The demo's true labels as spans, or None on your own audio."""
    return datasets.demo().labels if is_demo() else None


def project_path(purpose: str = "") -> Path:
    """A project in the working folder for this audio. A `purpose` names a separate one."""
    place = hashlib.sha256(os.fsencode(_chosen())).hexdigest()[:6]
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


def example(opened: Project) -> pd.Series:
    """A span to start from: a clear case of a sound that recurs, or else part of the `excerpt`."""
    if (truth := true_labels()) is not None:
        return truth.loc[truth["label"] == "song", PLACE].iloc[0]
    found = find.units(opened)
    if found.empty:
        recording, start, end = excerpt(opened)
        return pd.Series({"recording": recording, "start": start, "end": (3 * start + end) / 4})
    lengths = found["end"] - found["start"]
    typical = found[lengths >= lengths.quantile(0.75)].sort_values("score", ascending=False)
    choices = typical.drop_duplicates("label").head(TYPES_TRIED)[PLACE]
    return max(
        (span for _, span in choices.iterrows()),
        key=lambda span: find.similar(opened, span, k=FEWEST_EXAMPLES)["score"].sum(),
    )


def labels(opened: Project, *, demo: Sequence[str] | None = None, kinds: int = 2) -> pd.DataFrame:
    """Spans for a lesson to learn from, with a remark on where they come from. Stores nothing.

    On the demo they are its true labels, or those named in `demo`. Otherwise they are your own,
    once `kinds` labels have five examples each, and until then model-made stand-ins.
    """
    if (truth := true_labels()) is not None:
        return truth if demo is None else truth[truth["label"].isin(demo)]
    own = opened.annotations.truth()
    own = own[own.groupby("label")["label"].transform("size") >= FEWEST_EXAMPLES]
    if (have := own["label"].nunique()) >= kinds:
        say(f"Using your own {counted(len(own), 'annotation')} of {counted(have, 'label')}.")
        return own
    say(
        f"This lesson needs {counted(kinds, 'label')} with {FEWEST_EXAMPLES} examples or more, and "
        f"you have {have}. Make some, and run it again from here.\n"
        "Until then, model-made groups of like sounds stand in. They stay out of your project."
    )
    return _stand_ins(opened, kinds)


def _stand_ins(opened: Project, kinds: int) -> pd.DataFrame:
    """The unit types that are heard for longest, or topics where too little recurs."""
    found = find.units(opened)
    if found["label"].nunique() < kinds:
        found = find.topics(opened)
    longest = spans.summary(found).nlargest(2 * kinds, "total_duration").index
    found = found[found["label"].isin(longest)].sort_values("score", ascending=False)
    found = found.groupby("label").head(MOST_STAND_INS).sort_index()[list(spans.COLUMNS)]
    return found.assign(label=f"{STAND_IN} " + found["label"], origin=STAND_IN)


def holding(opened: Project, examples: pd.DataFrame, purpose: str) -> Project:
    """`opened` if these rows of `labels` are its own, else a practice project that has them."""
    if not is_demo() and not (examples["origin"] == STAND_IN).any():
        return opened
    practice = project(purpose)
    practice.annotations.add(examples.assign(origin="import"))
    return practice
