"""Stretches of any length as unit vectors, whose dot product is their similarity."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...snips import Snips
from .counts import HaloCounter
from .stretches import divided, spread_through

SAMPLE = 256
NAMED_SNIPS = 4


class Space:
    """The square roots of a stretch's shares of snips, seen from those of the usual stretch.

    Each alphabet is scaled by how much it varies in `corpus`, over stretches of `width` frames.
    """

    def __init__(self, corpus: Sequence[Snips], width: int) -> None:
        self.counter = HaloCounter(corpus[0].snipper)
        # In a corpus of only a few such stretches, their mean would be too like each of them.
        width = min(width, max(sum(map(len, corpus)) // 20, 1))
        roots = np.sqrt(self.counter.shares(spread_through(corpus, width, SAMPLE), tapered=True))
        self._centre = roots.mean(axis=0)
        self._scale = 1 / np.sqrt(roots.var(axis=0).sum(axis=1, keepdims=True) + np.float32(1e-3))

    def vectors(self, stretches: Sequence[Snips], *, tapered: bool = False) -> np.ndarray:
        roots = self.counter.shares(stretches, tapered=tapered)
        np.subtract(np.sqrt(roots, out=roots), self._centre, out=roots)
        roots *= self._scale
        rows = roots.reshape(len(roots), self._centre.size)
        rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(1e-9)
        return rows

    def in_order(self, stretches: Sequence[Snips], parts: int) -> np.ndarray:
        """Vectors that tell order apart, made of those of each stretch's equal `parts`."""
        pieces = [piece for each in stretches for piece in divided(each, parts)]
        return self.vectors(pieces).reshape(len(stretches), parts * self._centre.size) / parts**0.5

    def shared(self, one: np.ndarray, other: np.ndarray) -> str:
        """The snips that add most to a similarity, among those that both are rich in."""
        parts = np.maximum(one, 0) * np.maximum(other, 0)
        best = np.argsort(-parts, kind="stable")[:NAMED_SNIPS]
        columns, snips = np.unravel_index(best[parts[best] > 0], self._centre.shape)
        books = [self.counter.snipper.codebooks[each] for each in columns]
        return ", ".join(f"{b.name} {b.letters[s]}" for b, s in zip(books, snips, strict=True))
