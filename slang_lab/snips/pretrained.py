"""A pretrained model as part of a snipper: its embedder, and an alphabet of its vectors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..embedding import Embedder, Embedding
from ..features import Grid
from .codebook import Codebook
from .letters import SILENCE

EMBEDDING = "embedding"
"""The alphabet's name."""
WINDOWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Pretrained:
    embedder: Embedder
    codebook: Codebook

    @classmethod
    def restored(
        cls, embedder: Embedder, grid: Grid, arrays: Mapping[str, np.ndarray], prefix: str
    ) -> Pretrained:
        return cls(embedder, Codebook.from_arrays(EMBEDDING, grid, "euclidean", arrays, prefix))

    def snips(self, windows: Embedding, frames: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Each of the `frames` gets the snip of the window that is centred nearest to it."""
        grid, quantize = self.codebook.grid, self.codebook.quantizer
        nearest = np.where(levels < grid.silence, -1, windows.nearest(grid.seconds(frames + 0.5)))
        needed = np.flatnonzero(np.bincount(nearest[nearest >= 0]))
        snips = np.full(len(windows) + 1, SILENCE, self.codebook.dtype)  # The last is for gaps.
        for at in range(0, len(needed), WINDOWS_AT_ONCE):
            rows = needed[at : at + WINDOWS_AT_ONCE]
            snips[rows] = quantize(Embedding(windows.rows[rows]).vectors) + 1
        return snips[nearest]
