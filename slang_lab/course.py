"""The audio, the project and the labels that the notebooks share.

One setting names the audio: a file in the notebooks' folder, which `slang-lab lab AUDIO` and `use`
write. The variable `SLANG_LAB_AUDIO` comes before it. With neither, it is the generated demo.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import datasets, find, spans
from ._base.errors import InputError
from ._base.files import written_atomically
from ._base.progress import counted, say
from .annotations import fields
from .project import Project

__all__ = [
    "audio",
    "chorus",
    "example",
    "excerpt",
    "holding",
    "is_demo",
    "labels",
    "project",
    "project_path",
    "shown",
    "true_labels",
    "use",
]

AUDIO_VARIABLE = "SLANG_LAB_AUDIO"
SETTING = Path("course-audio.txt")
EXCERPT_FRAMES = 256
FEWEST_EXAMPLES = 5
STAND_IN = "stand-in"
CHORUS, TARGET = "chorus", "warbler"
PLACE = ["recording", "start", "end"]
MOST_STAND_INS = 30  # Of each label.


def use(audio: str | os.PathLike[str] | None) -> None:
    """Switch the notebooks in this folder to your own audio, or back to the demo.

    Others that are already running keep their audio until their kernel restarts.

    Parameters
    ----------
    audio : str, Path or None
        A file or a folder. None stands for the demo.

    Examples
    --------
    >>> sl.course.use("next-card/")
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
    """Whether the notebooks use generated audio.

    Returns
    -------
    bool
        False once you have named your own.

    Examples
    --------
    >>> sl.course.use("next-card/")
    >>> sl.course.is_demo()
    False
    """
    return not _chosen()


def audio() -> Path:
    """The audio that the notebooks use.

    Returns
    -------
    Path
        Your own file or folder, or else the demo day's folder.

    Examples
    --------
    >>> sl.course.use("next-card/")
    >>> sl.course.audio().name
    'next-card'
    """
    return datasets.demo().audio if is_demo() else Path(_chosen())


def true_labels(opened: Project | None = None) -> pd.DataFrame | None:
    """The true labels of the generated audio.

    Parameters
    ----------
    opened : Project, optional
        One of the notebooks' projects. By default the labels are those of the demo day.

    Returns
    -------
    DataFrame or None
        Spans with a `kind`, or None on your own audio.

    Examples
    --------
    >>> sl.course.use(None)
    >>> tunes = sl.course.true_labels().query("label == 'music'")
    """
    if not is_demo():
        return None
    return (datasets.chorus() if _is_chorus(opened) else datasets.demo()).labels


def _is_chorus(opened: Project | None) -> bool:
    return is_demo() and opened is not None and opened.path.name.startswith(f"{CHORUS}-")


def project_path(purpose: str = "") -> Path:
    """Where the notebooks keep their project for the audio in use.

    Parameters
    ----------
    purpose : str, optional
        A word that names a separate project on the same audio.

    Returns
    -------
    Path
        A folder in the working folder, which need not exist yet.

    Examples
    --------
    >>> path = sl.course.project_path("practice")
    """
    place = hashlib.sha256(os.fsencode(_chosen())).hexdigest()[:6]
    name = f"demo-{audio().parent.name}" if is_demo() else f"{audio().stem}-{place}"
    return _path(name, purpose)


def _path(*words: str) -> Path:
    return Path("-".join(filter(None, words)) + ".slang")


def project(purpose: str = "", **settings: Any) -> Project:
    """The shared project with its audio added and snipped, so that each notebook runs alone.

    Parameters
    ----------
    purpose : str, optional
        A word that names a separate project on the same audio.
    **settings : any
        Arguments for `Project.learn`.

    Returns
    -------
    Project
        A learned project on your own audio, or else on the demo day.

    Examples
    --------
    >>> sl.course.use("next-card/")
    >>> opened = sl.course.project(size=16)
    """
    if purpose and not is_demo() and project_path().exists():
        # A practice project hears the audio as the main one was told to.
        asked = (main := Project(project_path())).is_learned and main.version.settings
        settings = ({"preset": asked.preset, "band": asked.band} if asked else {}) | settings
    return _learned(project_path(purpose), audio(), settings)


def chorus(purpose: str = "", **settings: Any) -> Project:
    """As `project`, but on the generated dawn chorus in place of the demo day.

    Parameters
    ----------
    purpose : str, optional
        A word that names a separate project on the same audio.
    **settings : any
        Arguments for `Project.learn`.

    Returns
    -------
    Project
        A learned project. On your own audio, it is the one that `project` gives.

    Examples
    --------
    >>> sl.course.use("next-card/")
    >>> sl.course.chorus(size=16).path.name == sl.course.project_path().name
    True
    """
    if not is_demo():
        return project(purpose, **settings)
    folder = datasets.chorus().audio
    return _learned(_path(CHORUS, folder.parent.name, purpose), folder, settings)


def _learned(path: Path, folder: Path, settings: dict[str, Any]) -> Project:
    opened = Project(path)
    opened.add(folder)
    opened.learn(**settings)
    return opened


def excerpt(opened: Project) -> tuple[str, float, float]:
    """A lively moment, where the level keeps rising and falling.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.

    Returns
    -------
    tuple
        The recording's name, and the start and end in seconds. It lasts 256 frames.

    Examples
    --------
    >>> sound = project.sound(*sl.course.excerpt(project))
    """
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


def example(opened: Project, *, band: bool = False) -> pd.Series:
    """A span to start from: a clear case of a sound that recurs, or else part of the `excerpt`.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.
    band : bool, default False
        Whether to add its `low` and `high` in hertz, which are empty where they are unknown.

    Returns
    -------
    Series
        Its `recording`, `start` and `end`.

    Examples
    --------
    >>> sl.course.use("card/")
    >>> box = sl.course.example(project, band=True)
    """
    return _example(opened).reindex([*PLACE, "low", "high"] if band else PLACE)


def _example(opened: Project) -> pd.Series:
    if (truth := true_labels(opened)) is not None:
        if not _is_chorus(opened):
            return truth[truth["label"] == "song"].iloc[0]
        songs = truth[(truth["label"] == TARGET) & (truth["recording"] == truth["recording"][0])]
        return max((song for _, song in songs.iterrows()), key=partial(_level, opened))
    found = find.patterns(opened)
    if found.empty:
        recording, start, end = excerpt(opened)
        return pd.Series({"recording": recording, "start": start, "end": (3 * start + end) / 4})
    best = found[found["label"] == "P1"]
    return (best.nlargest(1, "likeness") if "likeness" in best else best).iloc[0]


def _level(opened: Project, song: pd.Series) -> float:
    """How strongly a song fills its box."""
    sound = opened.sound(*song[PLACE])
    hertz = np.fft.rfftfreq(sound.length, 1 / sound.sample_rate)
    return np.median(np.abs(np.fft.rfft(sound.samples))[(song.low < hertz) & (hertz < song.high)])


def labels(opened: Project, *, demo: Sequence[str] | None = None, kinds: int = 2) -> pd.DataFrame:
    """Spans for a lesson to learn from, with a remark on where they come from. Stores nothing.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.
    demo : list of str, optional
        Which labels to take on generated audio. By default it takes all.
    kinds : int, default 2
        How many labels, with five examples each, the lesson needs on your own audio.

    Returns
    -------
    DataFrame
        On generated audio, its true labels. Otherwise your own annotations if there are enough,
        and until then model-made stand-ins.

    Examples
    --------
    >>> sl.course.use("card/")
    >>> truth = sl.course.labels(project)
    """
    if (truth := true_labels(opened)) is not None:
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
    found = found.groupby("label").head(MOST_STAND_INS).sort_index()
    found = found[[each for each in (*spans.COLUMNS, "low", "high") if each in found]]
    return found.assign(label=f"{STAND_IN} " + found["label"], origin=STAND_IN)


def holding(opened: Project, examples: pd.DataFrame, purpose: str) -> Project:
    """A project that holds some rows of `labels`, so that a lesson can add verdicts to them.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.
    examples : DataFrame
        The rows.
    purpose : str
        A word that names the practice project, if one is needed.

    Returns
    -------
    Project
        `opened` if the rows are your own annotations, and otherwise a practice project.

    Examples
    --------
    >>> sl.course.use("card/")
    >>> sl.course.holding(project, sl.course.labels(project), "review") is project
    True
    """
    if not is_demo() and not (examples["origin"] == STAND_IN).any():
        return opened
    practice = (chorus if _is_chorus(opened) else project)(purpose)
    rows = fields.checked(fields.as_table(examples))
    # A second run must not put back a label that the reader has corrected.
    said = practice.annotations.said_of(rows)
    own = rows["label"].to_numpy()[said["span"]]
    known = said["span"][(said["label"] == own) | (said["former"] == own)]
    practice.annotations.add(rows.drop(known.unique()).assign(origin="import"))
    return practice


def shown(table: pd.DataFrame, otherwise: str) -> pd.DataFrame | None:
    """A table for a lesson to show, or a sentence in the place of an empty one.

    Parameters
    ----------
    table : DataFrame
        Any result.
    otherwise : str
        What it means if there are no rows.

    Returns
    -------
    DataFrame or None
        The table, unless it is empty.

    Examples
    --------
    >>> sl.course.shown(project.annotations.rejections(), "You have rejected nothing yet.")
    """
    if table.empty:
        say(otherwise)
    return None if table.empty else table
