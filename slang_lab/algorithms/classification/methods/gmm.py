"""What mixtures of diagonal Gaussians share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

FRAMES_AT_ONCE = 4096


def in_blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    """So that a long clip's frames never meet all the components at once."""
    return (rows[at : at + FRAMES_AT_ONCE] for at in range(0, len(rows), FRAMES_AT_ONCE))


def evenly(parts: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """Evenly spaced parts, with about `most` rows in all."""
    step = -(-sum(map(len, parts)) // most)
    return [part[:most] for part in parts[::step]]
