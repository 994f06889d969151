"""Decoding through libsndfile: the fast path, for WAV, FLAC, AIFF and Ogg."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile as sf

from . import mp3, polarity
from .digests import SHORT_VALUES, DigestPart, joined_digest
from .layout import FileLayout
from .locations import SMALL_READS, Place, decodable
from .plain_wav import PlainWav

BLOCK_VALUES = 1 << 20
LONGEST_OGG_PAGE = 65_307
LOSSLESS = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
FLAC_MD5 = slice(26, 42)


def measure(path: Place, head: bytes) -> FileLayout | None:
    """The layout of a file that begins with `head`, if libsndfile can read it to its stated end."""
    if head[:4] == b"OggS" and _last_ogg_stream(path) != head[14:18]:
        return None  # Files were joined, and libsndfile would stop after the first.
    # libsndfile guesses an MP3's length and garbles it between reads, so FFmpeg takes those.
    if mp3.may_be(path, head):
        return None
    md5 = head[FLAC_MD5].hex() if head[:4] == b"fLaC" and any(head[FLAC_MD5]) else ""
    with (
        decodable(path, SMALL_READS) as it,
        suppress(sf.SoundFileError, TypeError),
        _open(it) as file,
    ):
        return layout_of(file, md5)
    return None


def layout_of(file: sf.SoundFile | PlainWav, md5: str = "") -> FileLayout | None:
    """As `measure`, for an open file."""
    length, rate, channels = file.frames, file.samplerate, file.channels
    if not (length and file.seekable()) or file.subtype.startswith("MPEG"):
        return None
    is_exact = file.subtype.startswith(LOSSLESS)
    is_short = is_exact and not md5 and length * channels <= SHORT_VALUES
    if not is_short:
        file.seek(length - 1)
    last = _read(file, length if is_short else 1)
    if len(last) < (length if is_short else 1):
        return None
    digest = ""
    if is_short:
        (part := DigestPart(range(length))).update(0, last)
        digest = joined_digest(part.total)
    inverted = _inverted(file)
    return FileLayout(
        "sndfile", rate, channels, length, is_exact, inverted=inverted, md5=md5, digest=digest
    )


class SndfileReader:
    """An open file."""

    def __init__(self, path: Path | BinaryIO, layout: FileLayout) -> None:
        self._file = PlainWav.opened(path) or _open(path)
        self._step, self._position = BLOCK_VALUES // layout.channels, 0

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Blocks of shape (samples, channels) from `start` to `stop`."""
        if start != self._position:
            self._file.seek(start)
        self._position = -1
        for position in range(start, stop, self._step):
            count = min(self._step, stop - position)
            yield _read(self._file, count)
        self._position = stop

    def close(self) -> None:
        self._file.close()


def _read(file: sf.SoundFile | PlainWav, count: int) -> np.ndarray:
    if isinstance(file, PlainWav):
        return file.read(count)
    # Converting 16-bit samples in NumPy is several times faster than in libsndfile.
    return file.read(count, "int16" if file.subtype == "PCM_16" else "float32", always_2d=True)


def _inverted(file: sf.SoundFile | PlainWav) -> tuple[int, ...]:
    if file.channels == 1:
        return ()
    blocks = []
    with suppress(sf.SoundFileError):  # Snipping reports damage.
        for window in polarity.windows(file.frames, file.samplerate, file.channels):
            file.seek(window.start)
            blocks.append(_read(file, len(window)))
    return polarity.inverted(blocks)


def _last_ogg_stream(path: Place) -> bytes:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_OGG_PAGE, 0))
        return file.read().rpartition(b"OggS")[2][10:14]


def _open(path: Path | BinaryIO) -> sf.SoundFile:
    return sf.SoundFile(os.fsencode(path) if isinstance(path, Path) and os.name != "nt" else path)
