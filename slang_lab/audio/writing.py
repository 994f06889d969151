"""Samples into a WAV file, which is whole or absent."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile as sf

from .._base.files import written_atomically

SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
LARGEST_WAV_BYTES = 2**32 - 2**16


def write_wav(
    path: Path,
    blocks: Iterable[np.ndarray],
    sample_rate: int,
    *,
    length: int,
    channels: int = 1,
    subtype: str = "FLOAT",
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
