"""Which known shapes rise above a clip's background, wherever in it and whatever else sounds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.parallel import ordered_map
from ...snips import Snips
from ..common.patches import KINDS, REACH, SHAPE_KINDS, PatchDictionary
from ..common.pictures import tiles_of

PATCHES_PER_CLIP, MOST_PATCHES = 3, 800
STRETCH, MOST_STRETCHES = 512, 8  # Frames. Of a long clip, the strongest stretches are heard.
SHARPNESS = 3  # The power of a correlation: only close matches say much.


@dataclass(frozen=True, eq=False)
class Shapes:
    dictionary: PatchDictionary
    ceilings: np.ndarray
    """Each patch's best match outside the clip that it was cut from."""
    mean: np.ndarray
    scale: np.ndarray

    def __call__(self, clips: Sequence[Snips]) -> np.ndarray:
        """A row of norm 1 for each clip."""
        return self._scaled(_matches(self.dictionary, clips))

    def _scaled(self, matches: np.ndarray) -> np.ndarray:
        rows = (np.minimum(matches, self.ceilings) - self.mean) / self.scale
        return rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True) + np.float32(1e-9))

    @classmethod
    def fit(cls, clips: Sequence[Snips]) -> tuple[Shapes, np.ndarray]:
        """Also gives the clips' rows."""
        rng, count = np.random.default_rng(0), min(PATCHES_PER_CLIP * len(clips), MOST_PATCHES)
        pictures = [_pictures(clips[at])[0] for at in rng.permutation(len(clips))[:MOST_PATCHES]]
        odds = np.ones(len(pictures))
        dictionary = PatchDictionary.drawn(pictures, odds, count, rng, KINDS[:SHAPE_KINDS])
        rows = _matches(dictionary, clips)
        ceilings = np.sort(rows, axis=0)[max(len(rows) - 2, 0)]
        capped = np.minimum(rows, ceilings)
        scale = np.sqrt(capped.std(axis=0) + capped.std() / 10 + np.float32(1e-6))
        fitted = cls(dictionary, ceilings, capped.mean(axis=0), scale)
        return fitted, fitted._scaled(rows)


def _matches(dictionary: PatchDictionary, clips: Sequence[Snips]) -> np.ndarray:
    def best(clip: Snips) -> np.ndarray:
        matches = [dictionary.best(e, np.array([[REACH, len(e) - REACH]])) for e in _pictures(clip)]
        return np.vstack(matches).max(axis=0) ** SHARPNESS

    return np.array(list((ordered_map if len(clips) > 1 else map)(best, clips)))


def _pictures(clip: Snips) -> list[np.ndarray]:
    """The strongest first, each with the margins that a dictionary needs."""
    staves, starts = clip.snipper.staves, np.arange(0, len(clip), STRETCH)
    assert staves is not None
    assert clip.tiles is not None
    strengths = np.add.reduceat(clip.tiles[:, 1].sum(axis=1, dtype=int), starts)
    return [
        staves.picture(
            tiles_of(clip, clip.first + at - REACH, min(STRETCH, len(clip) - at) + 2 * REACH)
        )
        for at in starts[np.argsort(-strengths, stable=True)[:MOST_STRETCHES]].tolist()
    ]
