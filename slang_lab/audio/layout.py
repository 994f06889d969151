"""What a decoder found in a file, and so how to read it again."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

MARKER_SAMPLES = 256
"""The length of the block that stands for a pause."""


@dataclass(frozen=True)
class FileLayout:
    decoder: Literal["sndfile", "ffmpeg"]
    sample_rate: int
    channels: int
    length: int
    """Samples per channel that really decode, whatever the header says."""
    splittable: bool = False
    """A seek gives the very samples of a full decode, so cores can share the file."""
    seekable: bool = True
    """Timestamps lead to a sample. Where they have gaps, only counting samples is right."""
    recovered: bool = False
    """The header's length is ignored, because samples go on past it."""
    marks: Sequence[Sequence[int]] = field(default=(), compare=False, repr=False)
    """(sample, byte) pairs to seek by, for formats that have no index of their own."""
    frames_end: int = 0
    """The byte at which an MP3 ends, if it is an unbroken run of frames from its first mark."""
    inverted: tuple[int, ...] = ()
    """The channels that a mix subtracts, since adding them would cancel the others."""
    md5: str = ""
    """The hash of all samples that a FLAC file's header gives."""
    digest: str = ""
    """The digest of a short file, which is read whole to see that it is all there."""

    gaps: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """For each pause that a recorder left out: the stored sample that marks it, and its length."""
    has_pauses: bool = False
    """It has such marks, even if `gaps` does not put the pauses back."""
    expansion: int = 1
    """How many times slower than life the file plays. `sample_rate` is the true one."""

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    @lru_cache(maxsize=256)  # A recorder's many files have few layouts between them.
    def from_json(cls, text: str) -> FileLayout:
        stored = json.loads(text)
        gaps = tuple(map(tuple, stored.get("gaps", ())))
        return cls(**stored | {"inverted": tuple(stored.get("inverted", ())), "gaps": gaps})

    @property
    def is_retimed(self) -> bool:
        return bool(self.gaps) or self.expansion != 1

    @property
    def stored(self) -> FileLayout:
        """The file as a decoder, and most other programs, see it."""
        if not self.is_retimed:
            return self
        length = self.length - sum(silent - MARKER_SAMPLES for _, silent in self.gaps)
        rate = self.sample_rate // self.expansion
        return replace(self, sample_rate=rate, length=length, gaps=(), expansion=1)

    def retimed(self, gaps: tuple[tuple[int, int], ...], expansion: int) -> FileLayout:
        """The same stored samples on another timeline."""
        stored = self.stored
        return replace(
            stored,
            sample_rate=stored.sample_rate * expansion,
            length=stored.length + sum(silent - MARKER_SAMPLES for _, silent in gaps),
            gaps=gaps,
            expansion=expansion,
        )

    def like(self, known: FileLayout) -> FileLayout:
        """On the timeline of `known`, even if the file has gained or lost the sign of one."""
        is_alike = self.is_retimed == known.is_retimed
        return self if is_alike else self.retimed(known.gaps, known.expansion)

    def seconds_of(self, samples: Any) -> Any:
        """The true time of a stored sample, or of an array of them."""
        markers, silent = np.array(self.gaps, np.int64).reshape(-1, 2).T
        shifts = np.concatenate([[0], np.cumsum(silent - MARKER_SAMPLES)])
        passed = np.searchsorted(markers + MARKER_SAMPLES / 2, samples)
        return (samples + shifts[passed]) / self.sample_rate

    @property
    def is_lossy(self) -> bool:
        """Seeking and decoding then cost several times as much."""
        return bool(self.marks) or not self.splittable
