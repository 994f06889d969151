"""A recording as pieces that cores can snip apart, with the very snips of one pass."""

from __future__ import annotations

import threading
from concurrent.futures import CancelledError
from typing import Self

from tqdm import tqdm

from ..audio import Source
from .encoder import Encoder, R, Rows

PIECE_FRAMES = 1 << 14


def piece_bounds(source: Source, first: int, stop: int) -> list[tuple[int, int]]:
    """Frames `first` up to `stop` as (first, stop) pairs: one, if seeks are not exact."""
    step = PIECE_FRAMES if source.splittable else stop
    return [(at, min(at + step, stop)) for at in range(first, stop, step)]


class Watch:
    """Follows long pieces on other threads: it counts their frames, and stops them on leaving."""

    def __init__(self, bar: tqdm | None = None) -> None:
        self._bar, self._counting, self._has_left = bar, threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._has_left = True

    def passed(self, block: Rows) -> Rows:
        if self._has_left:
            raise CancelledError
        if self._bar is not None:
            with self._counting:
                self._bar.update(len(block))
        return block


def snip_piece(
    encoder: Encoder[R], source: Source, first: int, stop: int, watch: Watch | None
) -> R:
    blocks = encoder.blocks(source, first, stop)
    return encoder.join(map(watch.passed, blocks) if watch else blocks)
