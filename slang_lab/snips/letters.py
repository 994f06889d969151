"""How snips are spelled: a letter for the family and a number within it, and `_` for silence."""

from __future__ import annotations

from functools import lru_cache
from string import ascii_lowercase

import numpy as np

SILENCE = 0


@lru_cache(maxsize=32)
def spellings(size: int) -> np.ndarray:
    """The spelling of each snip in an alphabet. Neighbours sound alike, so they share a letter."""
    sounds = size - 1
    if sounds <= len(ascii_lowercase):
        return np.array(["_", *ascii_lowercase[:sounds]])
    family = np.arange(sounds) * len(ascii_lowercase) // sounds
    member = np.arange(sounds) - np.searchsorted(family, family)
    return np.array(
        ["_", *(f"{ascii_lowercase[f]}{m}" for f, m in zip(family, member, strict=True))]
    )
