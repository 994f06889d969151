"""From the paths that a user gives to the files that may hold audio, each with its name."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._base.errors import InputError
from .locations import Place, RemotePath, place

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

PROJECT_DATABASE = "project.sqlite"
SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information"}
# What lies beside audio on a card. Any other file is tried, whatever its ending.
COMPANION = re.compile(
    r"\.(csv|tsv|txt|md|json|xml|ya?ml|log|ini|db|html|pdf|xlsx?|docx?|textgrid|rttm|ics|ipynb|py"
    r"|png|jpe?g|gif|graphml|np[yz]|eaf|pfsx|svl|(wav|flac)\.data)$|^(licen[cs]e|readme|copying)$",
    re.IGNORECASE,
)


class FoundFile(NamedTuple):
    path: Place
    name: str
    """The path below the folder that was given, or a single file's name."""
    is_named: bool = False
    """It was given itself, and not come upon in a folder."""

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


def discover(paths: Paths) -> list[FoundFile]:
    """Every file in `paths`, in a fixed order. Folders are searched to any depth."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    found: dict[Place, FoundFile] = {}
    for each in given:
        if not isinstance(each, str | os.PathLike) or each == "":
            raise InputError(f"Expected a file or a folder, not {each!r}.")
        root = place(each)
        try:
            files = _at_url(root) if isinstance(root, RemotePath) else _on_disk(root)
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"There is no file or folder {os.fspath(each)!r}.") from None
        except OSError as error:
            raise InputError(f"{root} cannot be read: {error.strerror}") from error
        for file in files:
            found.setdefault(file.path, file)
    return list(found.values())


def printable(name: str) -> str:
    """A file name as valid text, even where its bytes are not, with accents as they are typed."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _on_disk(root: Path) -> list[FoundFile]:
    root.stat()
    if not root.is_dir():
        return [FoundFile(root, printable(root.name), is_named=True)]
    depth = len(root.parts)
    return [
        FoundFile(path, printable("/".join(path.parts[depth:]) or "."))
        for path in _walk(root, set())
    ]


def _at_url(root: RemotePath) -> list[FoundFile]:
    names = root.files()
    if names is None:
        return [FoundFile(root, root.name, is_named=True)]
    projects = tuple(
        name.removesuffix(PROJECT_DATABASE)
        for name in names
        if PurePosixPath(name).name == PROJECT_DATABASE
    )
    return [
        FoundFile(RemotePath(f"{root}/{name}"), name)
        for name in sorted(names, key=lambda name: name.split("/"))
        if not (name.startswith(projects) or any(map(_is_hidden, name.split("/"))))
        and not COMPANION.search(PurePosixPath(name).name)
    ]


def _is_hidden(name: str) -> bool:
    return not name or name.startswith(".") or name in SYSTEM_FOLDERS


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
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(path, visited)
        elif (entry.is_file() or not path.exists()) and not COMPANION.search(entry.name):
            yield path
