"""Which known recording a file is: one in the same place, one that has moved, or a copy of one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from .._base.errors import AudioError
from ..audio import AudioFile, FoundFile, identity, open_audio
from ..audio.identity import FileState
from ..audio.locations import Place, place
from .recording import KnownFile, Recording

OTHER_CHANNEL = object()


@dataclass(frozen=True)
class Probed:
    """A file as it is now. It remembers the hashes that comparing it has taken."""

    audio: AudioFile
    state: FileState
    fingerprint: str
    _hashes: dict[Hashable, str] = field(default_factory=dict)

    @classmethod
    def at(cls, path: Place, channel: int | None, state: FileState | None = None) -> Probed:
        """The state is taken first, so that a change during the rest is noticed later."""
        try:
            state = state or identity.file_state(str(path))
        except OSError as error:
            open_audio(path)  # Raises the reason in its usual words.
            raise AudioError(path, f"it cannot be read ({error.strerror})") from error
        audio = open_audio(path, channel=channel)
        return cls(audio, state, identity.fingerprint(audio))

    def holds(self, known: Recording) -> bool:
        """Whether it has the recording's sound, or begins with it."""
        if self.fingerprint != known.fingerprint:
            method = known.fingerprint.rpartition("-")[0]
            is_shorter = self.audio.layout.stored.length < known.layout.stored.length
            if self.fingerprint.startswith(f"{method}-") or is_shorter:
                return False
            if method not in self._hashes:
                self._hashes[method] = identity.fingerprint_like(self.audio, known.fingerprint)
            if self._hashes[method] != known.fingerprint:
                return False
        if known.digest is None or any(file.state == self.state for file in known.files):
            return True
        if (length := known.layout.length) not in self._hashes:
            self._hashes[length] = identity.digest(self.audio, length)
        return self._hashes[length] == known.digest


class Match(NamedTuple):
    recording: Recording
    file: KnownFile | None
    """The known file that it stands for now, or None if it is a further copy."""


class RecordingMatcher:
    """It serves one `add`, and knows the recordings from before it."""

    def __init__(self, recordings: list[Recording], channel: int | None) -> None:
        self._channel = channel
        self._at: dict[str, list[Match]] = defaultdict(list)
        self._index: dict[Hashable, list[Recording]] = defaultdict(list)
        self._is_lost: dict[int, bool] = {}
        for each in recordings:
            for file in each.files:
                for path in set(file.places):
                    self._at[path].append(Match(each, file))
            if each.channel != channel:
                self._index[each.fingerprint, OTHER_CHANNEL].append(each)
            else:
                name, own = Path(each.path).name, each.files[0].state
                sound = own.size if identity.is_format_1(each.fingerprint) else each.fingerprint
                keys = [(sound,), (sound, name), (sound, each.stated or each.clock), _stem(name)]
                for key in (*keys, *{file.state for file in each.files}):
                    self._index[key].append(each)

    def at(self, path: Place) -> list[Match]:
        """The recordings, on any channel, that have had a file here."""
        return self._at.get(str(path), [])

    def unchanged(self, path: Place, state: FileState) -> Recording | None:
        for recording, file in self.at(path):
            assert file
            if recording.channel == self._channel and file.state == state and not file.other:
                return recording
        return None

    def prepare(self, probed: Probed) -> None:
        """Do the reading that matching will need. Unlike matching, any thread may."""
        near = [each.recording for each in self.at(probed.audio.path)]
        for each in (*near, *self._index.get((probed.fingerprint,), [])[:1]):
            probed.holds(each)

    def in_place(self, probed: Probed) -> Match | None:
        """The recording whose file this is, perhaps by another path, such as a link."""
        path = probed.audio.path
        here = [
            each
            for each in self.at(path)
            if each.recording.channel == self._channel and probed.holds(each.recording)
        ]
        linked = (
            Match(each, file)
            for each in self._index.get(probed.state, [])
            for file in each.files
            if file.state == probed.state and any(_is_same_file(p, path) for p in file.places)
        )
        return max(here, key=lambda each: each.recording.duration) if here else next(linked, None)

    def moved(self, probed: Probed) -> Match | None:
        """A recording that has lost its file, and whose sound this is."""
        path = probed.audio.path
        for candidates in self._candidates(probed):
            if lost := [each for each in candidates if self.is_lost(each) and probed.holds(each)]:
                # Among identical files, each should keep its own name.
                found = max(lost, key=lambda each: _shared_ending(each.path, path))
                return Match(found, found.files[0])
        return None

    def copied(self, found: FoundFile, probed: Probed) -> Match | None:
        """The one recording with this sound, if it also has this name."""
        twins = self._index.get((probed.fingerprint,), [])
        if len(twins) != 1 or (twin := twins[0]).name != found.name:
            return None
        if not twin.is_proven and twin.find():
            twin = replace(twin, digest=identity.digest(twin.audio(), twin.layout.length))
        return Match(twin, None) if probed.holds(twin) else None

    def other_channels(self, probed: Probed) -> list[Match]:
        """The recordings that were made of this file's other channels, and have lost it."""
        known = self._index.get((probed.fingerprint, OTHER_CHANNEL), [])
        if len({each.path for each in known}) > 1:  # Of identical files, only the name can tell.
            known = [each for each in known if Path(each.path).name == probed.audio.path.name]
        return [Match(r, r.files[0]) for r in known if self.is_lost(r) and probed.holds(r)]

    def lost_twins(self, fingerprint: str) -> list[Recording]:
        twins = self._index.get((fingerprint,), [])
        return [each for each in twins if self.is_lost(each)] if len(twins) > 1 else []

    def is_lost(self, recording: Recording) -> bool:
        if recording.id not in self._is_lost:
            own = replace(recording, files=recording.files[:1])
            self._is_lost[recording.id] = bool(own.look(opening=True)[1])
        return self._is_lost[recording.id]

    def mark_found(self, recording: Recording) -> None:
        self._is_lost[recording.id] = False

    def _candidates(self, probed: Probed) -> Iterator[list[Recording]]:
        path = probed.audio.path
        for sound in (probed.fingerprint, probed.state.size):
            yield self._index.get((sound, path.name), [])
            twins = self._index.get((sound,), [])
            # A dead microphone gives one sound every day, which only the clock tells apart.
            is_telling = len({each.fingerprint for each in twins[:2]}) == len(twins[:2])
            yield twins if is_telling else self._index.get((sound, probed.audio.clock), [])
        # A file that was still being written may since have got its final ending or folder.
        yield [
            each
            for each in self._index.get(_stem(path.name), [])
            if not each.fingerprint.startswith(identity.PACKETS)
            or Path(each.path).parent == Path(str(path)).parent
        ]


def _stem(name: str) -> str:
    return name.partition(".")[0]


def _is_same_file(known: str, path: Place) -> bool:
    other = place(known)
    return (
        isinstance(other, Path)
        and isinstance(path, Path)
        and other.exists()
        and other.samefile(path)
    )


def _shared_ending(old: str, new: Place) -> int:
    pairs = zip(reversed(Path(old).parts), reversed(new.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
