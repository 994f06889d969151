"""Gapped patterns: parts that follow one another after a certain time, whatever lies between."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .found import FoundPattern, best_first, disjoint, distinct, on_axis
from .growth import LEAST_LIFT

CELLS = 10
"""A gap begins and ends at tenths of the longest."""
MOST_PARTS = 5
"""Each further part takes another pass over all pairs."""
SAMPLED = 300
"""Occurrences of a first part on which its gap is chosen."""
NEIGHBOURHOOD = 10  # In longest gaps, either side: where a part's rate by chance is measured.


class GappedMiner:
    """Chains `parts` with gaps of up to `longest` seconds, in recordings of these `durations`."""

    def __init__(
        self, parts: Sequence[FoundPattern], durations: np.ndarray, longest: float
    ) -> None:
        self.parts, self.durations = parts, durations
        self.edges = np.array([float(f"{x:.3g}") for x in np.linspace(0, longest, CELLS + 1)])
        self.edges[-1] = longest
        self.lows, self.highs = np.triu_indices(CELLS + 1, 1)
        self._starts = [on_axis(each.sequence, each.start) for each in parts]

    def mine(self, min_count: int) -> list[FoundPattern]:
        """Best first. The best chains grow for as long as that adds to their surprise."""
        least_score = np.log(max(len(self.parts) ** 2 * len(self.lows), 1))
        found: list[FoundPattern] = []
        heads = self.parts
        for _ in range(MOST_PARTS - 1):
            longer = [
                each
                for head in heads
                for each in self._extended(head, min_count, least_score)
                if each.score > max(least_score, head.score if found else 0)
            ]
            found += longer
            heads = distinct(best_first(longer), len(self.parts))
        return best_first(found)

    def followed(
        self, head: FoundPattern, rows: np.ndarray, tail: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each gap: after how many of `rows` the part `tail` begins, and how many by chance."""
        sequence, end, starts = head.sequence[rows], head.end[rows], self._starts[tail]
        moments = on_axis(sequence[:, None], end[:, None] + self.edges)
        before, up_to = (np.searchsorted(starts, moments, side) for side in ("left", "right"))
        counts = (up_to[:, self.highs] > before[:, self.lows]).sum(axis=0)
        reach = NEIGHBOURHOOD * self.edges[-1]
        around = np.clip([end - reach, end + reach], 0, np.maximum(self.durations[sequence], 1e-3))
        near = np.diff(np.searchsorted(starts, on_axis(sequence, around)), axis=0)[0]
        rates = near / np.maximum(around[1] - around[0], 1e-9)
        by_width = -np.expm1(-rates[:, None] * self.edges).sum(axis=0)
        return counts, by_width[self.highs - self.lows]

    def _extended(
        self, head: FoundPattern, min_count: int, least_score: float
    ) -> list[FoundPattern]:
        rows = np.unique(np.linspace(0, len(head) - 1, min(len(head), SAMPLED)).astype(int))
        longer = []
        for at, tail in enumerate(self.parts):
            counts, expected = self.followed(head, rows, at)
            lifts = np.maximum(counts, 1e-9) / np.maximum(expected, 1e-9)
            evidence = counts * np.log(lifts / LEAST_LIFT)
            gap = evidence.argmax()
            if evidence[gap] <= least_score:
                continue
            chain = joined(head, tail, self.edges[self.lows[gap]], self.edges[self.highs[gap]])
            if len(chain) >= min_count:
                each = _log_lift(head) + np.log(lifts[gap] / LEAST_LIFT) + _log_lift(tail)
                longer.append(replace(chain, score=float(len(chain) * each)))
        return longer


def _log_lift(part: FoundPattern) -> float:
    """The log of how many times commoner than chance it is: 0 for a lone label."""
    return part.score / len(part) + np.log(LEAST_LIFT) if part.score else 0.0


def joined(head: FoundPattern, tail: FoundPattern, least: float, most: float) -> FoundPattern:
    """`tail` beginning `least` to `most` seconds after `head` ends.

    Each occurrence is the earliest to end, with the latest `head` that fits, and none overlap.
    """
    heads, tails = (np.lexsort((each.end, each.sequence)) for each in (head, tail))
    ripe = on_axis(head.sequence[heads], head.end[heads] + least)
    latest = np.searchsorted(ripe, on_axis(tail.sequence[tails], tail.start[tails]), "right") - 1
    heads, tails = heads[latest[latest >= 0]], tails[latest >= 0]
    fits = (head.sequence[heads] == tail.sequence[tails]) & (
        tail.start[tails] <= head.end[heads] + most
    )
    heads, tails = heads[fits], tails[fits]
    columns = tail.sequence[tails], head.start[heads], tail.end[tails]
    kept = disjoint(*columns)
    gap = "-".join(
        np.format_float_positional(x, trim="-") for x in ((least, most) if least else (most,))
    )
    sequence, start, end = (column[kept] for column in columns)
    text = f"{head.text} *{gap} {tail.text}"
    return FoundPattern(text, 0.0, head.words | tail.words, sequence, start, end, head.columns)
