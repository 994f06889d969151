"""Take absolute paths, the user's name and positions out of text that is about to be shared."""

from __future__ import annotations

import getpass
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from markupsafe import Markup

USER, POSITION = "[user]", "[position]"
NOBODY = {"root", "user", "admin", "home", "jovyan", "ubuntu"}
"""Accounts that name no one, and are ordinary words in prose."""
SHORTEST_NAME = 3

_WORD = r"""[^\s/\\"<>|]+"""
_PATH = re.compile(
    rf"""(?: file://[^/\s]* | (?: (?<![\w./\\~…)\]*]) | (?<=\\[nt]) )
        (?: [A-Za-z]: | ~\w* | (?=/[^/]) | (?=\\{{2,4}}\w\w) ) )
    (?:[/\\]+ {_WORD} (?:(?<![,;')])\ {_WORD}){{0,4}} (?=[/\\]))+
    [/\\]+ (?P<name>{_WORD})""",
    re.VERBOSE,
)
_SIGN_IN = re.compile(r"(?<=://)[^\s/@]+@")

_PLACED = re.compile(
    r"(?<![a-z])(?:lat|lon|lng|l(?:at|ong)itude|gps|gnss|coord(?:inate)?|easting|northing|utm"
    r"|loc.position|geometry|geojson)s?(?![a-z])",
    re.IGNORECASE,
)
_DEGREES = r"[-+]?(?:1[0-8]\d|0?\d?\d)\.\d{4,}"
_ANGLE = r"""\d{1,3}(?:\.\d+)?\s?[°º](?:\s?[\d.]+\s?['′’](?:\s?[\d.]+\s?(?:["″”]|''))?)?"""  # noqa: RUF001
_POSITION = re.compile(
    rf"""(?<![\d.]) (?:
        {_ANGLE}\s?[NSEW]\b | \b[NSEW]\s?{_ANGLE} | (?=\d+\s?[°º]\s?[\d.]+\s?['′’]){_ANGLE}
      | \d{{1,5}}\.\d{{3,}}[,\ ]?[NSEW](?![A-Za-z]) | (?<![A-Za-z])[NSEW]\d{{1,3}}\.\d{{3,}}
      | (?<!\d,\ )(?<!\d\ )(?![-+]?0\.\d+[,;\ _]+[-+]?0\.)
        {_DEGREES} (?:[,;/_]\ ?|\ |(?=[-+])) {_DEGREES} (?!\d|,?\ +-?\d+\.\d{{4}})
    )""",  # noqa: RUF001
    re.VERBOSE,
)
_PRECISE = re.compile(r"(?<![\d.])-?(?:\d+\.\d{2,}(?:e[-+]\d+)?|\d{6,7}(?:\.\d)?)(?!\d)")


def is_placed(text: str) -> bool:
    """Whether text speaks of latitudes and the like, so that its numbers may be a position."""
    return bool(_PLACED.search(text))


class Redactor:
    """One that is not `active` changes nothing."""

    def __init__(self, active: bool = True) -> None:
        self.active = active
        self._names: dict[str, str] = {}
        self._given: set[str] = set()
        found = []
        for look in (getpass.getuser, lambda: Path.home().name):
            with suppress(OSError, KeyError, RuntimeError):  # Not every account has a name.
                found.append(look())
        users = {each for each in found if len(each) >= SHORTEST_NAME and each not in NOBODY}
        either = "|".join(map(re.escape, sorted(users, key=len, reverse=True))) or "(?!)"
        self._user = re.compile(rf"(?<![^\W\d_])(?:{either})(?![^\W\d_])", re.IGNORECASE)

    def text(self, text: str, *, placed: bool = False) -> str:
        """Where the text or what surrounds it is `placed`, every precise number goes."""
        if not self.active:
            return text
        clean = _PATH.sub(_ending, self._user.sub(USER, _SIGN_IN.sub("", text)))
        clean = _POSITION.sub(POSITION, clean)
        return _PRECISE.sub(POSITION, clean) if placed or is_placed(clean) else clean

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
    """A file's own name is kept, unless it is that of someone's home folder."""
    is_home = re.search(r"[/\\](?:home|users)[/\\]+[^/\\]+$", path[0], re.IGNORECASE)
    name = path["name"]
    return "…" + (name[len(name.rstrip("'),.;")) :] if is_home else f"/{name}")
