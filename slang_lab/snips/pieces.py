"""A recording as pieces that cores can snip apart, with the very snips of one pass."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError

from ..audio import Source
from .sequence import Snips
from .snipper import Snipper

PIECE_FRAMES = 1 << 14


def piece_bounds(source: Source, first: int, stop: int) -> list[tuple[int, int]]:
    """Frames `first` up to `stop` as (first, stop) pairs. A lossy file is one piece."""
    step = PIECE_FRAMES if source.splittable else stop
    return [(at, min(at + step, stop)) for at in range(first, stop, step)]


def piece_blocks(
    snipper: Snipper, source: Source, first: int, stop: int, cancelled: threading.Event
) -> Iterator[Snips]:
    """A piece's snips. Once `cancelled` is set it gives up, so that an interruption is prompt."""
    for block in snipper.blocks(source, first, stop):
        if cancelled.is_set():
            raise CancelledError
        yield block
