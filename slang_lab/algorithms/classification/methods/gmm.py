"""What mixtures of diagonal Gaussians share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

FRAMES_AT_ONCE = 4096


def log_joint(
    rows: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """log p(row, component), with a row per frame and then the axes of `weights`."""
    constant = np.log(weights) - (means**2 / variances + np.log(2 * np.pi * variances)).sum(-1) / 2
    terms = np.concatenate([means / variances, -0.5 / variances], axis=-1).reshape(weights.size, -1)
    joint = np.hstack([rows, rows**2]) @ terms.T.astype(rows.dtype)
    joint += constant.ravel().astype(rows.dtype)
    return joint.reshape(len(rows), *weights.shape)


def in_blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    """So that a long clip's frames never meet all the components at once."""
    return (rows[at : at + FRAMES_AT_ONCE] for at in range(0, len(rows), FRAMES_AT_ONCE))


def evenly(parts: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """Evenly spaced parts, with about `most` rows in all."""
    step = -(-sum(map(len, parts)) // most)
    return [part[:most] for part in parts[::step]]
