"""An event as a vector: the known shapes in it, its modulation and length, and its setting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....snips import Snips
from ...common import patches
from ...common.modulation import FAINT_AROUND, FAINT_EVENT, Modulation
from ...common.patches import PatchDictionary
from ...common.pictures import background, band_of, frames_of
from ...common.standardiser import Standardiser, joined
from .network import REACH, heard_picture
from .rhythm import pulse_ratios
from .training import centroid_rows

LONGEST = 256  # Frames. Of a longer event the last ones are described.
BEFORE, AFTER = 192, REACH - patches.REACH
"""The frames of its surroundings. The network has waited for those after it anyway."""
MEMORY = LONGEST + BEFORE + patches.REACH
LONGEST_PULSE = BEFORE // 8  # Frames. Longer events leave too few before them to give a pace.
PATCHES_PER_EVENT, FEWEST_PATCHES, MOST_PATCHES = 3, 100, 500
SHARPNESS = 3  # The power of a correlation: only close matches say much.
# Each block's share of the squared distance between events.
SHAPES, TEXTURES, MODULATION, FRAMES, LENGTH = 0.25, 0.35, 0.5, 0.22, 0.1
NEARBY_SHAPES, NEARBY_MODULATION, BACKGROUND = 0.3, 0.6, 0.55
OWN = "shapes", "textures", "modulation", "frames"
AROUND = "nearby shapes", "nearby modulation", "background"

Blocks = dict[str, np.ndarray]
"""Raw features by name, each with a row for every event."""


def last_frames(events: np.ndarray) -> np.ndarray:
    """Of each row of (first, stop). A stream keeps no more of a long event."""
    return np.c_[np.maximum(events[:, 0], events[:, 1] - LONGEST), events[:, 1]]


def frames_around(snips: Snips, events: np.ndarray) -> np.ndarray:
    return np.add(last_frames(events), [-BEFORE, AFTER]).clip(0, snips.first + len(snips))


@dataclass(frozen=True, eq=False)
class Describer:
    dictionary: PatchDictionary
    band: np.ndarray
    hears_frames: bool
    hears_surroundings: bool
    standardisers: tuple[Standardiser, ...] = ()
    """For the `OWN` blocks, and any `AROUND`. It has none until it is `standardised`."""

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

    def blocks(self, snips: Snips, events: np.ndarray, rhythm: bool = False) -> Blocks:
        """For rows of (first, stop). "bins" has each one's own band, and `rhythm` adds what a
        `Rhythm` needs."""
        stretches, around = last_frames(events), frames_around(snips, events)
        wanted = np.vstack([stretches, around]) if self.hears_surroundings else stretches
        heard = around if rhythm else wanted
        begin = int(heard.min()) - patches.REACH
        picture = heard_picture(snips, begin, int(heard.max()) + patches.REACH - begin, self.band)
        best = self.dictionary.best(picture, wanted - begin).astype(float) ** SHARPNESS
        modulation, tables = Modulation(picture), centroid_rows(snips.snipper)
        frames, bands = [], []
        for a, b in stretches.tolist():
            rise, codes = (
                picture[a - begin : b - begin],
                frames_of(snips.codes, a - snips.first, b - a),
            )
            bands.append(band_of(rise))
            rows = np.hstack([table[column] for table, column in zip(tables, codes.T, strict=True)])
            weights = np.sqrt(np.square(rise, dtype=float).sum(axis=1, keepdims=True)) + 1
            frames.append((np.hstack([rows, abs(rows)]) * weights).sum(axis=0) / weights.sum())
        shapes = sum(self.dictionary.sizes[: patches.SHAPE_KINDS])
        own, nearby = best[: len(events)], best[len(events) :, :shapes]
        blocks = {
            "bins": np.array(bands),
            "length": np.log(np.diff(events, axis=1) + 1.0),
            "shapes": own[:, :shapes],
            "textures": own[:, shapes:],
            "modulation": modulation(stretches - begin, FAINT_EVENT),
            "frames": np.array(frames),
        }
        if self.hears_surroundings or rhythm:
            blocks["nearby modulation"] = modulation(around - begin, FAINT_AROUND)
        if self.hears_surroundings:
            parts = (snips.part(*each) for each in (around - snips.first).tolist())
            blocks |= {"nearby shapes": nearby, "background": np.array([*map(background, parts)])}
        if rhythm:
            blocks["contrast"] = blocks["modulation"] - blocks["nearby modulation"]
            blocks["ratios"] = pulse_ratios(picture, stretches - begin, around - begin)
        return blocks

    def standardised(self, blocks: Blocks, count: int | None = None) -> Describer:
        """By the first `count` events, or all."""
        names = OWN + AROUND * self.hears_surroundings
        return replace(self, standardisers=tuple(Standardiser.of(blocks[e][:count]) for e in names))

    def vectors(self, blocks: Blocks) -> np.ndarray:
        """Of the events themselves. Unrelated ones lie a squared distance of about 1 apart."""
        shares = SHAPES, TEXTURES, MODULATION, FRAMES * self.hears_frames
        own = joined(self.standardisers[: len(OWN)], [blocks[each] for each in OWN], shares)
        return np.hstack([blocks["length"] * np.sqrt(LENGTH / 2), own])

    def surroundings(self, blocks: Blocks) -> np.ndarray:
        """Likewise, of the sound around them."""
        shares = NEARBY_SHAPES, NEARBY_MODULATION, BACKGROUND * self.hears_frames
        return joined(self.standardisers[len(OWN) :], [blocks[each] for each in AROUND], shares)
