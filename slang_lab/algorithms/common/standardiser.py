"""Join blocks of unlike features into vectors, in which each block has a stated say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Standardiser:
    """For one block. It goes halfway, since a feature that seldom varies is then mostly noise."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Standardiser:
        return cls(rows.mean(axis=0), np.sqrt(rows.std(axis=0) + 0.1 * rows.std() + 1e-6))

    def __call__(self, rows: np.ndarray, share: float) -> np.ndarray:
        """Unrelated rows then lie a squared distance of about `share` apart."""
        rows = (rows - self.mean) / self.scale
        return rows * np.sqrt(share / 2 / (np.square(rows).sum(axis=1, keepdims=True) + 1e-9))


def joined(
    standardisers: Sequence[Standardiser], blocks: Sequence[np.ndarray], shares: Sequence[float]
) -> np.ndarray:
    parts = zip(standardisers, blocks, shares, strict=True)
    return np.hstack([each(block, share) for each, block, share in parts if share])
