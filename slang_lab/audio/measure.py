"""A measure turns audio into rows of numbers, a piece at a time, so cores can share a file."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .file import Source


@dataclass(frozen=True)
class MeasuredPiece:
    """Sound to measure from `start` up to `end` seconds of its recording, with its margins."""

    samples: np.ndarray
    sample_rate: int
    origin: int
    """The second at which `samples` begin. A recording's ends have no margin."""
    start: int
    end: float


@dataclass(frozen=True)
class Measure:
    name: str
    """Stored rows are found by this name, so it must change whenever the rows would."""
    rows: Callable[[MeasuredPiece], np.ndarray]
    """It may run in another process. Its results are joined on their first axis."""
    margin: int = 0
    seconds: int = 60
    """Whole seconds fall on a sample at any rate."""

    def pieces(self, source: Source) -> range:
        return range(math.ceil(source.length / (self.seconds * source.sample_rate)))

    def of_pieces(self, source: Source, numbers: Sequence[int]) -> Iterator[np.ndarray]:
        """The rows of these pieces, which are in rising order."""
        rate = source.sample_rate
        starts = [number * self.seconds for number in numbers]
        origins = [max(start - self.margin, 0) for start in starts]
        ranges = [
            range(origin * rate, min((start + self.seconds + self.margin) * rate, source.length))
            for origin, start in zip(origins, starts, strict=True)
        ]
        for origin, start, samples in zip(origins, starts, source.excerpts(ranges), strict=True):
            end = min(start + self.seconds, source.duration)
            yield self.rows(MeasuredPiece(samples, rate, origin, start, end))

    def of(self, source: Source) -> np.ndarray:
        """The rows of a whole sound, such as a query."""
        return np.concatenate(list(self.of_pieces(source, self.pieces(source))))
