"""A few snips of one stave that stand for a whole sound, so that it can be read and typed."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from ...snips import SILENCE
from ...snips.staves import HEIGHT, spelled
from ...spans.intervals import run_starts
from ..patterns.matching import occurrences, with_closing_symbol
from ..patterns.runs import Runs
from .sheet import Sheet
from .template import Box

LENGTHS = (1, 2, 3, 4, 6, 8, 12)
MASSES = (0.8, 0.95)
TRIED_STAVES, TRIED_STARTS = 2, 12


class Spelling(NamedTuple):
    alphabet: str
    snips: tuple[int, ...]
    mass: float


class Speller:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet, letters = sheet, spelled(sheet.tiles)
        self._letters, books = letters, sheet.staves.codebooks
        self._runs = cache(lambda stave: Runs.of([letters[:, stave]], len(books[stave])))
        self._halos = cache(lambda stave, mass: with_closing_symbol(books[stave].halos(mass)))

    def __call__(self, box: Box, frames: np.ndarray) -> Spelling:
        """The run of the box's snips whose matches agree best with the sound's `frames`."""
        first, stop, *band = box
        owner, first = np.full(len(self._letters) + 1, -1), max(first, 0)
        for number, (since, until) in enumerate(frames.tolist()):
            owner[since:until] = number
        own = np.arange(band[0] // HEIGHT, -(-band[1] // HEIGHT))
        strengths = self._sheet.tiles[first:stop, 1, own].sum(axis=0, dtype=int)
        tried = []
        for stave in own[np.argsort(-strengths, stable=True)[:TRIED_STAVES]].tolist():
            heard, runs = self._letters[first:stop, stave], self._runs(stave)
            text = heard[run_starts(heard)].tolist()
            starts = range(0, len(text), -(-len(text) // TRIED_STARTS))
            for word in sorted({tuple(text[at : at + size]) for at in starts for size in LENGTHS}):
                for mass in MASSES:
                    _, begins, ends = runs.locate(
                        occurrences(runs.symbols, word, self._halos(stave, mass))
                    )
                    right = np.count_nonzero(np.unique(owner[(begins + ends) // 2]) >= 0)
                    f1 = 2 * right / (len(begins) + len(frames))
                    is_heard = SILENCE not in (word[0], word[-1])
                    tried.append(
                        (is_heard, f1, Spelling(self._sheet.staves.names[stave], word, mass))
                    )
        return max(tried)[2]
