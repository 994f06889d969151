"""Windows of snips as the documents of a topic model. Each snip of each alphabet is a word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numba
import numpy as np
from scipy.sparse import csr_array, vstack

from ..snips import Snips

BLOCK_FRAMES = 1 << 17


class TopicWindows:
    """Each recording is cut into equal windows of about `width` frames, and at least one."""

    def __init__(self, corpus: Sequence[Snips], width: int) -> None:
        self._corpus = corpus
        self._offsets = np.cumsum([0, *map(len, corpus[0].snipper.codebooks)])
        self.width = width

    def edges(self, snips: Snips, parts: int = 1) -> np.ndarray:
        """The frames that bound a recording's windows, or `parts` parts of each."""
        count = min(max(round(len(snips) / self.width), 1) * parts, len(snips))
        return np.arange(count + 1) * len(snips) // count

    def sample(self, most: int) -> csr_array:
        """The counts of up to `most` windows, drawn evenly from all the recordings."""
        edges = [self.edges(each) for each in self._corpus]
        firsts = np.cumsum([0, *(len(each) - 1 for each in edges)])
        drawn = np.sort(np.random.default_rng(0).permutation(firsts[-1])[:most])
        groups = np.split(drawn, np.searchsorted(drawn, firsts[1:-1]))
        tables = [
            self._counts(snips, own[rows - first], own[rows - first + 1])
            for snips, own, first, rows in zip(self._corpus, edges, firsts, groups, strict=False)
            if len(rows)
        ]
        return csr_array(vstack(tables))

    def blocks(self, snips: Snips, edges: np.ndarray) -> Iterator[csr_array]:
        """The counts between all the `edges`, a bounded block at a time."""
        rows = max(BLOCK_FRAMES // self.width, 1)
        for at in range(0, len(edges) - 1, rows):
            own = edges[at : at + rows + 1]
            yield self._counts(snips, own[:-1], own[1:])

    def _counts(self, snips: Snips, first: np.ndarray, stop: np.ndarray) -> csr_array:
        parts = _count(np.asarray(snips.codes), self._offsets, first, stop)
        return csr_array(parts, shape=(len(first), self._offsets[-1]))


@numba.njit(cache=True, nogil=True)
def _count(
    codes: np.ndarray, offsets: np.ndarray, first: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = min((stop - first).sum() * codes.shape[1], len(first) * offsets[-1])
    counts, words = np.empty(room), np.empty(room, np.int32)
    bounds, tally, used = np.zeros(len(first) + 1, np.int32), np.zeros(offsets[-1]), 0
    for window in range(len(first)):
        for frame in range(first[window], stop[window]):
            for alphabet in range(codes.shape[1]):
                tally[offsets[alphabet] + codes[frame, alphabet]] += 1
        for word in range(len(tally)):
            if tally[word]:
                counts[used], words[used], tally[word] = tally[word], word, 0
                used += 1
        bounds[window + 1] = used
    return counts[:used].copy(), words[:used].copy(), bounds
