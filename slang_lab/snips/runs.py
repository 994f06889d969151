"""Runs of equal values, and frames spread through a corpus."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from typing import TypeVar

import numpy as np

Framed = TypeVar("Framed", bound=Sized)


def run_starts(snips: np.ndarray) -> np.ndarray:
    """Where each run of equal snips begins."""
    return np.flatnonzero(np.r_[len(snips) > 0, snips[1:] != snips[:-1]])


def true_runs(flags: np.ndarray) -> np.ndarray:
    """Rows of (first, stop) for each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def spread_frames(corpus: Sequence[Framed], count: int) -> list[tuple[Framed, int]]:
    """`count` evenly spaced frames, each as its part of `corpus` and its place in that part."""
    ends = np.cumsum([len(each) for each in corpus])
    middles = ((np.arange(count) + 0.5) * ends[-1] / count).astype(int)
    parts = np.searchsorted(ends, middles, "right")
    places = middles - np.r_[0, ends][parts]
    return [(corpus[part], int(at)) for part, at in zip(parts, places, strict=True)]
