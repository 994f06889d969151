"""Snip whatever a version still lacks, on all cores, in a way that can be interrupted."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np

from .._base.errors import AudioError
from .._base.parallel import Client, ordered_map
from .._base.progress import progress
from ..audio import AudioFile
from ..snips import Snipper
from ..snips.pieces import Watch, piece_bounds, snip_piece
from .version import Version

CHECKPOINT_SECONDS = 2


@dataclass(frozen=True)
class SnipJob:
    recording: int
    audio: AudioFile
    first_row: int
    first: int
    stop: int


def snip_missing(version: Version, audio: dict[int, AudioFile], client: Client | None) -> None:
    """Fill the rows of the recordings in `audio`. One that fails is marked, and the rest go on."""
    pieces = list(_pieces(version, audio))
    if not pieces:
        return
    done: dict[int, int] = {}
    problems: dict[int, str] = {}
    total = sum(piece.stop - piece.first for piece in pieces)
    with progress("Snipping", total) as bar, version.writing() as files, Watch(bar) as watch:
        saved_at = time.monotonic()
        snip = partial(_snip, version.snipper, None if client else watch)
        try:
            for piece, result in zip(pieces, ordered_map(snip, pieces, client), strict=True):
                if client:
                    bar.update(piece.stop - piece.first)
                if isinstance(result, AudioError):
                    problems.setdefault(piece.recording, result.reason)
                elif piece.recording not in problems:
                    for file, array in zip(files, result, strict=True):
                        file.seek((piece.first_row + piece.first) * array[:1].nbytes)
                        file.write(array.tobytes())
                    done[piece.recording] = piece.stop
                if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    _checkpoint(version, files, done)
                    saved_at = time.monotonic()
        finally:
            _checkpoint(version, files, done)
    note_problems(version, problems)


def _snip(
    snipper: Snipper, watch: Watch | None, piece: SnipJob
) -> tuple[np.ndarray, np.ndarray] | AudioError:
    try:
        snips = snip_piece(snipper, piece.audio, piece.first, piece.stop, watch)
    except AudioError as error:
        return error
    return snips.codes, snips.levels


def note_problems(version: Version, problems: dict[int, str]) -> None:
    if problems:
        with version.database.write() as connection:
            connection.executemany(
                "UPDATE snipped SET problem = ? WHERE version = ? AND recording = ?",
                [(reason, version.id, recording) for recording, reason in problems.items()],
            )


def _pieces(version: Version, audio: dict[int, AudioFile]) -> Iterator[SnipJob]:
    for recording, row in version.rows().items():
        if recording in audio and row["done"] < row["frames"]:
            for first, stop in piece_bounds(audio[recording], row["done"], row["frames"]):
                yield SnipJob(recording, audio[recording], row["first_row"], first, stop)


def _checkpoint(version: Version, files: tuple[BinaryIO, BinaryIO], done: dict[int, int]) -> None:
    """Rows count as done only once they are on disk."""
    for file in files:
        file.flush()
        os.fsync(file.fileno())
    with version.database.write() as connection:
        connection.executemany(
            "UPDATE snipped SET done = ?, problem = NULL WHERE version = ? AND recording = ?",
            [(frames, version.id, recording) for recording, frames in done.items()],
        )
    done.clear()
