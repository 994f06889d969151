"""Which sound a file holds, whatever its name, date and tags. See docs/storage.md.

A fingerprint reads `<method><extent>-<hash>`. It is a hash of the first `extent` of the sound, so
a file that has grown since still gives it.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xxhash

from .._base.errors import InputError
from . import ffmpeg, mp3
from .digests import SHORT_VALUES, DigestPart, canonical, joined_digest
from .file import AudioFile
from .locations import Place, RemotePath, is_url

ALL, PROBES, FLAC, PACKETS = "a", "s", "f", "p"
FINGERPRINT = re.compile(r"([asfp])([0-9a-f]{1,16})-[0-9a-f]{32}|[0-9a-f]{32}")
PROBE_COUNT, PROBE_SAMPLES = 16, 1024
GLANCE_BYTES, SHORT_BYTES = 1 << 12, 1 << 17
FORMAT_1_PARTS, FORMAT_1_PART_BYTES = 32, 1 << 15


class FileState(NamedTuple):
    """What can be told of a file at once. While it stays the same, so does the sound."""

    size: int
    modified: int
    changed: int
    glance: str
    """A hash of its first, middle and last bytes: two cards can agree in all the rest."""


def stamp(path: str) -> tuple[int, int, int]:
    """A `FileState` without the glance, which takes no reading."""
    if is_url(path):
        return *RemotePath(path).stat(), 0
    status = os.stat(path)  # noqa: PTH116 (Thousands of Paths are slow to build.)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_state(path: str) -> FileState:
    size, modified, changed = stamp(path)
    if is_url(path):  # A server's own mark changes with the content.
        return FileState(size, modified, changed, "remote")
    # Each call to the system lets another thread in, which costs more than a short file's bytes.
    file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        content = os.read(file, size if size <= SHORT_BYTES else GLANCE_BYTES)
        for at in (size // 2, size - GLANCE_BYTES) if size > SHORT_BYTES else ():
            os.lseek(file, at, os.SEEK_SET)
            content += os.read(file, GLANCE_BYTES)
    finally:
        os.close(file)
    return FileState(size, modified, changed, xxhash.xxh3_64_hexdigest(content, size))


def fingerprint(audio: AudioFile) -> str:
    """Name a file's sound, in a small part of the time that snipping it takes."""
    audio = _as_stored(audio)
    layout = audio.layout
    # What a lossy decoder gives differs between its versions, but what it is given does not.
    if layout.decoder == "ffmpeg" or (not layout.splittable and _head(audio).startswith(b"OggS")):
        return _of_packets(audio, None)
    if layout.md5:
        return _written(FLAC, layout.length, audio, layout.md5)
    if layout.length * layout.channels > SHORT_VALUES and not layout.has_pauses:
        probes = _probes(audio, layout.length)
        # Gated or muted audio is alike wherever it is silent.
        if len(set(probes)) > PROBE_COUNT // 2:
            return _written(PROBES, layout.length, audio, "".join(probes))
    return _written(ALL, layout.length, audio, digest(audio, layout.length))


def fingerprint_like(audio: AudioFile, known: str) -> str:
    """The fingerprint of `audio` by the method, and up to the extent, of a known one."""
    if not (match := FINGERPRINT.fullmatch(known)):
        raise InputError(f"{known!r} is not the fingerprint of a sound.")
    if is_format_1(known):
        return _of_bytes(audio.path)
    audio = _as_stored(audio)
    method, extent = match[1], int(match[2], 16)
    if method == PACKETS:
        return _of_packets(audio, extent)
    if method == FLAC:
        return _written(FLAC, audio.length, audio, audio.layout.md5)
    if extent > audio.length:
        return ""
    hashed = digest(audio, extent) if method == ALL else "".join(_probes(audio, extent))
    return _written(method, extent, audio, hashed)


def is_format_1(fingerprint: str) -> bool:
    return "-" not in fingerprint


def is_partial(fingerprint: str) -> bool:
    """Whether an edit can miss it, so that only a `digest` proves the sound."""
    return fingerprint.startswith(PROBES) or is_format_1(fingerprint)


def digest(audio: AudioFile, length: int) -> str:
    """A hash of all the first `length` samples, on all channels."""
    if length == audio.length and audio.layout.digest and not audio.layout.gaps:
        return audio.layout.digest
    return joined_digest(finished(DigestPart(range(length)), audio))


def finished(part: DigestPart, audio: AudioFile) -> int:
    """Read what has not come by, and give this part of the sum."""
    if part.left:
        for block in audio.decoded([part.left]):
            part.update(part.left.start, block)
    return part.total


@dataclass(frozen=True, kw_only=True)
class DigestingFile(AudioFile):
    """Hands what it reads to a part of a digest, which then costs no reading of its own."""

    part: DigestPart

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        at, stop = start, self.length if stop is None else stop
        for block in self.decoded([range(start, max(stop, self.part.left.stop))]):
            self.part.update(at, block)
            if at < stop:
                yield self.mono(block[: stop - at])
            at += len(block)


def _as_stored(audio: AudioFile) -> AudioFile:
    """A timeline comes from a file's name or tags, which a fingerprint ignores."""
    return replace(audio, layout=audio.layout.stored) if audio.layout.is_retimed else audio


def _written(method: str, extent: int, audio: AudioFile, hashed: str) -> str:
    described = f"{audio.sample_rate} {audio.layout.channels} {hashed}"
    return f"{method}{extent:x}-{xxhash.xxh3_128_hexdigest(described.encode())}"


def _probes(audio: AudioFile, length: int) -> list[str]:
    width = min(PROBE_SAMPLES, length // PROBE_COUNT)
    starts = [number * (length - width) // (PROBE_COUNT - 1) for number in range(PROBE_COUNT)]
    samples = np.concatenate(list(audio.decoded(range(at, at + width) for at in starts)))
    return [xxhash.xxh3_64_hexdigest(canonical(x)) for x in np.array_split(samples, PROBE_COUNT)]


def _of_packets(audio: AudioFile, extent: int | None) -> str:
    hashed, count = xxhash.xxh3_128(), 0
    packets = mp3.packets if audio.layout.frames_end else ffmpeg.packets
    with audio.errors():
        for packet in packets(audio.path, audio.layout):
            if extent is not None and count + len(packet) >= extent:
                hashed.update(packet[: extent - count])
                count = extent
                break
            hashed.update(packet)
            count += len(packet)
    return _written(PACKETS, count, audio, hashed.hexdigest())


def _head(audio: AudioFile) -> bytes:
    with audio.errors(), audio.path.open("rb") as file:
        return file.read(4)


def _of_bytes(path: Place) -> str:
    """Format 1 knew a file by its size and a megabyte spread through it."""
    size = path.stat().st_size
    hashed = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        if size <= FORMAT_1_PARTS * FORMAT_1_PART_BYTES:
            hashed.update(file.read())
        else:
            for part in range(FORMAT_1_PARTS):
                file.seek(part * (size - FORMAT_1_PART_BYTES) // (FORMAT_1_PARTS - 1))
                hashed.update(file.read(FORMAT_1_PART_BYTES))
    return hashed.hexdigest()[:32]
