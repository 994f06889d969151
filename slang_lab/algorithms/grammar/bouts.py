"""Spans as sequences: those that follow each other closely are one bout."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from ...spans.algebra import pauses, sources
from .stochastic_grammar import EDGE

PAUSES, DURATIONS = 5, 3
"""By default a bout ends after this many usual pauses, or usual spans if that is longer."""


class Bouts:
    """`spans` in order, with their `bout`. A pause of more than `gap` seconds starts a new one."""

    def __init__(self, spans: pd.DataFrame, gap: float) -> None:
        files = pd.factorize(sources(spans))[0]
        order = np.lexsort((spans["end"], spans["start"], files))
        spans, files = spans.iloc[order].reset_index(drop=True), files[order]
        self.pauses = pauses(spans, files)
        """The seconds before each span, or NaN before a recording's first."""
        opens = ~(self.pauses <= gap)
        self.spans = spans.assign(bout=opens.cumsum() - 1)
        self.edges = np.r_[np.flatnonzero(opens), len(spans)]

    def text(self, numbers: Mapping[str, int], unknown: int) -> np.ndarray:
        """All bouts as symbols, with an edge before, between and after them."""
        return np.insert(self._symbols(numbers, unknown), self.edges, EDGE)

    def each(self, numbers: Mapping[str, int], unknown: int) -> Iterator[tuple[int, tuple]]:
        """Each bout's first row and its symbols."""
        symbols, edges = self._symbols(numbers, unknown).tolist(), self.edges.tolist()
        for first, stop in pairwise(edges):
            yield first, tuple(symbols[first:stop])

    def _symbols(self, numbers: Mapping[str, int], unknown: int) -> np.ndarray:
        return self.spans["label"].map(numbers).astype(float).fillna(unknown).to_numpy(np.int64)


def usual_gap(spans: pd.DataFrame) -> float:
    """A pause that is long for these spans: five typical pauses, or three typical spans."""
    between = Bouts(spans, np.inf).pauses
    pause = np.nanmedian(between) if np.isfinite(between).any() else 0
    return float(max(PAUSES * pause, DURATIONS * (spans["end"] - spans["start"]).median()))
