"""Stretches of a whole corpus that may be more of a sound, from one sweep of a simple ledger."""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np
from scipy import ndimage

from ...snips import Snips

RISE_STEPS, RISE_DECIBELS = 24, 1.5
LEVEL_BLOCK, LEVEL_BLOCKS = 16, 33
ANY_SOUND = 0.4
"""The share of a true event's frames that may be any sound at all."""
RISE_WEIGHT = 1.5


def rise(snips: Snips) -> np.ndarray:
    """Each frame's level above the lower quartile of the time around it, in `RISE_STEPS`."""
    levels = snips.levels.astype(np.float32)
    starts = np.arange(0, len(levels), LEVEL_BLOCK)
    means = np.add.reduceat(levels, starts) / np.diff(np.r_[starts, len(levels)])
    usual = ndimage.percentile_filter(means, 25, min(LEVEL_BLOCKS, len(means)), mode="reflect")
    levels -= np.repeat(usual.astype(np.float32), LEVEL_BLOCK)[: len(levels)]
    return (levels / RISE_DECIBELS).clip(0, RISE_STEPS - 1).astype(np.uint8)


class Sweep:
    """A corpus, with what stays the same between sweeps. A place is (part, first, stop)."""

    def __init__(self, corpus: Sequence[Snips]) -> None:
        self.corpus, self.rises = corpus, [rise(each) for each in corpus]
        codebooks = corpus[0].snipper.codebooks
        near = np.exp(-0.5 * (np.subtract.outer(*[np.arange(RISE_STEPS)] * 2) / 2.0) ** 2)
        halos = [each.confusion @ each.confusion for each in codebooks]
        self._halos = [*halos, near / near.sum(axis=1, keepdims=True)]
        everything = np.array([(at, 0, len(each)) for at, each in enumerate(corpus)])
        self._usual = self._shares(everything, stride=sum(map(len, corpus)) // 500_000 + 1)

    def ledger(self, examples: np.ndarray) -> np.ndarray:
        """How much each snip, and last each rise, speaks for `examples`, in nats."""
        table = np.zeros((len(self._halos), max(map(len, self._halos))), np.float32)
        for row, shares, usual in zip(table, self._shares(examples), self._usual, strict=True):
            ratio = shares / (usual + 0.05 / len(usual))
            row[: len(usual)] = np.log(ANY_SOUND + (1 - ANY_SOUND) * ratio)
        table[-1] *= RISE_WEIGHT
        return table

    def places(self, table: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
        """The `count` stretches with the most evidence, about as long as `lengths` frames."""
        typical = float(np.median(lengths))
        shortest = max(int(min(0.3 * typical, 0.7 * lengths.min())), 1)
        longest = int(2 * lengths.max())
        # A stretch ends once it has lost what a short pause would cost.
        patience = max(0.12 * typical, 1) * float(np.abs(table.min(axis=1).sum()))
        found = []
        for part, (snips, rises) in enumerate(zip(self.corpus, self.rises, strict=True)):
            codes = snips.codes.view()
            codes.flags.writeable = False  # As when mapped from disk, so numba compiles once.
            rows = _stretches(codes, rises, table, shortest, longest, patience)
            found.append(np.column_stack([np.full(len(rows), part), rows]))
        rows = np.vstack(found)
        length = rows[:, 2] - rows[:, 1]
        strength = rows[:, 3] / length * np.sqrt(np.minimum(length / typical, 1))
        return rows[np.argsort(-strength, stable=True)[:count], :3].astype(int)

    def _shares(self, places: np.ndarray, stride: int = 1) -> list[np.ndarray]:
        cuts = [(part, slice(first, stop, stride)) for part, first, stop in places.tolist()]
        codes = np.concatenate([self.corpus[part].codes[rows] for part, rows in cuts])
        rises = np.concatenate([self.rises[part][rows] for part, rows in cuts])
        return [
            np.bincount(column, minlength=len(halo)) @ halo / len(column)
            for column, halo in zip([*codes.T, rises], self._halos, strict=True)
        ]


@numba.njit(cache=True, nogil=True)
def _stretches(
    codes: np.ndarray,
    rises: np.ndarray,
    table: np.ndarray,
    shortest: int,
    longest: int,
    patience: float,
) -> np.ndarray:
    """Rows of (first, stop, evidence): each runs from a low of the running total to its peak."""
    found, count = np.empty((len(codes) // shortest + 1, 3)), 0
    first = stop = frame = 0
    total = peak = 0.0
    while frame < len(codes):
        evidence = table[-1, rises[frame]]
        for alphabet in range(codes.shape[1]):
            evidence += table[alphabet, codes[frame, alphabet]]
        total, frame = total + evidence, frame + 1
        if total > peak:
            peak, stop = total, frame
        if total <= max(peak - patience, 0) or frame - first >= longest or frame == len(codes):
            if stop - first >= shortest:
                found[count, 0], found[count, 1], found[count, 2] = first, stop, peak
                count += 1
            first, stop, total, peak = frame, frame, 0.0, 0.0
    return found[:count]
