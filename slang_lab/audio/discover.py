"""From the paths that a user gives to the files that may hold audio, each with its name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

PROJECT_DATABASE = "project.sqlite"
SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information"}
# What lies beside audio on a card. Any other file is tried, whatever its ending.
COMPANION = re.compile(
    r"\.(csv|tsv|txt|md|json|xml|ya?ml|log|ini|db|html|pdf|xlsx?|docx?|textgrid|rttm|ics|ipynb|py"
    r"|png|jpe?g|gif|graphml|np[yz])$|^(licen[cs]e|readme|copying)$",
    re.IGNORECASE,
)


class Found(NamedTuple):
    path: Path
    name: str
    """The path below the folder that was given, or a single file's name."""

    def names(self, channel: int | None = None) -> Iterator[str]:
        """Ever longer names, for when the shorter ones are taken."""
        yield self.name
        if channel is not None:
            yield f"{self.name} (channel {channel})"
        # Only one folder more: higher ones soon give away the user's name.
        above = self.path.parts[1 : -len(PurePosixPath(self.name).parts)]
        if above and self.path.name == PurePosixPath(self.name).name:
            yield f"{printable(above[-1])}/{self.name}"
        yield from (f"{self.name} ({number})" for number in count(2))


def discover(paths: Paths) -> list[Found]:
    """Every file in `paths`, in a fixed order. Folders are searched to any depth."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    found: dict[Path, Found] = {}
    for each in given:
        if not isinstance(each, str | os.PathLike) or each == "":
            raise InputError(f"Expected a file or a folder, not {each!r}.")
        root = Path(os.path.normpath(Path(each).expanduser().absolute()))
        if not root.exists():
            raise InputError(f"There is no file or folder {os.fspath(each)!r}.")
        base = root if root.is_dir() else root.parent
        for path in _walk(root, set()) if root.is_dir() else [root]:
            found.setdefault(path, Found(path, printable(path.relative_to(base).as_posix())))
    return list(found.values())


def printable(name: str) -> str:
    """A file name as valid text, even where its bytes are not."""
    return os.fsencode(name).decode(errors="replace")


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # Links can form a loop.
        return
    visited.add(folder.resolve())
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # Opening it fails in turn, which lists it with its reason.
        return
    if any(entry.name == PROJECT_DATABASE for entry in entries):
        return
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from _walk(path, visited)
        elif (entry.is_file() or not path.exists()) and not COMPANION.search(entry.name):
            yield path
