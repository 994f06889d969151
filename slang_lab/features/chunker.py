"""Cut a stream of samples into frames, the same ones whatever the size of its blocks."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..audio import Source
from .frames import Frames, StackedFrames, filter_bank
from .grid import Grid

MOST_FRAMES, MOST_SAMPLES = 2048, 1 << 21
"""Of a block. A smaller one spends more on calls, and a larger one only takes more memory."""

T = TypeVar("T")


class Chunker:
    """Turns pushed samples into `Frames` with `context` more frames on either side.

    Its only state is what frames still to come will need. Context that lies before
    the start or past the end is a mirror image. For only frames `first` up to `stop` of a
    recording, push its samples from `position` on. The frames also get the bands of `fine`.
    """

    def __init__(
        self,
        grid: Grid,
        sample_rate: int,
        context: int,
        *,
        first: int = 0,
        stop: int = sys.maxsize,
        fine: Grid | None = None,
    ) -> None:
        self.grid, self.sample_rate, self.context = grid, sample_rate, context
        self.next_frame, self._stop = first, stop
        self.position = self._earliest_needed()
        """The recording's sample at which the buffer starts."""
        self._buffer = np.empty(0, np.float32)
        self._bank = filter_bank(grid, sample_rate, fine)
        self._mel = np.empty((0, len(self._bank.weights)), np.float32)
        """The band power of the buffer's first frames, which later ones need as context."""

    def push(self, *samples: np.ndarray) -> Iterator[Frames]:
        """Take mono float32 samples, and yield the frames whose context is now complete."""
        self._buffer = np.concatenate([self._buffer, *samples], dtype=np.float32)
        whole = self.grid.whole_frames(self.position + len(self._buffer), self.sample_rate)
        return self._emit(whole - self.context, whole)

    def close(self, *samples: np.ndarray) -> Iterator[Frames]:
        """Take the last samples of the recording, if any, and yield its last frames."""
        held = len(self._buffer) + sum(map(len, samples))
        count = self.grid.count(self.position + held, self.sample_rate)
        padding = np.zeros(max(self.grid.width(self.sample_rate) - held, 0), np.float32)
        self._buffer = np.concatenate([self._buffer, *samples, padding], dtype=np.float32)
        return self._emit(count, count)

    def _emit(self, stop: int, count: int) -> Iterator[Frames]:
        stop = min(stop, self._stop)
        while self.next_frame < stop:
            left = stop - self.next_frame
            until = self.next_frame + left // max(round(left / MOST_FRAMES), 1)
            earliest = max(self.next_frame - self.context, 0)
            frames = np.arange(self.next_frame - self.context, until + self.context)
            rows = _mirrored(frames, count) - earliest
            distinct = np.arange(earliest, min(until + self.context, count))
            starts = self.grid.first_sample(distinct, self.sample_rate) - self.position
            fresh = self._bank.band_power(self._buffer, starts[len(self._mel) :])
            mel = np.concatenate([self._mel, fresh])
            block = Frames(
                self.grid,
                self.sample_rate,
                self._buffer,
                starts[rows],
                self.context,
                self.next_frame,
                mel if len(mel) == len(rows) else mel[rows],
            )
            self.next_frame = until
            self._mel = mel[max(until - self.context, 0) - earliest :].copy()
            spent = min(self._earliest_needed() - self.position, len(self._buffer))
            self._buffer, self.position = self._buffer[spent:], self.position + spent
            yield block

    def _earliest_needed(self) -> int:
        return int(self.grid.first_sample(max(self.next_frame - self.context, 0), self.sample_rate))


def _mirrored(frames: np.ndarray, count: int | np.ndarray) -> np.ndarray:
    """Which of a recording's `count` frames stands for each of `frames`, even past its ends."""
    frames = frames % (2 * count)
    return np.minimum(frames, 2 * count - 1 - frames)


class Stretch(NamedTuple):
    """Frames `first` up to `stop` of a recording, with the `samples_needed` that it has."""

    samples: np.ndarray
    first: int
    stop: int


def stacked(
    stretches: Sequence[Stretch],
    grid: Grid,
    sample_rate: int,
    context: int,
    fine: Grid | None = None,
) -> StackedFrames:
    """The frames that a `Chunker` gives for each stretch, as one block."""
    width = grid.width(sample_rate)
    signals = [
        np.pad(each.samples, (0, width - held))
        if (held := len(each.samples)) < width
        else each.samples
        for each in stretches
    ]
    sizes = np.array([len(each) for each in signals])
    first, stop = np.array([each[1:] for each in stretches]).T
    earliest = np.maximum(first - context, 0)
    positions = grid.first_sample(earliest, sample_rate)
    counts = np.array([grid.count(end, sample_rate) for end in (positions + sizes).tolist()])
    latest = np.minimum(stop + context, counts)
    owner, distinct = _counted(earliest, latest)
    starts = grid.first_sample(distinct, sample_rate) + (sizes.cumsum() - sizes - positions)[owner]
    signal = np.concatenate(signals, dtype=np.float32)
    bands = filter_bank(grid, sample_rate, fine).band_power(signal, starts)
    owner, frames = _counted(first - context, stop + context)
    rows = _mirrored(frames, counts[owner]) + ((latest - earliest).cumsum() - latest)[owner]
    return StackedFrames(
        grid, sample_rate, signal, starts[rows], context, 0, bands[rows], lengths=stop - first
    )


def _counted(firsts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every number from a first up to its stop: the place of that pair, and the number."""
    owner = np.repeat(np.arange(len(firsts)), stops - firsts)
    return owner, np.arange(len(owner)) + (stops - (stops - firsts).cumsum())[owner]


def in_stacks(items: Iterable[T], size: Callable[[T], tuple[int, int, int]]) -> Iterator[list[T]]:
    """Runs of `items` that are small enough to be `stacked`.

    `size` gives an item's sample rate, frames and samples. A large one is a run by itself.
    """
    run: list[T] = []
    last_rate = frames = samples = 0
    for item in items:
        rate, more_frames, more_samples = size(item)
        frames, samples = frames + more_frames, samples + more_samples
        if run and (rate != last_rate or frames > MOST_FRAMES or samples > MOST_SAMPLES):
            yield run
            run, frames, samples = [], more_frames, more_samples
        run.append(item)
        last_rate = rate
    if run:
        yield run


def samples_needed(grid: Grid, sample_rate: int, context: int, first: int, stop: int) -> range:
    """The samples that frames `first` up to `stop` depend on."""
    start, last = grid.first_sample([max(first - context, 0), stop - 1 + context], sample_rate)
    return range(start, last + grid.width(sample_rate))


def chunk(
    source: Source,
    grid: Grid,
    context: int,
    first: int = 0,
    stop: int | None = None,
    *,
    fine: Grid | None = None,
) -> Iterator[Frames]:
    """Frames `first` up to `stop` of a recording, exactly as a pass over all of it gives them."""
    count = grid.count(source.length, source.sample_rate)
    stop = count if stop is None else min(stop, count)
    if first >= stop:
        return
    needed = samples_needed(grid, source.sample_rate, context, first, stop)
    chunker = Chunker(grid, source.sample_rate, context, first=first, stop=stop, fine=fine)
    left = min(needed.stop, source.length) - needed.start
    enough = min(MOST_FRAMES * grid.hop * source.sample_rate, MOST_SAMPLES)
    gathered: list[np.ndarray] = []
    for block in source.blocks(needed.start, needed.stop):
        gathered.append(block)
        left -= len(block)
        if not left or sum(map(len, gathered)) >= enough:
            # Closing with the last samples makes a short clip one block of frames, not two.
            frames = chunker.push(*gathered) if left else chunker.close(*gathered)
            gathered.clear()
            yield from frames
