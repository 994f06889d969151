"""From aggregated evidence to each class's probability, through one small hidden layer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.special import expit

from ...._base.errors import InputError
from ...._base.parallel import ordered_map
from ..stages import Aggregator

FRAMES_AT_ONCE, THREADED_FRAMES = 1024, 1 << 15
FULL = 255


@dataclass(frozen=True, eq=False)
class Ledger:
    """What each snip is evidence of. A frame's entry is the sum over its alphabets, 0 to 255."""

    table: np.ndarray
    """Whole numbers of shape (alphabets, snips, kinds of evidence)."""

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """Shape (frames, kinds), from snips of shape (frames, alphabets)."""
        alphabets, size, _ = self.table.shape
        if codes.shape[1] != alphabets or (len(codes) and codes.max() >= size):
            raise InputError("These snips are not written in the alphabets of this ledger.")
        return _entries(self.table, np.ascontiguousarray(codes, np.uint16))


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

    def probabilities(self, codes: np.ndarray, aggregator: Aggregator, *, last: bool) -> np.ndarray:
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


@numba.njit(cache=True, nogil=True)
def _entries(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    kinds = table.shape[2]
    out = np.zeros((len(codes), kinds), np.int16)
    for frame in range(len(codes)):
        for alphabet in range(codes.shape[1]):
            snip = codes[frame, alphabet]
            for kind in range(kinds):
                out[frame, kind] += table[alphabet, snip, kind]
    flat = out.ravel()
    for i in range(len(flat)):
        flat[i] = min(max(flat[i], 0), FULL)
    return out
