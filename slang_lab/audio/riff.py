"""The parts of a WAV file that decoders ignore: its metadata, and whether its header is honest."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass, field
from typing import BinaryIO, Literal, NamedTuple

METADATA = (b"guan", b"bext", b"LIST")
MOST_METADATA_BYTES = 1 << 16
PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
PLAIN_SUBTYPES = {(PCM, 16): "PCM_16", (PCM, 24): "PCM_24", (FLOAT, 32): "FLOAT"}
GUID_TAIL = bytes.fromhex("000000001000800000aa00389b71")  # After an extensible file's codec.
MOST_CHUNKS = 256
MOST_PLAIN = 64  # Channels. Whether more make sense is for a decoder to say.
CHUNK_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")


class Chunk(NamedTuple):
    name: bytes
    start: int
    length: int


class PlainFormat(NamedTuple):
    rate: int
    channels: int
    step: int
    """The bytes of one sample on all channels."""
    subtype: str
    """As soundfile names it."""


@dataclass
class Riff:
    chunks: list[Chunk] = field(default_factory=list)
    codec: int = PCM
    is_mono_16_bit: bool = False
    plain: PlainFormat | None = None
    """Only for little-endian samples of one of the `PLAIN_SUBTYPES`."""
    metadata: dict[bytes, bytes] = field(default_factory=dict)
    understated: bool = False
    """Samples go on past the length in the header, as they do when a recorder loses power."""


def read_riff(file: BinaryIO, size: int) -> Riff:
    """Walk the chunks of a WAV file, from its start. Any other file gives an empty result."""
    riff, header = Riff(), file.read(12)
    if header[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or header[8:] != b"WAVE":
        return riff
    order: Literal["big", "little"] = "big" if header[:4] == b"RIFX" else "little"
    long_length = None
    for _ in range(MOST_CHUNKS):
        name, length = file.read(4), int.from_bytes(file.read(4), order)
        start = file.tell()
        if not CHUNK_NAME.fullmatch(name):
            break
        riff.chunks.append(Chunk(name, start, length))
        if name == b"fmt ":
            form = file.read(40)
            riff.codec = int.from_bytes(form[:2], order)
            riff.is_mono_16_bit = form[:4] == b"\1\0\1\0" and form[14:16] == b"\x10\0"
            riff.plain = _plain(form[:length]) if order == "little" else None
        elif name == b"ds64":
            long_length = int.from_bytes(file.read(16)[8:], "little")
        elif name in METADATA:
            content = file.read(min(length, MOST_METADATA_BYTES))
            riff.metadata[name] = riff.metadata.get(name, b"") + content
        elif name == b"data":
            length = length if long_length is None else long_length
            riff.understated = _samples_follow(file, start + length, size, order, length == 0)
        file.seek(min(start + length + length % 2, size))
    return riff


def _plain(form: bytes) -> PlainFormat | None:
    if len(form) < 16:
        return None
    codec, channels, rate, _, step, bits = struct.unpack_from("<HHIIHH", form)
    if codec == EXTENSIBLE and form[26:] == GUID_TAIL:
        codec = int.from_bytes(form[24:26], "little")
    subtype = PLAIN_SUBTYPES.get((codec, bits))
    is_usual = 8 * step == bits * channels and 0 < channels <= MOST_PLAIN and 0 < rate < 1 << 31
    return PlainFormat(rate, channels, step, subtype) if subtype and is_usual else None


def _samples_follow(
    file: BinaryIO, position: int, size: int, order: Literal["big", "little"], empty: bool
) -> bool:
    if size - position < 16:
        return False
    file.seek(position)
    tail = file.read(4096)
    for padding in (0, 1):
        name, length = tail[padding : padding + 4], tail[padding + 4 : padding + 8]
        is_chunk = CHUNK_NAME.fullmatch(name) and int.from_bytes(length, order) <= size - position
        if is_chunk or name[:3] in (b"ID3", b"TAG") or name in METADATA:
            return False
    # Some recorders reserve space with zeros after a finished recording.
    return empty or any(tail)
