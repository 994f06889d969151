"""Plain WAV, as recorders write it, whose samples need no decoder.

Opening a file with libsndfile takes longer than all else that is done to a short clip, and
its unpacking of 24-bit samples takes longer than snipping them.
"""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from .riff import PlainFormat, Riff, read_riff

HEADER = 1 << 12
LEAD = 16  # Spare bytes before the samples, which leave them aligned.


class PlainWav:
    """The part of `soundfile.SoundFile` that reading needs."""

    def __init__(self, file: BinaryIO, form: PlainFormat, start: int, length: int) -> None:
        self.samplerate, self.channels, self._step, self.subtype = form
        self._file, self._start, self.frames = file, start, length // form.step
        self.seek(0)

    @classmethod
    def of(cls, file: BinaryIO, riff: Riff, size: int) -> Self | None:
        """None for any other file, and for one whose header is in any way unusual."""
        chunks = [each for each in riff.chunks if each.name in (b"ds64", b"fmt ", b"data")]
        if not riff.plain or [each.name for each in chunks] != [b"fmt ", b"data"]:
            return None
        _, start, length = chunks[1]
        return cls(file, riff.plain, start, length) if 0 < length <= size - start else None

    @classmethod
    def opened(cls, path: Path | BinaryIO) -> Self | None:
        """The header is read anew, since a tag may have moved the samples since they were added."""
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb", HEADER)) if isinstance(path, Path) else path
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if plain := cls.of(file, read_riff(file, size), size):
                stack.pop_all()
            else:
                file.seek(0)
        return plain

    def close(self) -> None:
        self._file.close()

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        self._left = self.frames - position
        self._file.seek(self._start + self._step * position)

    def read(self, count: int) -> np.ndarray:
        """Shape (samples, channels): int16 for 16 bits, and otherwise float32."""
        content = np.empty(LEAD + max(min(count, self._left), 0) * self._step, np.uint8)
        found = self._file.readinto(content[LEAD:].data) // self._step  # type: ignore[attr-defined]
        self._left -= found
        shape = found, self.channels
        if self.subtype != "PCM_24":
            return np.ndarray(shape, "<i2" if self.subtype == "PCM_16" else "<f4", content, LEAD)
        # Each sample is read with the byte before it, which the shift drops.
        words: np.ndarray = np.ndarray(shape, "<i4", content, LEAD - 1, (self._step, 3))
        return np.multiply(words >> 8, np.float32(2**-23), dtype=np.float32)
