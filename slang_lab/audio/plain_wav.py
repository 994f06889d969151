"""Plain 16-bit WAV, as recorders write it, whose samples need no decoder.

Opening a file with libsndfile takes longer than all else that is done to a short clip.
"""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from .riff import Riff, read_riff

HEADER = 1 << 12


class PlainWav:
    """The part of `soundfile.SoundFile` that reading needs."""

    subtype = "PCM_16"

    def __init__(self, file: BinaryIO, rate: int, channels: int, start: int, length: int) -> None:
        self.samplerate, self.channels, self.frames = rate, channels, length // (2 * channels)
        self._file, self._start = file, start
        self.seek(0)

    @classmethod
    def of(cls, file: BinaryIO, riff: Riff, size: int) -> Self | None:
        """None for any other file, and for one whose header is in any way unusual."""
        chunks = [each for each in riff.chunks if each.name in (b"ds64", b"fmt ", b"data")]
        if not riff.plain or [each.name for each in chunks] != [b"fmt ", b"data"]:
            return None
        _, start, length = chunks[1]
        return cls(file, *riff.plain, start, length) if 0 < length <= size - start else None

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
        self._file.seek(self._start + 2 * self.channels * position)

    def read(self, count: int) -> np.ndarray:
        """Int16 of shape (samples, channels)."""
        samples = np.empty((max(min(count, self._left), 0), self.channels), "<i2")
        found = self._file.readinto(samples) // (2 * self.channels)  # type: ignore[attr-defined]
        self._left -= found
        return samples[:found]
