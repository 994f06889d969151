"""How differently often a pattern occurs in two sets of stretches."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import rel_entr

from ...spans.intervals import indices
from .found import FoundPattern, on_axis

PIECE_SECONDS = 10.0
"""Counts are compared between pieces of this length, to see how bursty a pattern is."""
LEAST_RATIO = 2.0
"""In much sound, a smaller difference of rates is significant and still of no interest."""


@dataclass(frozen=True, eq=False)
class Side:
    """Stretches in order of time, of which none overlap."""

    name: str
    sequence: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def in_pieces(self) -> Side:
        """Long stretches cut up, so that there are enough to show how much a rate varies."""
        parts = np.maximum(np.ceil((self.end - self.start) / PIECE_SECONDS), 1).astype(int)
        rows = np.repeat(np.arange(len(parts)), parts)
        nth = indices(0 * parts, parts)
        start, step = self.start[rows], ((self.end - self.start) / parts)[rows]
        return Side(self.name, self.sequence[rows], start + nth * step, start + (nth + 1) * step)

    def locate(self, sequence: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """The stretch that holds each moment, or -1."""
        starts = on_axis(self.sequence, self.start)
        rows = np.searchsorted(starts, on_axis(sequence, seconds), "right") - 1
        return np.where((self.sequence[rows] == sequence) & (seconds <= self.end[rows]), rows, -1)


def rest_of(side: Side, durations: np.ndarray) -> Side:
    """All other time in recordings of these `durations`."""
    every = np.arange(len(durations))
    starts = np.sort(np.r_[on_axis(every, 0 * durations), on_axis(side.sequence, side.end)])
    ends = np.sort(np.r_[on_axis(every, durations), on_axis(side.sequence, side.start)])
    lasts = starts.imag < ends.imag
    return Side("rest", starts.real[lasts].astype(int), starts.imag[lasts], ends.imag[lasts])


def rate_ratio(counts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """In nats, the log-likelihood ratio of a Poisson rate for each row against one for both."""
    return rel_entr(counts, counts.sum(axis=0) * seconds / seconds.sum()).sum(axis=0)


def evidence(counts: list[np.ndarray], seconds: list[np.ndarray]) -> float:
    """The `rate_ratio` of two sides, from their counts per piece.

    Sounds come in bursts, so it is divided by how much more the counts vary than Poisson's would.
    """
    totals, times = (np.array([each.sum() for each in sides]) for sides in (counts, seconds))
    spread = 1.0
    for own, lengths, rate in zip(counts, seconds, totals / times, strict=True):
        if rate:
            expected = rate * lengths
            # With a single piece nothing is known of the variation, and all of it is one burst.
            residue = ((own - expected) ** 2 / expected).sum()
            spread = max(spread, residue / (len(own) - 1) if len(own) > 1 else own[0])
    return float(rate_ratio(totals, times) / spread)


def contrasted(pattern: FoundPattern, sides: list[Side], min_count: int) -> FoundPattern | None:
    """Its occurrences on the side where it is at least twice as frequent, if there is one."""
    places = [each.locate(pattern.sequence, (pattern.start + pattern.end) / 2) for each in sides]
    seconds = [each.end - each.start for each in sides]
    counts = [
        np.bincount(rows[rows >= 0], minlength=len(lengths))
        for rows, lengths in zip(places, seconds, strict=True)
    ]
    rates = [60 * own.sum() / lengths.sum() for own, lengths in zip(counts, seconds, strict=True)]
    more = int(rates[1] > rates[0])
    if counts[more].sum() < min_count or rates[more] < LEAST_RATIO * rates[1 - more]:
        return None
    inside = places[more] >= 0
    facts = {"side": sides[more].name, "rate": rates[more], "other_rate": rates[1 - more]}
    return replace(
        pattern,
        score=evidence(counts, seconds),
        sequence=pattern.sequence[inside],
        start=pattern.start[inside],
        end=pattern.end[inside],
        columns=pattern.columns | facts,
    )
