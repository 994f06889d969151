"""An event as a vector: the known shapes in it, its texture and length, and what surrounds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....snips import Snips
from ...common import patches
from ...common.patches import PatchDictionary
from ...common.pictures import band_of, contrast, texture
from .network import REACH, heard_picture
from .training import centroid_rows

LONGEST = 256  # Frames. Of a longer event the last ones are described.
BEFORE, AFTER = 192, REACH - patches.REACH
"""The frames of its surroundings. The network has waited for those after it anyway."""
MEMORY = LONGEST + BEFORE + patches.REACH
PATCHES_PER_EVENT, FEWEST_PATCHES, MOST_PATCHES = 3, 100, 500
SHARPNESS = 3  # The power of a correlation: only close matches say much.
# Each block's share of the squared distance between events.
SHAPES, TEXTURES, TEXTURE, FRAMES, LENGTH = 0.35, 0.55, 0.1, 0.25, 0.1
NEARBY_SHAPES, BACKGROUND = 0.7, 0.6


@dataclass(frozen=True, eq=False)
class Describer:
    dictionary: PatchDictionary
    band: np.ndarray
    hears_frames: bool
    hears_surroundings: bool
    means: tuple[np.ndarray, ...] = ()
    scales: tuple[np.ndarray, ...] = ()
    """For each block. It has none until it is `standardised`."""

    @classmethod
    def of(
        cls,
        sounds: Sequence[tuple[Snips, int, int]],
        odds: np.ndarray,
        band: np.ndarray,
        hears_frames: bool,
        rng: np.random.Generator,
    ) -> Describer:
        """With patches from `sounds`, each the first and stop frame in some snips."""
        count = int(np.clip(PATCHES_PER_EVENT * len(sounds), FEWEST_PATCHES, MOST_PATCHES))
        chosen = np.sort(
            rng.choice(len(sounds), min(2 * count, len(sounds)), False, odds / odds.sum())
        )
        pictures = [
            heard_picture(
                snips, first - patches.REACH, min(stop - first, LONGEST) + 2 * patches.REACH, band
            )
            for snips, first, stop in (sounds[at] for at in chosen)
        ]
        odds = odds[chosen] if len(chosen) == len(sounds) else np.ones(len(chosen))
        return cls(PatchDictionary.drawn(pictures, odds, count, rng), band, hears_frames, False)

    def blocks(self, snips: Snips, events: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Raw features of rows of (first, stop), block by block, and each event's own bins."""
        first, stop = np.maximum(events[:, 0], events[:, 1] - LONGEST), events[:, 1]
        stretches, end = np.c_[first, stop], snips.first + len(snips)
        around = np.c_[first - BEFORE, stop + AFTER].clip(0, end)
        wanted = np.vstack([stretches, around]) if self.hears_surroundings else stretches
        begin = int(wanted.min()) - patches.REACH
        picture = heard_picture(snips, begin, int(wanted.max()) + patches.REACH - begin, self.band)
        best = self.dictionary.best(picture, wanted - begin).astype(float) ** SHARPNESS
        contrasts, tables = contrast(picture), centroid_rows(snips.snipper)
        textures, frames, bands = [], [], []
        for a, b in stretches.tolist():
            rise, codes = (
                picture[a - begin : b - begin],
                snips.codes[a - snips.first : b - snips.first],
            )
            textures.append(texture(rise, contrasts[a - begin : b - begin]))
            bands.append(band_of(rise))
            rows = np.hstack([table[column] for table, column in zip(tables, codes.T, strict=True)])
            weights = np.sqrt(np.square(rise, dtype=float).sum(axis=1, keepdims=True)) + 1
            frames.append((np.hstack([rows, abs(rows)]) * weights).sum(axis=0) / weights.sum())
        shapes = sum(self.dictionary.sizes[: patches.SHAPE_KINDS])
        own, nearby = best[: len(events)], best[len(events) :, :shapes]
        lengths = np.log(np.diff(events, axis=1) + 1.0)
        blocks = [
            lengths,
            own[:, :shapes],
            own[:, shapes:],
            np.array(textures, float),
            np.array(frames),
        ]
        if self.hears_surroundings:
            blocks += [nearby, np.array([_background(snips, a, b) for a, b in around.tolist()])]
        return blocks, np.array(bands)

    def standardised(self, blocks: Sequence[np.ndarray]) -> Describer:
        """Halfway, since a feature that seldom varies is mostly noise when it does."""
        scales = (np.sqrt(each.std(axis=0) + 0.1 * each.std() + 1e-6) for each in blocks)
        return replace(
            self, means=tuple(each.mean(axis=0) for each in blocks), scales=tuple(scales)
        )

    def vectors(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        """Of the events themselves. Unrelated ones lie a squared distance of about 1 apart."""
        shares = SHAPES, TEXTURES, TEXTURE, FRAMES * self.hears_frames
        return np.hstack([blocks[0] * np.sqrt(LENGTH / 2), *self._scaled(blocks, shares, 1)])

    def surroundings(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        """Likewise, of the sound around them."""
        return np.hstack(self._scaled(blocks, (NEARBY_SHAPES, BACKGROUND * self.hears_frames), 5))

    def _scaled(
        self, blocks: Sequence[np.ndarray], shares: Sequence[float], first: int
    ) -> list[np.ndarray]:
        parts = []
        for at, share in enumerate(shares, first):
            rows = (blocks[at] - self.means[at]) / self.scales[at]
            parts.append(rows * np.sqrt(share / 2 / (np.square(rows).sum(1, keepdims=True) + 1e-9)))
        return parts


def _background(snips: Snips, first: int, stop: int) -> np.ndarray:
    """The usual shape of the spectrum, in dB, as the first alphabet tells it."""
    spectrum = snips.snipper.codebook().spectrum
    counts = np.bincount(
        snips.codes[first - snips.first : stop - snips.first, 0], None, len(spectrum)
    )
    mean = (counts[:, None] * spectrum).sum(axis=0) / counts.sum()
    return mean - mean.mean()
