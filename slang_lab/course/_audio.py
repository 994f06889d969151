"""Which audio the notebooks use.

One setting names it: a file in the notebooks' folder, which `slang-lab lab AUDIO` and `use` write.
The variable `SLANG_LAB_AUDIO` comes before it. With neither, it is the generated demo.
"""

from __future__ import annotations

import os
from pathlib import Path

from .. import datasets
from .._base.errors import InputError
from .._base.files import written_atomically

AUDIO_VARIABLE = "SLANG_LAB_AUDIO"
SETTING = Path("course-audio.txt")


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


def setting() -> str:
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
    return not setting()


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
    return datasets.demo().audio if is_demo() else Path(setting())
