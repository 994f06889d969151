"""What turns sound into a row for each frame, on files and live alike.

A snipper's rows are snips. Other encoders give cepstra or activations, and reach their models by
the same path.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._base.errors import InputError
from ..audio import Sound, Source, as_samples
from ..audio.sound import checked_rate
from ..features import Chunker, Frames, Grid, chunk, reaches
from ..features.background import frames_needed

LEVEL_TYPE = np.dtype("<f2")


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """Consecutive frames of one recording, as an encoder wrote them."""

    encoder: Encoder
    codes: np.ndarray
    """Shape (frames, width)."""
    levels: np.ndarray
    """Each frame's level in dB of full scale, as float16."""
    recording: str = ""
    first: int = 0
    """The recording's frame at which these begin."""

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.codes, dtype=dtype, copy=copy)

    @property
    def times(self) -> np.ndarray:
        """When each frame begins, in seconds of the recording."""
        return self.encoder.grid.seconds(self.first + np.arange(len(self)))

    def crop(self, start: float = 0, end: float | None = None) -> Self:
        """The frames whose middle lies between `start` and `end` seconds of the recording.

        Parameters
        ----------
        start : float, default 0
            Seconds from the start of the recording, not of these frames.
        end : float, optional
            Likewise. By default all the later frames are kept.

        Returns
        -------
        Snips
            A view of the same arrays. It is empty if no frame lies there.

        Examples
        --------
        >>> project.snips("dawn.wav").crop(10, 10.5)
        """
        grid = self.encoder.grid
        first = int(np.clip(grid.frame_at(start) - self.first, 0, len(self)))
        stop = len(self) if end is None else max(int(grid.frame_at(end)) - self.first, first)
        return self.part(first, stop)

    def part(self, first: int, stop: int) -> Self:
        """Frames `first` up to `stop`, counted from the first of these."""
        codes, levels = self.codes[first:stop], self.levels[first:stop]
        return replace(self, codes=codes, levels=levels, first=self.first + int(first))


R = TypeVar("R", bound=Rows, covariant=True)
Writer = Callable[[Iterable[Frames], bool], Iterator[R]]
"""From the next blocks, and whether they are the last, to the rows that are now settled."""


class Encoder(ABC, Generic[R]):
    """A subclass says how a block of frames becomes rows, and gets files and streams from that."""

    grid: Grid
    fine: Grid | None = None
    """Further bands that its frames need."""
    has_memory = False
    """Whether its rows depend on the running background, which its `writer` then carries."""

    @property
    def context(self) -> int:
        """How many frames a row looks back and ahead."""
        return 0

    @property
    def wait(self) -> float:
        """The seconds for which a stream holds rows back, besides their context."""
        return 0.0

    @abstractmethod
    def encode(self, frames: Frames) -> R:
        """The rows of a block, without its context."""

    @abstractmethod
    def empty(self) -> R:
        """No rows, with the width and the type that rows have."""

    def snip(self, source: Source, *, recording: str = "") -> R:
        """All the snips of a file or a `Sound`.

        Parameters
        ----------
        source : Sound or AudioFile
            What `project.sound` or `project.audio` gives, at any rate that reaches the band.
        recording : str, default ""
            The name that spans made from the result will have.

        Returns
        -------
        Snips
            A row for each frame.

        Examples
        --------
        >>> project.snipper.snip(project.sound("dawn.wav", 10, 11))
        """
        return self.join(self.blocks(source), recording=recording)

    def snip_each(self, sounds: Sequence[Sound]) -> list[R]:
        """All the rows of each of these short sounds, which have one sample rate."""
        return [self.snip(each) for each in sounds]

    def blocks(self, source: Source, first: int = 0, stop: int | None = None) -> Iterator[R]:
        """The rows of frames `first` up to `stop`, a bounded block at a time."""
        self.check_rate(source.sample_rate)
        count = self.grid.count(source.length, source.sample_rate)
        stop = count if stop is None else min(stop, count)
        start, until = (first, stop)
        if self.has_memory and first < stop:
            start, until = frames_needed(first - self.context, stop + self.context, count)
        frames = chunk(source, self.grid, self.context, start, until, fine=self.fine)
        parts = (
            rows.part(max(first - rows.first, 0), max(stop - rows.first, 0))
            for rows in self.writer(start)(frames, True)
        )
        return filter(len, parts)

    def writer(self, first: int) -> Writer[R]:
        """For one pass over a recording, from its frame `first` on."""
        return lambda blocks, last: map(self.encode, blocks)

    def stream(self, sample_rate: int) -> RowStream[R]:
        """For live sound: `push` samples, then `close`.

        Parameters
        ----------
        sample_rate : int
            Of the samples that will be pushed, in hertz.

        Returns
        -------
        stream
            Its `push(samples)` and `close()` each return the snips that are now settled. Together
            they are the snips of the same sound as a file, whatever the size of the blocks.

        Examples
        --------
        >>> sound = project.sound("dawn.wav", 10, 11)
        >>> stream = project.snipper.stream(sound.sample_rate)
        >>> stream.push(sound.samples), stream.close()
        """
        return self._stream(checked_rate(sample_rate))

    def _stream(self, sample_rate: int) -> RowStream[R]:
        return RowStream(self, sample_rate)

    def join(self, blocks: Iterable[Rows], *, recording: str = "", first: int = 0) -> R:
        """Consecutive blocks as one. `first` is where the result lies if there are none."""
        nothing = self.empty()
        parts: list[Rows] = [nothing, *blocks]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in parts])
            for name, value in vars(nothing).items()
            if isinstance(value, np.ndarray)
        }
        first = parts[1].first if parts[1:] else first
        return replace(nothing, **arrays, recording=recording, first=first)

    def check_rate(self, sample_rate: int) -> None:
        if not reaches(self.grid, sample_rate):
            raise InputError(f"Audio at {sample_rate:,} Hz lies outside the band ({self.grid}).")


class FeatureEncoder(Encoder[Rows]):
    """An encoder whose rows are `width` real numbers."""

    width: int

    @abstractmethod
    def features(self, frames: Frames) -> np.ndarray:
        """A float32 row for each frame of the block, its context included."""

    def encode(self, frames: Frames) -> Rows:
        levels = frames.trim(frames.level).astype(LEVEL_TYPE)
        return Rows(self, frames.trim(self.features(frames)).copy(), levels, first=frames.first)

    def empty(self) -> Rows:
        return Rows(self, np.empty((0, self.width), np.float32), np.empty(0, LEVEL_TYPE))


class RowStream(Generic[R]):
    """Rows of sound that arrives in blocks of any size: the same as from a file."""

    def __init__(self, encoder: Encoder[R], sample_rate: int) -> None:
        encoder.check_rate(sample_rate)
        self.encoder = encoder
        self._chunker = Chunker(encoder.grid, sample_rate, encoder.context, fine=encoder.fine)
        self._writer = encoder.writer(0)
        self._closed, self._next = False, 0

    def push(self, samples: ArrayLike) -> R:
        """Take (samples,) or (samples, channels), and return the rows that are now settled."""
        if self._closed:
            raise InputError("This stream is closed. Start another with `stream`.")
        return self._rows(self._chunker.push(as_samples(samples)), last=False)

    def close(self) -> R:
        """Return the rows that were waiting for their look-ahead."""
        was_closed, self._closed = self._closed, True
        return self._rows(() if was_closed else self._chunker.close(), last=not was_closed)

    def _rows(self, blocks: Iterable[Frames], *, last: bool) -> R:
        rows = self.encoder.join(filter(len, self._writer(blocks, last)), first=self._next)
        self._next += len(rows)
        return rows
