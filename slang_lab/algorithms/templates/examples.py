"""A person's examples of a sound, and whether templates can be cut from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...features.background import MEMORY
from ...snips import Snips
from ...snips.staves import CLEAR, HEIGHT, Staves
from ..common.pictures import band_of, tiles_of
from .exemplars import Exemplars, Templates, WindowLayout

WELL_CUT = 1.7  # A rejection further than this factor from the examples' lengths is badly cut.
LONGEST_SOUND = 3 * MEMORY // 2  # Frames. A longer sound becomes its own background.
CHANCE, CHANCE_CELLS = 0.29, 5.5  # Measured by seeking sounds in audio that lacks them.


class Example(NamedTuple):
    """Frames of a recording. `snips` also hold the sound around them."""

    snips: Snips
    first: int
    stop: int
    band: tuple[int, int] | None = None
    """The first and stop bin of a box."""

    @property
    def sound(self) -> Snips:
        return self.snips.part(self.first - self.snips.first, self.stop - self.snips.first)

    @classmethod
    def boxed(cls, snips: Snips, first: int, stop: int, low: float, high: float) -> Example:
        """With a band in hertz, of which either end may be NaN, or 0 and infinity."""
        assert snips.snipper.staves is not None
        if not (low > 0 or high < np.inf):
            return cls(snips, first, stop)
        return cls(
            snips, first, stop, snips.snipper.staves.bins(np.fmax(low, 0), np.fmin(high, np.inf))
        )


def is_matchable(examples: Sequence[Example]) -> bool:
    """Whether templates can find this sound: it is short, and rises above its background."""

    def stands_out(example: Example) -> bool:
        assert example.snips.snipper.staves is not None
        tiles = tiles_of(example.snips, example.first, example.stop - example.first)
        low, high = example.band or (0, example.snips.snipper.staves.grid.bands)
        strongest = tiles[:, 1, low // HEIGHT : -(-high // HEIGHT)].max(axis=1)
        return bool(np.quantile(strongest, 0.9) >= (CLEAR if example.band is None else CLEAR / 2))

    is_short = np.median([each.stop - each.first for each in examples]) <= LONGEST_SOUND
    return bool(is_short and 2 * sum(map(stands_out, examples)) >= len(examples))


def agreement(examples: Sequence[Example]) -> float:
    """How well the typical example matches the nearest other, as a multiple of what chance gives.

    Well above 1, a sound keeps its shape, as most songs do and few barks.
    """
    staves = examples[0].snips.snipper.staves
    assert staves is not None
    layout, given = exemplars_of(staves, examples)
    templates = Templates(staves, layout, given)
    ratios = templates.match(templates.windows)[0] / chance_level(layout, given)[:, None]
    np.fill_diagonal(ratios, 0)
    return float(np.median(ratios.max(axis=0)))


def chance_level(layout: WindowLayout, exemplars: Exemplars) -> np.ndarray:
    """The similarity to each that unrelated sound reaches. A small template is matched easily."""
    cells = exemplars.lengths / layout.pool * np.diff(exemplars.bands)[:, 0]
    return CHANCE + CHANCE_CELLS / np.sqrt(cells + 200)


def exemplars_of(staves: Staves, examples: Sequence[Example]) -> tuple[WindowLayout, Exemplars]:
    lengths = np.array([each.stop - each.first for each in examples])
    bands = np.array([each.band or _band(staves, each) for each in examples])
    layout = WindowLayout.of(lengths, bands)
    return layout, Exemplars(windows_of(layout, examples), lengths, bands)


def windows_of(layout: WindowLayout, examples: Sequence[Example], *empty: np.ndarray) -> np.ndarray:
    windows = (layout.tiles(each.snips, np.array([_middle(each)])) for each in examples)
    return np.concatenate([*empty, *windows])


def is_well_cut(rejection: Example, examples: Sequence[Example], lengths: np.ndarray) -> bool:
    """A fragment, a run of several or half of an example says nothing against the sound itself."""
    length = rejection.stop - rejection.first
    return bool(lengths.min() / WELL_CUT <= length <= lengths.max() * WELL_CUT) and not any(
        each.snips.recording == rejection.snips.recording != ""
        and min(each.stop, rejection.stop) - max(each.first, rejection.first) > length / 4
        for each in examples
    )


def _band(staves: Staves, example: Example) -> tuple[int, int]:
    return band_of(
        staves.picture(tiles_of(example.snips, example.first, example.stop - example.first))
    )


def _middle(example: Example) -> int:
    return example.first + (example.stop - example.first) // 2
