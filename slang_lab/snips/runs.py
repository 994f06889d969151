"""Frames or windows spread evenly through a corpus."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from typing import TypeVar

import numpy as np

from .snipper import Snips

Framed = TypeVar("Framed", bound=Sized)


def spread_frames(corpus: Sequence[Framed], count: int) -> list[tuple[Framed, int]]:
    """`count` evenly spaced frames, each as its part of `corpus` and its place in that part."""
    return _spread(corpus, [len(each) for each in corpus], count)


def spread_windows(corpus: Sequence[Snips], most: int) -> list[tuple[Snips, int]]:
    """Likewise, up to `most` of the embedding's windows."""
    lengths = [len(each.windows) for each in corpus]
    return _spread(corpus, lengths, min(sum(lengths), most))


def _spread(corpus: Sequence[Framed], lengths: list[int], count: int) -> list[tuple[Framed, int]]:
    ends = np.cumsum(lengths)
    middles = ((np.arange(count) + 0.5) * ends[-1] / count).astype(int)
    parts = np.searchsorted(ends, middles, "right")
    places = middles - np.r_[0, ends][parts]
    return [(corpus[part], int(at)) for part, at in zip(parts, places, strict=True)]
