"""A stretch of sound, written down."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .. import spans

if TYPE_CHECKING:
    from .snipper import Snipper

PRINTED_RUNS = 400


def run_starts(snips: np.ndarray) -> np.ndarray:
    """Where each run of equal snips begins."""
    return np.flatnonzero(np.r_[len(snips) > 0, snips[1:] != snips[:-1]])


def true_runs(flags: np.ndarray) -> np.ndarray:
    """Rows of (first, stop) for each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def spread_frames(corpus: Sequence[Snips], count: int) -> list[tuple[Snips, int]]:
    """`count` evenly spaced frames, each as its part of `corpus` and its place in that part."""
    ends = np.cumsum([len(each) for each in corpus])
    middles = ((np.arange(count) + 0.5) * ends[-1] / count).astype(int)
    parts = np.searchsorted(ends, middles, "right")
    places = middles - np.r_[0, ends][parts]
    return [(corpus[part], int(at)) for part, at in zip(parts, places, strict=True)]


@dataclass(frozen=True, eq=False, repr=False)
class Snips:
    """Consecutive frames of one recording. It prints as text, and `np.asarray` gives `codes`."""

    snipper: Snipper
    codes: np.ndarray
    """Shape (frames, alphabets)."""
    levels: np.ndarray
    """Each frame's level in dB of full scale, as float16."""
    recording: str = ""
    first: int = 0
    """The recording's frame at which these begin."""

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.codes, dtype=dtype, copy=copy)

    def __getitem__(self, alphabet: str | int | None) -> np.ndarray:
        """The snips in one alphabet. None means the first."""
        return self.codes[:, self.snipper.column(alphabet)]

    @property
    def times(self) -> np.ndarray:
        """When each frame begins, in seconds of the recording."""
        return self.snipper.grid.seconds(self.first + np.arange(len(self)))

    def crop(self, start: float = 0, end: float | None = None) -> Snips:
        """The frames whose middle lies between `start` and `end` seconds of the recording."""
        grid = self.snipper.grid
        first = int(np.clip(grid.frame_at(start) - self.first, 0, len(self)))
        stop = len(self) if end is None else max(int(grid.frame_at(end)) - self.first, first)
        codes, levels = self.codes[first:stop], self.levels[first:stop]
        return replace(self, codes=codes, levels=levels, first=self.first + first)

    def runs(self, alphabet: str | None = None) -> pd.DataFrame:
        """Spans: one for each run of the same snip, labelled with its spelling."""
        starts = run_starts(self[alphabet])
        edges = self.snipper.grid.seconds(self.first + np.r_[starts, len(self)])
        letters = self.snipper.codebook(alphabet).letters[self[alphabet][starts]]
        return spans.table(self.recording, edges[:-1], edges[1:], letters)

    def text(self, alphabet: str | None = None) -> str:
        """The transcript in one alphabet, with each run written once."""
        return " ".join(self._spelled(alphabet, run_starts(self[alphabet])))

    def __repr__(self) -> str:
        starts = run_starts(self[None])
        more = len(starts) - PRINTED_RUNS
        text = " ".join(self._spelled(None, starts[:PRINTED_RUNS]))
        return f"{text} … and {more:,} more" if more > 0 else text

    def _spelled(self, alphabet: str | None, frames: np.ndarray) -> np.ndarray:
        return self.snipper.codebook(alphabet).letters[self[alphabet][frames]]
