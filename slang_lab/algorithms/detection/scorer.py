"""From aggregated evidence to each class's chance, through one small hidden layer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._base.parallel import ordered_map
from .stages import FULL, Aggregator, Ledger

EXACT = 2**24  # Float32 holds every whole number up to here.
OUTPUT_STEPS = 2**12
FRAMES_AT_ONCE, THREADED_FRAMES = 1024, 1 << 15
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Scorer:
    """Weights are whole numbers, small enough that no matrix product rounds."""

    table: np.ndarray
    """The ledger."""
    edges: np.ndarray
    """The aggregator's windows."""
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    unit: np.ndarray
    """The log-odds of one step of the output."""

    @classmethod
    def rounded(
        cls, table: np.ndarray, edges: np.ndarray, layers: list[np.ndarray], largest: float
    ) -> Scorer:
        """From real weights. `largest` is the greatest ledger entry that is worth telling apart."""
        hidden, hidden_bias, output, output_bias = layers
        entry = FULL / largest
        # Half of the exact range is left for the bias.
        weight = EXACT / (2 * FULL * np.abs(hidden).sum(axis=0).max() + TINY)
        weight = min(weight, EXACT / (4 * entry * np.abs(hidden_bias).max() + TINY))
        most = np.iinfo(np.int16).max // len(table)
        return cls(
            np.rint(table * entry).clip(-most, most).astype(np.int16),
            edges,
            np.rint(hidden * weight).astype(np.float32),
            np.rint(hidden_bias * weight * entry).astype(np.float32),
            np.rint(output.astype(float) * OUTPUT_STEPS),
            output_bias.astype(float),
            np.array(1 / (entry * weight * OUTPUT_STEPS), float),
        )

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.table)

    def aggregator(self) -> Aggregator:
        return Aggregator(self.edges.tolist())

    def activity(self, aggregates: np.ndarray) -> np.ndarray:
        hidden = aggregates @ self.hidden
        hidden += self.hidden_bias
        return np.maximum(hidden, 0, out=hidden)

    def log_odds(self, aggregates: np.ndarray) -> np.ndarray:
        return self.activity(aggregates) @ self.output * self.unit + self.output_bias

    def chances(self, codes: np.ndarray, aggregator: Aggregator, *, last: bool) -> np.ndarray:
        """Shape (settled frames, classes), for the next snips of the aggregator's recording."""
        starts = range(0, max(len(codes), 1), FRAMES_AT_ONCE)
        parts = (
            aggregator.push(
                self.ledger(codes[at : at + FRAMES_AT_ONCE]), last=last and at == starts[-1]
            )
            for at in starts
        )
        mapped = ordered_map if len(codes) > THREADED_FRAMES else map
        return np.concatenate(list(mapped(lambda each: expit(self.log_odds(each)), parts)))
