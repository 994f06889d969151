"""Which recordings a name, a folder or a pattern stands for."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from .._base.errors import InputError, unknown
from .recording import Recording

FIELD = re.compile(r"\{([^{}]+)\}")
_WORD = re.compile(r"[^\W_]+")
_SPECIAL = re.compile(r"(\{[^{}]+\}|\*+|\?)")


class Selector:
    """Answers are positions in `recordings`. Case and the kind of slash make no difference."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings

    def chosen(self, given: str | Iterable[str] | None) -> list[Recording]:
        """The recordings that a person means by names, folders or patterns. None means all."""
        if given is None:
            return list(self.recordings)
        texts = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        found = {at for text in texts for at in self.understood(str(text))[1]}
        return [self.recordings[at] for at in sorted(found)]

    def understood(self, text: str) -> tuple[str, list[int]]:
        """Whether `text` is a "recording", a "folder" or a "pattern", and what it stands for."""
        if not text.strip():
            raise InputError("Name a recording, a folder or a pattern.")
        for kind in ("recording", "folder", "pattern"):
            if found := self.matches(kind, text):
                return kind, found
        raise unknown("recording, folder or pattern", text, [it.name for it in self.recordings])

    def matches(self, kind: str, text: str) -> list[int]:
        if kind == "recording":
            return self._named(text)
        if kind == "pattern" and _SPECIAL.search(text):
            return list(self.parts(text))
        key = _folded(text).strip("/")
        words = _WORD.findall(key)
        candidates = min((self._by_word.get(word, []) for word in words), key=len, default=[])
        if kind == "folder":
            # A card that was added on its own has its folder in its paths, but not in its names.
            inside = f"/{key}/"
            return [at for at in candidates if inside in self._names[at] + self._paths[at]]
        bounded = re.compile(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])")
        return [at for at in candidates if bounded.search(self._names[at])]

    def with_id(self, id: int) -> list[int]:
        return [self._ids[id]] if id in self._ids else []

    def parts(self, pattern: str) -> dict[int, dict[str, str]]:
        """For each name that fits, the text in the place of each {field}. A pattern is tried on
        the whole name, and failing that on as much of the path's end as it has parts."""
        text, names = pattern.replace("\\", "/"), FIELD.findall(pattern)
        pieces = _SPECIAL.split(unicodedata.normalize("NFC", text))
        wild = {"{": "([^/]+?)", "*": ".*", "?": "[^/]"}
        written = (wild[it[0]] if at % 2 else re.escape(it) for at, it in enumerate(pieces))
        fits, found = re.compile("".join(written), re.IGNORECASE).fullmatch, {}
        for at, each in enumerate(self.recordings):
            end = "/".join(each.path.replace("\\", "/").split("/")[-1 - text.count("/") :])
            tried = (unicodedata.normalize("NFC", it) for it in (each.name, end))
            if match := next(filter(None, map(fits, tried)), None):
                found[at] = dict(zip(names, match.groups(), strict=True))
        return found

    def _named(self, text: str) -> list[int]:
        """By its name, or else by the longest end of its path, with or without the ending."""
        if text in self._exact:
            return [self._exact[text]]
        parts = _folded(text).strip("/").split("/")
        candidates = self._by_file.get(parts[-1], [])
        for first in range(len(parts) - 1):
            folders = "/".join(["", *parts[first:-1]])
            if inside := [at for at in candidates if self._folder(at).endswith(folders)]:
                return inside
        # A path into another folder is another card's file, unless the name has no folder at all.
        return [at for at in candidates if len(parts) == 1 or self._names[at].count("/") == 1]

    def _folder(self, at: int) -> str:
        return self._paths[at].rpartition("/")[0]

    @cached_property
    def _ids(self) -> dict[int, int]:
        return {each.id: at for at, each in enumerate(self.recordings)}

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {each.name: at for at, each in enumerate(self.recordings)}

    @cached_property
    def _names(self) -> list[str]:
        return [f"/{_folded(each.name)}" for each in self.recordings]

    @cached_property
    def _paths(self) -> list[str]:
        return [f"/{_folded(each.path)}" for each in self.recordings]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for at, (name, path) in enumerate(zip(self._names, self._paths, strict=True)):
            for word in set(_WORD.findall(name + path)):
                found[word].append(at)
        return found

    @cached_property
    def _by_file(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for at, name in enumerate(self._names):
            file = name.rpartition("/")[2]
            for key in {file, file.rpartition(".")[0]}:
                found[key].append(at)
        return found


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\\", "/")
