"""Which recording a label file means: it may name a path on another computer, or only a stem.

Recorders reuse names, so a name alone proves little. Whatever else is known must agree: the folders
of a written path, the audio that lies near the label file, and the file that is there now.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath

from ..._base.errors import InputError, unknown
from ...annotations.formats.tables.columns import AUDIO_NAME
from ...annotations.formats.tables.paths import is_full
from ..recording import Recording

Parts = tuple[str, ...]
NEAR_LEVELS = 2
"""A label file may be for audio in so many folders, from its own up, or in theirs."""
BY_NAME = "To go by the name alone, give by_name=True."
_LAST_WORD = re.compile(r"\.[^.]*$|[ _-]+(labels?|selections?|annotations?|table)$")


class Names:
    """With `by_name`, a name that fits only one recording is taken on trust."""

    def __init__(self, recordings: Iterable[Recording], *, by_name: bool = False) -> None:
        self._exact, self.by_name = {each.name: each for each in recordings}, by_name
        self._by_file: defaultdict[str, dict[int, Recording]] = defaultdict(dict)
        self._by_stem: defaultdict[str, dict[int, Recording]] = defaultdict(dict)
        self._subfolders, self._one_down = cache(_subfolders), cache(_one_down)
        for each in self._exact.values():
            for parts in _paths(each):
                self._by_file[parts[-1]][each.id] = each
                self._by_stem[PurePosixPath(parts[-1]).stem][each.id] = each

    def find(self, written: str, folder: Path | None = None) -> Recording:
        """The recording that a row names, in a label file that lies in `folder`."""
        *above, file = _parts(written)
        stem, folders = AUDIO_NAME.sub("", file), tuple(above)
        found = self._by_file.get(file) or self._by_stem.get(file) or self._by_stem.get(stem, {})
        alike, exact = list(found.values()), self._exact.get(written)
        if exact and self.by_name:
            return exact
        # A path that leads to a file here says more than any name.
        if (path := _local(written, folder)) and not self.by_name:
            return self._at(path, written, alike, exact)
        if exact:
            return self._checked(exact, None if folders else folder)
        if not alike:
            raise unknown("recording", written, self._exact)
        fitting = alike if self.by_name else [r for r in alike if self._fits(written, r)]
        if not fitting:
            raise in_another_folder(written, alike[0])
        here = _parts(str(folder)) if folder and not folders else ()
        return self._checked(_closest(written, fitting, folders, here), None if folders else folder)

    def after(self, path: Path) -> Recording:
        """The recording after which a label file is named, as dawn.Table.1.selections.txt is."""
        if not (alike := self.like(path)):
            raise InputError("It names no recording, and is named after none. Give recording=.")
        folders = _parts(str(path))[:-1]
        return self._checked(_closest(path.name, alike, folders, folders), path.parent)

    def like(self, path: Path) -> list[Recording]:
        """The recordings, in any folder, after which a label file may be named."""
        file, shortened = _parts(path.name)[-1], 1
        while shortened:
            file, shortened = _LAST_WORD.subn("", file)
            if shortened and (alike := self._by_file.get(file) or self._by_stem.get(file)):
                return list(alike.values())
        return []

    def _at(
        self, path: Path, written: str, alike: list[Recording], exact: Recording | None
    ) -> Recording:
        """The recording whose sound is in the file at `path`."""
        if exact and _holds(path, exact):
            return exact
        own = [each for each in alike if str(path) in each.places and each.is_sound_of(path)]
        own = own or [each for each in alike if each.is_sound_of(path)]
        if own and exact:
            raise InputError(
                f"{written!r} could be that recording, or {own[0].name!r} beside the file. Write "
                f"'./{written}' for the one beside it. {BY_NAME}"
            )
        if not (meant := exact or next(iter(alike), None)):
            raise unknown("recording", written, self._exact)
        if not own:
            raise _other_audio(path, meant)
        return _closest(written, own, _parts(str(path))[:-1])

    def _fits(self, written: str, recording: Recording) -> bool:
        """Whether a path can be the recording's, here or on another computer.

        The folders must agree from the end. Above those of the recording's name, a full path may
        differ as another computer's does, but not as that of another site of the same survey does.
        """
        folders, named = _parts(written)[:-1], _parts(recording.name)[:-1]
        if not folders or (named and named[-len(folders) :] == folders):
            return True
        for path in dict.fromkeys(map(Path, recording.places)):
            own = _parts(str(path))[:-1]
            if (shared := _shared(folders, own)) == min(len(folders), len(own)):
                return True
            least = max(_shared(named, own), not is_full(written))
            if least <= shared < len(path.parents) - 1:
                (*above, other), mine = folders[: len(folders) - shared], own[: len(own) - shared]
                below = path.relative_to(path.parents[shared])
                sites = self._subfolders(path.parents[shared + 1])
                is_here = any(_parts(x.name)[0] == other and _is_file(x / below) for x in sites)
                if not is_here and set(above[-1:]).isdisjoint(mine[-2:]):
                    return True
        is_moved = _shared(named, _parts(recording.path)[:-1]) < len(named)
        return is_moved and folders[-len(named) :] == named

    def _checked(self, recording: Recording, folder: Path | None) -> Recording:
        """Refuse it if the labels may well be for another file of the same name."""
        if self.by_name:
            return recording
        if recording.is_replaced:
            raise InputError(
                f"the file of {recording.name!r} has changed since it was added, so these labels "
                "may be for the new one. `add` that, and name it as the project does. " + BY_NAME
            )
        near = next(filter(_is_file, self._near(folder, recording)), None) if folder else None
        if near and not _holds(near, recording):
            raise _other_audio(near, recording)
        return recording

    def _near(self, folder: Path, recording: Recording) -> Iterator[Path]:
        """Where audio that belongs with labels in `folder` would lie, the likeliest first."""
        own = Path(recording.path)
        for level in [folder, *folder.parents][:NEAR_LEVELS]:
            yield level / own.name
            if own.is_relative_to(level):
                break
            yield from (each / own.name for each in self._one_down(level).get(own.name, ()))
        # Labels and audio may lie in two trees with a folder for each site.
        yield own.parent.parent / folder.name / own.name


def is_elsewhere(written: str, recording: Recording) -> bool:
    """Whether a written path's last folder is none that the recording is known in."""
    last = _parts(written)[-2:-1]
    return bool(last) and all(parts[-2:-1] != last for parts in _paths(recording))


def in_another_folder(written: str, recording: Recording) -> InputError:
    return InputError(
        f"{written!r} is in another folder than the project's {recording.name!r}, which is in "
        f"{Path(recording.path).parent}. `add` its audio first. {BY_NAME}"
    )


def same_file(first: str, second: str) -> bool:
    """Whether two spellings that lead to one recording can be of one file."""
    a, b = (_parts(each)[:-1] for each in (first, second))
    return _shared(a, b) == min(len(a), len(b))


def _parts(path: str) -> Parts:
    text = re.sub(r"^[a-z]:", "", unicodedata.normalize("NFC", path).casefold())
    parts = text.replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", "..")) or ("",)


def _paths(recording: Recording) -> set[Parts]:
    return {_parts(each) for each in (recording.name, *recording.places)}


def _shared(first: Parts, second: Parts) -> int:
    """In how many of their last parts two paths agree."""
    pairs = zip(reversed(first), reversed(second), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _closest(
    written: str, candidates: list[Recording], folders: Parts, here: Parts = ()
) -> Recording:
    """The one whose folders end like `folders`, or else whose folder holds the label file."""

    def closeness(each: Recording) -> tuple[int, int, bool]:
        above = [parts[:-1] for parts in _paths(each)]
        holding = [len(parts) for parts in above if here[: len(parts)] == parts]
        is_near = len(here) - max(holding, default=0) < NEAR_LEVELS
        depth = max(holding, default=0) * is_near
        return max(_shared(folders, parts) for parts in above), depth, not each.is_replaced

    if len(candidates) == 1:
        return candidates[0]
    ranks = list(map(closeness, candidates))
    first, *others = (each for each, x in zip(candidates, ranks, strict=True) if x == max(ranks))
    if others:
        raise InputError(f"{written!r} could be {first.name!r} or {others[0].name!r}. Say which.")
    return first


def _local(written: str, folder: Path | None) -> Path | None:
    """The file on this computer that a written path leads to, if there is one."""
    text = written.replace("\\", "/")
    # A Windows network path would be looked up on the host that the file names.
    if text.startswith("//") or not (folder or Path(text).is_absolute()):
        return None
    path = Path(os.path.normpath(Path(folder or "", text)))
    return path if AUDIO_NAME.search(text) and _is_file(path) else None


def _holds(path: Path, recording: Recording) -> bool:
    is_own = str(path) == recording.path and not recording.is_replaced
    return is_own or recording.is_sound_of(path)


def _other_audio(path: Path, recording: Recording) -> InputError:
    return InputError(
        f"the audio that it lies by or names, {path}, is not the project's {recording.name!r}. "
        f"`add` that first, or move the label file. {BY_NAME}"
    )


def _is_file(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file()
    return False


def _subfolders(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(Path(each.path) for each in entries if each.is_dir())
    return []


def _one_down(folder: Path) -> dict[str, list[Path]]:
    """For each name, the subfolders that hold it. A table may ask after thousands of names."""
    holders = defaultdict(list)
    for each in _subfolders(folder):
        with suppress(OSError), os.scandir(each) as entries:
            for entry in entries:
                holders[entry.name].append(each)
    return holders
