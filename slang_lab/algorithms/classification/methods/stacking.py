"""A trained tensor deep stacking network, which needs only NumPy to run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...common.calibration import USUAL_SLOPE, probabilities

INSTALL_JAX = "JAX: pip install 'slang-lab[deep]'"


def hidden_layer(inputs: Any, lower: Any, first: int, xp: Any = np) -> Any:
    """The outer product of two sigmoid layers, of which the `first` units make one.

    Each layer also has a unit that is always on, so with no second layer this is a plain one.
    """
    units, on = (1 + xp.tanh(inputs @ lower / 2)) / 2, xp.ones((len(inputs), 1), inputs.dtype)
    left, right = xp.hstack([units[:, :first], on]), xp.hstack([units[:, first:], on])
    return (left[:, :, None] * right[:, None, :]).reshape(len(inputs), -1)


@dataclass(frozen=True, eq=False)
class Stack:
    """Each block sees the input and the outputs of all the blocks below it."""

    HIDDEN: ClassVar = (16, 16)

    mean: np.ndarray
    spread: np.ndarray
    lower: np.ndarray
    """Shape (blocks, inputs, units)."""
    upper: np.ndarray
    """Shape (blocks, first layer + 1, second layer + 1, outputs)."""

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        """Scaled rows, a bias, and room for each block's output."""
        room = np.zeros((len(rows), self.lower.shape[1] - rows.shape[1] - 1))
        return np.hstack([(rows - self.mean) / self.spread, np.ones((len(rows), 1)), room])

    def run_block(self, block: int, inputs: np.ndarray) -> np.ndarray:
        """The block's output, which is also written into its place among the `inputs`."""
        left, _, outputs = self.upper.shape[1:]
        hidden = hidden_layer(inputs, self.lower[block], left - 1)
        first = len(self.mean) + 1 + block * outputs
        inputs[:, first : first + outputs] = hidden @ self.upper[block].reshape(-1, outputs)
        return inputs[:, first : first + outputs]

    def scores(self, rows: np.ndarray, multi_label: bool) -> np.ndarray:
        inputs = self.inputs(rows)
        *_, outputs = (self.run_block(block, inputs) for block in range(len(self.lower)))
        return probabilities(USUAL_SLOPE * (outputs - 0.5), multi_label)
