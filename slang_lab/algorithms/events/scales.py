"""What differs between audible sound, ultrasound and slow signals: their frames and echoes."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ...features import PRESETS, Grid

FEWEST_BINS = 16  # Fourier bins in the band. A narrow band needs a longer window.
AUDIBLE_WINDOW = 0.016  # The general preset's window would blur the pauses in a trill.
PULSE_WINDOW, PULSE_SAMPLES = 0.09, 90
"""A slow signal's window is as long as a heartbeat's spike, and shorter above 1,000 samples a
second. Taking out its mean leaves little of the slower waves around the spike."""


class Scale(NamedTuple):
    """Levels are in decibels."""

    dip: float
    """The least that parts two events in time. Echoes make a bat's long call flutter."""
    head: float
    tail: float
    """An event begins and ends this far below its peak, so that it does not gain its echo."""
    reach: float
    """The seconds over which one event can hide another."""
    echo: float
    fading: float
    """A sound in the same band is an echo if it is `echo` weaker, and `fading` more at `reach`."""
    attack: float = 0.0
    """By how much an event must rise above the moment before it. Echoes and rustles swell."""
    spill: float = 0.0
    """A sound that rises in the lowest band and peaks in this share of the bands lies below."""
    is_pulsed: bool = False
    """Whether an event hides what precedes it too, but no further than the usual interval."""
    briefest_unit: int = 2
    """Frames. Among audible sounds, briefer ones are clicks, which have no shape to tell apart."""
    pause: int = 2
    """Frames of the project. Notes that lie this close are one phrase."""
    faintest: float = 0.5
    """The share of a phrase's rise down to which sound is part of it, and not its echo."""


AUDIBLE = Scale(
    dip=6, head=30, tail=22, reach=0.1, echo=20, fading=10, briefest_unit=6, pause=13, faintest=0.25
)
"""A song may follow a loud syllable at once with one that is 15 dB softer."""
ULTRASONIC = Scale(dip=9, head=20, tail=10, reach=0.05, echo=1, fading=25, attack=14, spill=0.25)
"""A bat's echo can be as loud as its call, and 50 ms is a wall at 8 m."""
PULSED = Scale(dip=6, head=12, tail=12, reach=0.8, echo=0, fading=25, is_pulsed=True)


def scale_of(grid: Grid) -> Scale:
    return {"signal": PULSED, "bats": ULTRASONIC}.get(grid.name, AUDIBLE)


def finer(grid: Grid) -> Grid:
    """The frames on which to cut the events of a project that has this `grid`."""
    shortest = FEWEST_BINS / (grid.high - grid.low)
    if grid.name == "signal":
        window = max(min(PULSE_WINDOW, PULSE_SAMPLES / (2 * grid.high)), shortest / 2)
        return replace(grid, window=window, hop=window / 8)
    if grid.name == "bats":
        window = max(PRESETS["bats"].window, shortest)
        return replace(grid, window=window, hop=window / 2)
    if grid.name == "general":
        window = max(AUDIBLE_WINDOW, shortest)
        return replace(grid, window=window, hop=window / 2, bands=min(grid.bands, 48), knee=1500)
    return grid
