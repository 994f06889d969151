"""Samples into a WAV file, which is whole or absent."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile as sf

from .._base.files import written_atomically
from .locations import Place

SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
NARROW = ("PCM_S8", "PCM_U8", "ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM")
LARGEST_WAV_BYTES = 2**32 - 2**16


def write_wav(
    path: Path,
    blocks: Iterable[np.ndarray],
    sample_rate: int,
    *,
    length: int,
    channels: int = 1,
    subtype: str = "FLOAT",
    guano: str = "",
) -> None:
    """Write `blocks`, of `length` samples in all. Floats hold any recording without loss."""
    container = "RF64" if length * channels * SAMPLE_BYTES[subtype] > LARGEST_WAV_BYTES else "WAV"
    with written_atomically(path) as draft:
        target = _Target(draft)
        with sf.SoundFile(target, "w", sample_rate, channels, subtype, format=container) as file:
            for block in blocks:
                file.write(block)
                target.check()
        target.check()
        if guano and container == "WAV":
            _append_chunk(draft, b"guan", guano.encode())


def subtype_of(path: Place) -> str:
    """The smallest kind of sample that holds a file's own."""
    with suppress(OSError, sf.SoundFileError), path.open("rb") as file:
        own = sf.info(file).subtype
        return "PCM_16" if own in NARROW else own if own in SAMPLE_BYTES else "FLOAT"
    return "FLOAT"


def _append_chunk(file: BinaryIO, name: bytes, content: bytes) -> None:
    content += b"\n" * (len(content) % 2)
    padding = bytes(file.seek(0, os.SEEK_END) % 2)
    file.write(padding + name + len(content).to_bytes(4, "little") + content)
    size = file.tell() - 8
    file.seek(4)
    file.write(size.to_bytes(4, "little"))


class _Target:
    """An error cannot pass through libsndfile with its cause, so it is held until `check`."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.tell = file, file.tell
        self._failure: OSError | None = None

    def write(self, content: bytes) -> int:
        self._attempt(self._file.write, content)
        return len(content)

    def seek(self, offset: int, whence: int = 0) -> None:
        self._attempt(self._file.seek, offset, whence)

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def _attempt(self, action: Any, *arguments: Any) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self._failure = self._failure or error
