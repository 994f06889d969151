"""What a decoder found in a file, and so how to read it again."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Layout:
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
    inverted: tuple[int, ...] = ()
    """The channels that a mix subtracts, since adding them would cancel the others."""
    md5: str = ""
    """The hash of all samples that a FLAC file's header gives."""
    digest: str = ""
    """The digest of a short file, which is read whole to see that it is all there."""

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> Layout:
        stored = json.loads(text)
        return cls(**stored | {"inverted": tuple(stored.get("inverted", ()))})

    @property
    def is_lossy(self) -> bool:
        """Seeking and decoding then cost several times as much."""
        return bool(self.marks) or not self.splittable
