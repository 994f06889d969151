"""Which recording a label file means: it may name a path on another computer, or only a stem."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath

from ..._base.errors import InputError, unknown
from ...annotations.formats.columns import AUDIO_NAME
from ..recording import Recording, fingerprint

Parts = tuple[str, ...]
_LAST_WORD = re.compile(r"\.[^.]*$|[ _-]+(labels?|selections?|annotations?|table)$")


class Names:
    def __init__(self, recordings: Iterable[Recording]) -> None:
        self._exact = {each.name: each for each in recordings}
        self._by_file: defaultdict[str, dict[int, Recording]] = defaultdict(dict)
        self._by_stem: defaultdict[str, dict[int, Recording]] = defaultdict(dict)
        for each in self._exact.values():
            for parts in _paths(each):
                self._by_file[parts[-1]][each.id] = each
                self._by_stem[PurePosixPath(parts[-1]).stem][each.id] = each

    def find(self, written: str, folder: Path | None = None) -> Recording:
        """The recording that a row names, in a label file that lies in `folder`."""
        if exact := self._exact.get(written):
            if folder and (other := self._beside(folder / written, exact)):
                raise InputError(
                    f"{written!r} could be that recording, or {other.name!r} beside the file. "
                    "Write its full path, or move the label file."
                )
            return _unless_other_beside(exact, None if "/" in written else folder)
        *folders, file = _parts(written)
        stem = AUDIO_NAME.sub("", file)
        alike = self._by_file.get(file) or self._by_stem.get(file) or self._by_stem.get(stem, {})
        fitting = [each for each in alike.values() if _fits(tuple(folders), each)]
        if not fitting:
            raise unknown("recording", written, [r.name for r in alike.values()] or self._exact)
        here = _parts(str(folder)) if folder and not folders else ()
        found = _closest(written, fitting, tuple(folders), here)
        if _is_other_audio(Path(written), found):
            raise InputError(f"{written} is not the project's {found.name!r}. `add` it first.")
        return _unless_other_beside(found, None if folders else folder)

    def after(self, path: Path) -> Recording:
        """The recording after which a label file is named, as dawn.Table.1.selections.txt is."""
        if not (alike := self.like(path)):
            raise InputError("It names no recording, and is named after none. Give recording=.")
        found = _closest(path.name, alike, _parts(str(path))[:-1])
        return _unless_other_beside(found, path.parent)

    def like(self, path: Path) -> list[Recording]:
        """The recordings, in any folder, after which a label file may be named."""
        file, shortened = _parts(path.name)[-1], 1
        while shortened:
            file, shortened = _LAST_WORD.subn("", file)
            if shortened and (alike := self._by_file.get(file) or self._by_stem.get(file)):
                return list(alike.values())
        return []

    def _beside(self, path: Path, exact: Recording) -> Recording | None:
        if str(path) in exact.places:
            return None
        alike = self._by_file.get(_parts(path.name)[-1], {}).values()
        return next((each for each in alike if str(path) in each.places), None)


def same_file(first: str, second: str) -> bool:
    """Whether two spellings that lead to one recording can be of one file."""
    a, b = (_parts(each)[:-1] for each in (first, second))
    return _shared(a, b) == min(len(a), len(b))


def _parts(path: str) -> Parts:
    text = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return tuple(part for part in text.split("/") if part not in ("", ".", "..")) or ("",)


def _paths(recording: Recording) -> set[Parts]:
    return {_parts(each) for each in (recording.name, *recording.places)}


def _shared(first: Parts, second: Parts) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _fits(folders: Parts, recording: Recording) -> bool:
    """The folders agree as far as both go, so that siteB/1.wav is never siteA/1.wav."""
    return any(
        _shared(folders, parts[:-1]) == min(len(folders), len(parts) - 1)
        for parts in _paths(recording)
    )


def _closest(
    written: str, candidates: list[Recording], folders: Parts, here: Parts = ()
) -> Recording:
    def closeness(each: Recording) -> tuple[int, bool]:
        above = [parts[:-1] for parts in _paths(each)]
        return max(_shared(folders, parts) for parts in above), bool(here) and here in above

    best = max(map(closeness, candidates))
    first, *others = (each for each in candidates if closeness(each) == best)
    if others:
        raise InputError(f"{written!r} could be {first.name!r} or {others[0].name!r}. Say which.")
    return first


def _unless_other_beside(recording: Recording, folder: Path | None) -> Recording:
    """Recorders reuse names, so labels that lie beside another such file are for that one."""
    if folder and _is_other_audio(path := folder / Path(recording.places[1]).name, recording):
        raise InputError(
            f"the audio beside it, {path}, is not the project's {recording.name!r}. `add` it "
            "first, or move the label file."
        )
    return recording


def _is_other_audio(path: Path, recording: Recording) -> bool:
    """Whether a full path leads to a file of the same name with other content."""
    with suppress(OSError, ValueError):
        same_name = path.name == Path(recording.places[1]).name
        # A Windows network path would be looked up on the host that the file names.
        local = path.is_absolute() and not path.drive.startswith(("\\", "/"))
        if local and same_name and str(path) not in recording.places and path.is_file():
            return fingerprint(path) != recording.fingerprint
    return False
