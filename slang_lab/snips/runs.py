"""Frames spread evenly through a corpus."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from typing import TypeVar

import numpy as np

Framed = TypeVar("Framed", bound=Sized)


def spread_frames(corpus: Sequence[Framed], count: int) -> list[tuple[Framed, int]]:
    """`count` evenly spaced frames, each as its part of `corpus` and its place in that part."""
    ends = np.cumsum([len(each) for each in corpus])
    middles = ((np.arange(count) + 0.5) * ends[-1] / count).astype(int)
    parts = np.searchsorted(ends, middles, "right")
    places = middles - np.r_[0, ends][parts]
    return [(corpus[part], int(at)) for part, at in zip(parts, places, strict=True)]
