"""Take absolute paths, the user's name and positions out of text that is about to be shared.

What is known to be private is taken out wherever it stands. Only the rest is guessed from its form.
"""

from __future__ import annotations

import getpass
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from markupsafe import Markup

from . import positions
from .private import Private

USER, POSITION, NOTE = "[user]", "[position]", "[note]"
NOBODY = {"root", "user", "admin", "home", "jovyan", "ubuntu"}
"""Accounts that name no one, and are ordinary words in prose."""
SHORTEST_NAME = 3
FEWEST_DECIMALS = 4  # A known position is also sought rounded, but not until it is like any score.
NOTE_OPENING = 24  # Characters by which a note is known, since tables cut long texts short.

_WORD = r"""[^\s/\\"<>|]+"""
_PATH = re.compile(
    rf"""(?: file://[^/\s]* | (?: (?<![\w./\\~…)\]*]) | (?<=\\[nt]) )
        (?: [A-Za-z]: | ~\w* | (?=/[^/]) | (?=\\{{2,4}}\w\w) ) )
    (?:[/\\]+ {_WORD} (?:(?<![,;')])\ {_WORD}){{0,4}} (?=[/\\]))+
    [/\\]+ (?P<name>{_WORD})""",
    re.VERBOSE,
)
_SIGN_IN = re.compile(r"(?<=://)[^\s/@]+@")

_NUMBER = re.compile(r"(?<![\d.])-?(\d+\.\d{3,})")


class Redactor:
    """One that is not `active` takes out only the notes that it was told of."""

    def __init__(self, active: bool = True) -> None:
        self.active = active
        self._names: dict[str, str] = {}
        self._given: set[str] = set()
        self._folders: list[str] = []
        self._recordings: set[str] = set()
        self._numbers: set[str] = set()
        self._notes: list[str] = []
        found = []
        for look in (getpass.getuser, lambda: Path.home().name):
            with suppress(OSError, KeyError, RuntimeError):  # Not every account has a name.
                found.append(look())
        users = {each for each in found if len(each) >= SHORTEST_NAME and each not in NOBODY}
        either = "|".join(map(re.escape, sorted(users, key=len, reverse=True))) or "(?!)"
        self._user = re.compile(rf"(?<![^\W\d_])(?:{either})(?![^\W\d_])", re.IGNORECASE)

    def know(self, private: Private) -> None:
        """Take these out of all text from now on."""
        deep = (each for each in private.folders if len(Path(each).parts) > 2)
        self._folders = sorted({*self._folders, *deep}, key=len, reverse=True)
        self._recordings.update(private.recordings)
        # A note of one short word cannot be told from the same word elsewhere.
        self._notes += [each for each in private.notes if " " in each or len(each) > 11]
        named = [name[slice(*at)] for name in private.recordings for at in positions.in_name(name)]
        for number in _NUMBER.findall(" ".join([*private.positions, *named])):
            self._numbers |= _spellings(number)

    def text(self, text: str, *, placed: bool = False, timed: bool = False) -> str:
        """`placed` and `timed` say that the code which printed it speaks of positions, or times."""
        clean = self._without_notes(text)
        if not self.active:
            return clean
        clean = self._without_paths(clean)
        found = positions.in_text(clean, placed=placed, timed=timed)
        found += positions.in_name(clean) if text in self._recordings else []
        found += [it.span() for it in _NUMBER.finditer(clean) if _plain(it[1]) in self._numbers]
        return self._user.sub(USER, _replaced(clean, found))

    def _without_paths(self, text: str) -> str:
        if "/" in text or "\\" in text:
            for folder in filter(text.__contains__, self._folders):
                # A stand-in that is sure to be taken for a path, whatever the folder is called.
                text = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w-])", "/…/…", text)
        return _PATH.sub(_ending, _SIGN_IN.sub("", text))

    def _without_notes(self, text: str) -> str:
        for note in self._notes:
            if (opening := note[:NOTE_OPENING]) not in text:
                continue
            first, *others = text.split(opening)
            rest = note[len(opening) :]
            cut = (each[len(os.path.commonprefix([each, rest])) :] for each in others)  # noqa: RUF071
            text = NOTE.join([first, *cut])
        return text

    def name(self, name: str) -> str:
        """As `text`, but names that differ stay different."""
        if name not in self._names:
            clean = self.text(name)
            if clean != name and clean in self._given:
                clean = f"{clean} ({len(self._given)})"
            if clean != name:
                self._given.add(clean)
            self._names[name] = clean
        return self._names[name]

    def names(self, value: Any) -> Any:
        """JSON with every string, unless it is `Markup`, taken as a `name`."""
        if isinstance(value, dict):
            return {key: self.names(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.names(each) for each in value]
        is_plain = isinstance(value, str) and not isinstance(value, Markup)
        return self.name(value) if is_plain else value


def _ending(path: re.Match[str]) -> str:
    """A file's own name is kept, unless it is someone's home folder, or the path was cut short."""
    is_home = re.search(r"[/\\](?:home|users)[/\\]+[^/\\]+$", path[0], re.IGNORECASE)
    name = path["name"]
    if name.rstrip("'),;").endswith("..."):
        return "…"
    return "…" + (name[len(name.rstrip("'),.;")) :] if is_home else f"/{name}")


def _plain(number: str) -> str:
    return number.strip("0")


def _spellings(number: str) -> set[str]:
    """A number as it is, and rounded or cut to fewer decimals."""
    point = number.index(".") + 1
    shorter = range(FEWEST_DECIMALS, len(number) - point)
    rounded = (f"{float(number):.{decimals}f}" for decimals in shorter)
    return set(map(_plain, [number, *rounded, *(number[: point + each] for each in shorter)]))


def _replaced(text: str, found: list[positions.Extent]) -> str:
    parts, done = [], 0
    for start, stop in sorted(found):
        if start >= done:
            parts += [text[done:start], POSITION]
        done = max(done, stop)
    return "".join([*parts, text[done:]])
