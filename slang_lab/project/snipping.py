"""Snip whatever a version still lacks, on all cores, in a way that can be interrupted."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import BinaryIO

from .._base.errors import AudioError
from .._base.parallel import Client, ordered_map
from .._base.progress import progress
from ..audio import AudioFile, identity
from ..audio.digests import DIGEST_SAMPLES, DigestPart, joined_digest
from ..audio.identity import DigestingFile
from ..snips import Snipper
from ..snips.pieces import Piece, Watch, in_batches, pieces_of, snip_batch
from .recording import Recording
from .version import Arrays, Checksum, Version, arrays_of, done_part

CHECKPOINT_SECONDS = 2


@dataclass(frozen=True)
class SnipJob:
    recording: int
    audio: AudioFile
    first: int
    stop: int
    digested: range
    """The samples whose part of the recording's digest it works out on the way."""


def snip_missing(
    version: Version,
    recordings: list[Recording],
    audio: dict[int, AudioFile],
    client: Client | None,
) -> None:
    """Fill the rows of the recordings in `audio`. One that fails is marked, and the rest go on."""
    by_id = {each.id: each for each in recordings}
    pieces = list(_pieces(version, by_id, audio))
    if not pieces:
        return
    problems: dict[int, str] = {}
    total = sum(piece.stop - piece.first for piece in pieces)
    with progress("Snipping", total) as bar, version.writing() as files, Watch(bar) as watch:
        writer = _RowStore(version, files, by_id)
        snip = partial(_snip, version.snipper, None if client else watch)
        batches = in_batches(
            version.snipper.grid, pieces, lambda x: Piece(x.audio, x.first, x.stop)
        )
        try:
            with closing(ordered_map(snip, batches, client)) as results:
                for piece, result in zip(pieces, chain.from_iterable(results), strict=True):
                    if client:
                        bar.update(piece.stop - piece.first)
                    if isinstance(result, AudioError):
                        problems.setdefault(piece.recording, result.reason)
                    elif piece.recording not in problems:
                        writer.write(piece, *result)
        finally:
            writer.checkpoint()
    note_problems(version, problems)


def note_problems(version: Version, problems: dict[int, str]) -> None:
    if problems:
        with version.database.write() as connection:
            connection.executemany(
                "UPDATE snipped SET problem = ? WHERE version = ? AND recording = ?",
                [(reason, version.id, recording) for recording, reason in problems.items()],
            )


def _snip(
    snipper: Snipper, watch: Watch | None, jobs: list[SnipJob]
) -> list[tuple[Arrays, int] | AudioError]:
    parts = [DigestPart(job.digested) if job.digested else None for job in jobs]
    pieces = [
        Piece(
            DigestingFile(**vars(job.audio), part=part) if part else job.audio, job.first, job.stop
        )
        for job, part in zip(jobs, parts, strict=True)
    ]
    results: list[tuple[Arrays, int] | AudioError] = []
    for job, part, snips in zip(jobs, parts, snip_batch(snipper, pieces, watch), strict=True):
        try:
            if isinstance(snips, AudioError):
                raise snips
            results.append((arrays_of(snips), identity.finished(part, job.audio) if part else 0))
        except AudioError as error:
            results.append(error)
    return results


def _pieces(
    version: Version, recordings: dict[int, Recording], audio: dict[int, AudioFile]
) -> Iterator[SnipJob]:
    grid = version.snipper.grid
    for key, row in version.rows().items():
        if key not in audio or row["done"] >= row["frames"]:
            continue
        source, recording, start = audio[key], recordings[key], 0
        wants_digest = recording.fingerprint.startswith(identity.PROBES) and not recording.digest
        for _, first, stop in pieces_of(source, row["done"], row["frames"]):
            end = source.length if wants_digest else 0
            if stop < row["frames"]:
                sample = int(grid.first_sample(stop, source.sample_rate))
                end = min(end, sample + -sample % DIGEST_SAMPLES)
            yield SnipJob(key, source, first, stop, range(start, end))
            start = end


class _RowStore:
    """Takes each recording's pieces in order. Rows count as done only once they are on disk."""

    def __init__(
        self, version: Version, files: dict[str, BinaryIO], recordings: dict[int, Recording]
    ) -> None:
        self._version, self._files, self._recordings = version, files, recordings
        self._rows, self._earlier = version.rows(), version.mapped()
        self._done: dict[int, tuple[int, str]] = {}
        self._digests: list[tuple[str, int, str]] = []
        self._current, self._digest, self._checksum = -1, 0, Checksum({})
        self._next_row, self._saved_at = 0, time.monotonic()

    def write(self, piece: SnipJob, arrays: Arrays, digest_part: int) -> None:
        row = self._rows[piece.recording]
        if piece.recording != self._current:
            self._current, self._digest = piece.recording, 0
            self._checksum = Checksum(done_part(self._earlier, row) if piece.first else arrays)
        if piece.first:
            self._checksum.update(arrays)
        at = row["first_row"] + piece.first
        for name, array in arrays.items():
            if at != self._next_row:  # A seek writes the buffer out.
                self._files[name].seek(at * array[:1].nbytes)
            self._files[name].write(array.tobytes())
        self._next_row = row["first_row"] + piece.stop
        self._done[piece.recording] = piece.stop, str(self._checksum)
        self._digest += digest_part
        if piece.stop == row["frames"] and piece.digested.stop:
            self._note_digest(self._recordings[piece.recording], piece.audio)
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self.checkpoint()

    def checkpoint(self) -> None:
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())
        with self._version.database.write() as connection:
            connection.executemany(
                "UPDATE snipped SET done = ?, checksum = ?, problem = NULL "
                "WHERE version = ? AND recording = ?",
                [(*done, self._version.id, key) for key, done in self._done.items()],
            )
            query = "UPDATE recording SET digest = ? WHERE id = ? AND sound = ?"
            connection.executemany(query, self._digests)
        self._done, self._digests, self._saved_at = {}, [], time.monotonic()

    def _note_digest(self, recording: Recording, audio: AudioFile) -> None:
        """A file that was touched on the way may have given pieces of two sounds."""
        with suppress(OSError):
            state = identity.file_state(str(audio.path))
            if any(state == file.state for file in recording.files):
                digest = joined_digest(self._digest)
                self._digests.append((digest, recording.id, recording.sound))
