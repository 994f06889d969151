"""Dynamic time warping of snips against a template, by table look-ups."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numba
import numpy as np

from ...snips import Snips
from .counts import LOUDNESS, HaloCounter, arrays, evidence
from .stretches import divided

BEND = 0.1
"""What a step off the query's tempo costs, as a share of what an average part earns."""
WRONG_SHARE = 0.5
FAR = np.float32(-1e30)


class QuerySequence:
    """Examples of a sequence in equal parts, each about `pool` frames of the first example.

    `evidence`, of shape (alphabets, snips, parts), says how much each snip speaks for each part.
    It is scaled so that the examples themselves score about 1.
    """

    def __init__(
        self,
        right: Sequence[Snips],
        wrong: Sequence[Snips],
        counter: HaloCounter,
        most_parts: int,
        *,
        least_pool: int = 1,
    ) -> None:
        length = len(right[0])
        self.pool = max(-(-length // most_parts), min(least_pool, length))
        self.parts = round(length / self.pool)

        def shares(examples: Sequence[Snips]) -> np.ndarray:
            parts = (counter.shares(divided(each, self.parts)) for each in examples)
            return reduce(np.add, parts) / len(examples)

        against = counter.usual
        if wrong:
            against = (1 - WRONG_SHARE) * against + WRONG_SHARE * shares(wrong)
        loudness = [LOUDNESS[arrays(each)[1]].mean() for each in divided(right[0], self.parts)]
        table = evidence(shares(right), against) * np.sqrt(loudness)[:, None, None]
        self.evidence = np.ascontiguousarray(table.transpose(1, 2, 0), np.float32)
        self.evidence /= np.abs(self.evidence).max()
        self._bend = np.float32(0)  # Its size depends on the scale that is found next.
        own = max(float(self.sweep(each).max()) for each in right)
        self.evidence /= max(own, 1e-3)
        self._bend = np.float32(BEND / self.parts)

    def sweep(self, snips: Snips) -> np.ndarray:
        """The score of the best alignment that ends with each block of `pool` frames."""
        return _align(arrays(snips)[0], self.evidence, self.pool, self._bend, 4)[0]

    def align(self, snips: Snips) -> tuple[float, np.ndarray]:
        """The best alignment's score, and the frame at which it puts each part."""
        memory = 1 << (len(snips) // self.pool + 2).bit_length()
        codes = arrays(snips)[0]
        scores, totals, gains = _align(codes, self.evidence, self.pool, self._bend, memory)
        last = int(scores.argmax())
        if scores[last] == -np.inf:
            return -np.inf, np.zeros(1, np.int64)
        return float(scores[last]), _trace(totals, gains, last, self._bend) * self.pool


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nnan", "nsz"})
def _align(
    codes: np.ndarray, evidence: np.ndarray, pool: int, bend: np.float32, memory: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each part lies one or two blocks after the part before, or two parts share a block.

    `totals[block, part + 2]` is the best sum of `gains` that puts that part on that block. Only
    the last `memory` blocks are kept, a power of two.
    """
    length, alphabets = codes.shape
    parts, wrap = evidence.shape[2], memory - 1
    scores = np.empty(-(-length // pool), np.float32)
    totals = np.full((memory, parts + 2), FAR, np.float32)
    totals[:, 1] = 0
    gains = np.zeros((memory, parts + 2), np.float32)
    for block in range(len(scores)):
        now, last, earlier = block & wrap, (block - 1) & wrap, (block - 2) & wrap
        stop = min((block + 1) * pool, length)
        share = np.float32(1 / (stop - block * pool))
        for part in range(parts):
            gains[now, part + 2] = 0
        for frame in range(block * pool, stop):
            for alphabet in range(alphabets):
                snip = codes[frame, alphabet]
                for part in range(parts):
                    gains[now, part + 2] += share * evidence[alphabet, snip, part]
        for part in range(parts):
            bent = max(totals[earlier, part + 1], totals[last, part] + gains[now, part + 1]) - bend
            totals[now, part + 2] = gains[now, part + 2] + max(totals[last, part + 1], bent)
        total = totals[now, parts + 1]
        scores[block] = total if total > FAR / 2 else -np.inf
    return scores, totals, gains


@numba.njit(cache=True, nogil=True)
def _trace(totals: np.ndarray, gains: np.ndarray, block: int, bend: np.float32) -> np.ndarray:
    """The block of each part, back from the last."""
    path = np.empty(totals.shape[1] - 2, np.int64)
    part = len(path) - 1
    while part >= 0:
        path[part] = block
        steady, slow = totals[block - 1, part + 1], totals[block - 2, part + 1] - bend
        fast = totals[block - 1, part] + gains[block, part + 1] - bend
        if fast > max(steady, slow):
            part -= 1
            path[part] = block
        block -= 2 if slow > max(steady, fast) else 1
        part -= 1
    return path
