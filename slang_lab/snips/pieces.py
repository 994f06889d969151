"""A recording as pieces that cores can snip apart, with the very snips of one pass."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple, Self, TypeVar

from tqdm import tqdm

from .._base.errors import AudioError
from .._base.parallel import in_turn
from ..audio import Sound, Source
from ..features import Grid
from ..features.chunker import in_stacks
from .encoder import Encoder, R, Rows

PIECE_FRAMES = 1 << 14
CLIP_FRAMES = 512  # Up to here, the calls that a recording takes cost more than their work.

T = TypeVar("T")
Block = TypeVar("Block", bound=Rows)


class Piece(NamedTuple):
    source: Source
    first: int
    stop: int


def pieces_of(source: Source, first: int, stop: int) -> list[Piece]:
    """Frames `first` up to `stop` as pieces: one, if seeks are not exact."""
    step = PIECE_FRAMES if source.splittable else stop
    return [Piece(source, at, min(at + step, stop)) for at in range(first, stop, step)]


class Watch:
    """Follows long pieces on other threads: it counts their frames, and stops them on leaving."""

    def __init__(self, bar: tqdm | None = None) -> None:
        self._bar, self._counting, self._has_left = bar, threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._has_left = True

    def passed(self, block: Block) -> Block:
        if self._has_left:
            raise CancelledError
        if self._bar is not None:
            with self._counting:
                self._bar.update(len(block))
        return block


def in_batches(
    grid: Grid, items: Iterable[T], piece: Callable[[T], Piece | None]
) -> Iterator[list[T]]:
    """The tasks for the cores: a long piece by itself, and runs of short recordings together."""

    def size(item: T) -> tuple[int, int, int]:
        if found := piece(item):
            source, first, stop = found
            if first == 0 and CLIP_FRAMES >= stop == grid.count(source.length, source.sample_rate):
                return source.sample_rate, stop, source.length
        return 0, sys.maxsize, 0

    return in_stacks(items, size)


def snip_batch(
    encoder: Encoder[R], batch: Sequence[Piece], watch: Watch | None
) -> list[R | AudioError]:
    """The rows of each piece in one of `in_batches`, or why it cannot be read."""
    passed = watch.passed if watch else lambda rows: rows

    def alone(piece: Piece) -> R | AudioError:
        try:
            return encoder.join(map(passed, encoder.blocks(*piece)))
        except AudioError as error:
            return error

    # A pretrained model, which is what waits, recalls stored windows by their file.
    if len(batch) == 1 or encoder.wait:
        return list(map(alone, batch))
    with in_turn():
        read = [_sound(piece.source) for piece in batch]
    rows = map(passed, encoder.snip_each([each for each in read if isinstance(each, Sound)]))
    return [next(rows) if isinstance(each, Sound) else each for each in read]


def _sound(source: Source) -> Sound | AudioError:
    try:
        return Sound(source.read(), source.sample_rate)
    except AudioError as error:
        return error
