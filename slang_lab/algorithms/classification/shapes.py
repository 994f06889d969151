"""What rises above a clip's background, wherever in it and whatever else sounds, and the place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.parallel import ordered_map
from ...snips import Snips
from ..common.modulation import FAINT_AROUND, FAINT_EVENT, Modulation
from ..common.patches import KINDS, REACH, SHAPE_KINDS, PatchDictionary
from ..common.pictures import background, tiles_of
from ..common.standardiser import Standardiser, joined

PATCHES_PER_CLIP, MOST_PATCHES = 3, 800
STRETCH, MOST_STRETCHES = 512, 8  # Frames. Of a long clip, the strongest stretches are heard.
SHARPNESS = 3  # The power of a correlation: only close matches say much.
MOMENT = 8  # Frames.
SHARES = 0.6, 0.4, 0.4, 0.45
"""Of the matches to patches, the usual modulation, that of the strongest moments, and the place."""


@dataclass(frozen=True, eq=False)
class Shapes:
    dictionary: PatchDictionary
    ceilings: np.ndarray
    """Each patch's best match outside the clip that it was cut from."""
    standardisers: tuple[Standardiser, ...]

    def __call__(self, clips: Sequence[Snips]) -> np.ndarray:
        """A row for each clip."""
        return self._joined(*_blocks(self.dictionary, clips))

    def _joined(self, matches: np.ndarray, *others: np.ndarray) -> np.ndarray:
        blocks = np.minimum(matches, self.ceilings), *others
        return joined(self.standardisers, blocks, SHARES).astype(np.float32)

    @classmethod
    def fit(cls, clips: Sequence[Snips]) -> tuple[Shapes, np.ndarray]:
        """Also gives the clips' rows."""
        rng, count = np.random.default_rng(0), min(PATCHES_PER_CLIP * len(clips), MOST_PATCHES)
        pictures = [_pictures(clips[at])[0] for at in rng.permutation(len(clips))[:MOST_PATCHES]]
        odds = np.ones(len(pictures))
        dictionary = PatchDictionary.drawn(pictures, odds, count, rng, KINDS[:SHAPE_KINDS])
        matches, *others = _blocks(dictionary, clips)
        ceilings = np.sort(matches, axis=0)[max(len(matches) - 2, 0)]
        standardisers = map(Standardiser.of, (np.minimum(matches, ceilings), *others))
        fitted = cls(dictionary, ceilings, tuple(standardisers))
        return fitted, fitted._joined(matches, *others)


def _blocks(dictionary: PatchDictionary, clips: Sequence[Snips]) -> list[np.ndarray]:
    """In the order of `SHARES`, with a row per clip."""

    def described(clip: Snips) -> tuple[np.ndarray, ...]:
        matches, wholes, moments, lengths = [], [], [], []
        for picture in _pictures(clip):
            stop, modulation = len(picture) - REACH, Modulation(picture)
            whole, firsts = np.array([[REACH, stop]]), np.arange(REACH, stop, MOMENT // 2)
            matches.append(dictionary.best(picture, whole))
            wholes.append(modulation(whole, FAINT_AROUND))
            moments.append(modulation(np.c_[firsts, (firsts + MOMENT).clip(max=stop)], FAINT_EVENT))
            lengths.append(stop - REACH)
        return (
            np.vstack(matches).max(axis=0) ** SHARPNESS,
            np.average(np.vstack(wholes), axis=0, weights=lengths),
            np.vstack(moments).max(axis=0),
            background(clip),
        )

    rows = (ordered_map if len(clips) > 1 else map)(described, clips)
    return [np.array(each, np.float32) for each in zip(*rows, strict=True)]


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
