"""The cue points in a WAV file, which recorders and editors call markers."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..._base.errors import InputError
from ...audio import open_audio
from ...audio.riff import read_riff
from .common.source import LabelFile, NoLabelsError, check_size, of_events

POINT = struct.Struct("<I16xI")
"""A cue point's number, and its sample."""


def read(path: Path) -> LabelFile | None:
    """None for any other kind of file. The samples are not read, so it may be of any size."""
    found: list[tuple[bytes, bytes]] = []
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                for chunk in read_riff(file, size := path.stat().st_size).chunks:
                    length = min(chunk.length, size) if chunk.name in (b"cue ", b"LIST") else 0
                    check_size(path.name, length)
                    file.seek(chunk.start)
                    found.append((chunk.name, file.read(length)))
    if not found:
        return None
    lists = (data[4:] for name, data in found if name == b"LIST" and data[:4] == b"adtl")
    notes = {(name, data[:4]): data[4:] for each in lists for name, data in _chunks(each)}
    points = b"".join(data[4:] for name, data in found if name == b"cue ")
    if len(points) % POINT.size:
        raise InputError(f"{path.name}: its cue points are damaged or cut off.")
    if not points:
        raise NoLabelsError(f"{path.name} is audio, not a label file, and has no cue points.")
    layout, events = open_audio(path).layout, []
    for number, sample in POINT.iter_unpack(points):
        key = number.to_bytes(4, "little")
        length = int.from_bytes(notes.get((b"ltxt", key), b"")[:4], "little")
        start, end = (layout.seconds_of(each) for each in (sample, sample + length))
        label, note = (_text(notes.get((kind, key), b"")) for kind in (b"labl", b"note"))
        event = {"start": start, "end": end, "label": label, "note": note}
        events.append((f"{path.name}, cue point {number}", event))
    return of_events("cues", events, media=str(path.absolute()))


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        name, length = struct.unpack_from("<4sI", data, at)
        yield name, data[at + 8 : at + 8 + length]
        at += 8 + length + length % 2


def _text(content: bytes) -> str:
    """The format states no encoding. Older programs use that of Windows."""
    content = content.partition(b"\0")[0]
    with suppress(UnicodeDecodeError):
        return content.decode()
    return content.decode("cp1252", "replace")
