"""The latest sound of a stream, in memory only."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

SECONDS = 120
MOST_SAMPLES = 1 << 25
MOST_GAPS = 1000


class History:
    """A ring of samples that reads like a file which grows. Lost or forgotten sound is zeros."""

    splittable = True

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate, self.length = sample_rate, 0
        self.lost = 0.0
        """In seconds."""
        self.gaps: deque[range] = deque(maxlen=MOST_GAPS)
        self._ring = np.zeros(min(SECONDS * sample_rate, MOST_SAMPLES), np.float32)

    @property
    def duration(self) -> float:
        return self.length / self.sample_rate

    @property
    def oldest(self) -> int:
        return max(self.length - len(self._ring), 0)

    def append(self, samples: np.ndarray) -> None:
        """Take no more than the ring holds."""
        at = self.length % len(self._ring)
        head, tail = np.split(samples, [len(self._ring) - at])
        self._ring[at : at + len(head)], self._ring[: len(tail)] = head, tail
        self.length += len(samples)

    def skip_to(self, first: int) -> None:
        self.gaps.append(gap := range(self.length, first))
        self.append(np.zeros(min(len(gap), len(self._ring)), np.float32))
        self.length, self.lost = first, self.lost + len(gap) / self.sample_rate

    def unbroken(self, sample: int) -> range:
        """The samples around `sample` that are remembered, up to the nearest gaps."""
        starts = (gap.stop for gap in self.gaps if gap.start <= sample)
        stops = (gap.start for gap in self.gaps if gap.start > sample)
        return range(max([self.oldest, *starts]), min([self.length, *stops]))

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        stop = self.length if stop is None else min(stop, self.length)
        samples = np.zeros(max(stop - start, 0), np.float32)
        first = max(start, self.oldest)
        head = self._ring[first % len(self._ring) :][: max(stop - first, 0)]
        known = samples[first - start :]
        known[: len(head)], known[len(head) :] = head, self._ring[: len(known) - len(head)]
        return samples

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        yield self.read(start, stop)

    def excerpts(self, ranges: Iterable[range]) -> Iterator[np.ndarray]:
        return (self.read(each.start, each.stop) for each in ranges)
