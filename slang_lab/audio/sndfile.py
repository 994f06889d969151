"""Decoding through libsndfile: the fast path, for WAV, FLAC, AIFF and Ogg."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile as sf

from .layout import Layout
from .locations import SMALL_READS, Place, decodable

BLOCK_VALUES = 1 << 20
LONGEST_OGG_PAGE = 65_307
LOSSLESS = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")


def measure(path: Place) -> Layout | None:
    """The file's layout, or None where libsndfile cannot read it to its stated end."""
    with path.open("rb") as raw:
        start = raw.read(18)
        if start[:4] == b"OggS" and _last_ogg_stream(raw) != start[14:]:
            return None  # Files were joined, and libsndfile would stop after the first.
    # libsndfile guesses an MP3's length and garbles it between reads, so FFmpeg takes those.
    if start[:1] == b"\xff" or start[:3] == b"ID3" or path.suffix.lower() == ".mp3":
        return None
    with (
        decodable(path, SMALL_READS) as it,
        suppress(sf.SoundFileError, TypeError),
        _open(it) as file,
    ):
        if file.frames and file.seekable() and not file.subtype.startswith("MPEG"):
            file.seek(file.frames - 1)
            if len(file.read(1)):
                exact = file.subtype.startswith(LOSSLESS)
                return Layout("sndfile", file.samplerate, file.channels, file.frames, exact)
    return None


class SndfileReader:
    """An open file."""

    def __init__(self, path: Path | BinaryIO, layout: Layout) -> None:
        self._file, self._step = _open(path), BLOCK_VALUES // layout.channels
        # Converting 16-bit samples in NumPy is several times faster than in libsndfile.
        self._dtype = "int16" if self._file.subtype == "PCM_16" else "float32"

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Blocks of shape (samples, channels) from `start` to `stop`."""
        self._file.seek(start)
        for position in range(start, stop, self._step):
            count = min(self._step, stop - position)
            yield self._file.read(count, dtype=self._dtype, always_2d=True)

    def close(self) -> None:
        self._file.close()


def _last_ogg_stream(file: BinaryIO) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_OGG_PAGE, 0))
    return file.read().rpartition(b"OggS")[2][10:14]


def _open(path: Path | BinaryIO) -> sf.SoundFile:
    return sf.SoundFile(os.fsencode(path) if isinstance(path, Path) and os.name != "nt" else path)
