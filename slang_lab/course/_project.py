"""The projects that the notebooks share."""

from __future__ import annotations

import hashlib
import io
import os
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from .. import datasets
from ..project import Project
from ._audio import audio, is_demo, setting

CHORUS = "chorus"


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
    place = hashlib.sha256(os.fsencode(setting())).hexdigest()[:6]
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
        # What there is to say of this audio was said when the main one was made.
        with redirect_stdout(io.StringIO()):
            return _learned(project_path(purpose), audio(), settings)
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


def is_chorus(opened: Project | None) -> bool:
    return is_demo() and opened is not None and opened.path.name.startswith(f"{CHORUS}-")


def _learned(path: Path, folder: Path, settings: dict[str, Any]) -> Project:
    opened = Project(path)
    opened.add(folder)
    opened.learn(**settings)
    return opened
