"""Choose the band to analyse from the sample rates and the sound, and say who falls outside it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from .._base.errors import AudioError, InputError, unknown
from .._base.parallel import ordered_map
from .._base.progress import spoken_frequency
from ..audio import Sound, Source
from ..audio.playback import ULTRASONIC_RATE
from .chunker import chunk
from .grid import PRESETS, Grid

Coverage = Literal["inside", "partly outside", "outside"]

PROBED_FILES = 24
PROBED_SECONDS = 120
EXCERPT_SECONDS = 2
ULTRASOUND = 18_000
BAT_DETECTOR_RATE = 192_000
FEWEST_BINS = 33
SLOW_RATE = 4_000
WIDEST_AUDIBLE = 22_000
SALIENT = 30.0  # An event has this many times its band's usual power.
FAINTEST = 1e-5  # Of the excerpt's strongest sound. Below it lies the noise of codecs.
TELLING_SHARE = 0.1  # Of the excerpts: calls are sparse, so a few are enough.


@dataclass(frozen=True)
class BandEstimate:
    """What a few excerpts say of all the recordings at one sample rate."""

    seconds: float
    peak: float
    ultrasonic: bool
    high_pitched: bool
    """There is sound of its own above the general band."""
    above_bats: bool
    """There are calls even above the band for bats."""


@dataclass(frozen=True)
class BandChoice:
    grid: Grid
    reason: str


def survey(sources: Sequence[Source]) -> dict[int, BandEstimate]:
    """Listen to a bounded number of excerpts at each sample rate."""
    by_rate = defaultdict(list)
    for source in sources:
        by_rate[source.sample_rate].append(source)
    return {rate: _survey_rate(rate, group) for rate, group in by_rate.items()}


def choose_grid(
    surveys: dict[int, BandEstimate], preset: str | Grid, band: tuple[float, float] | None = None
) -> BandChoice:
    """The grid for `preset`, or its frames with a `band`, cut to what most audio can hold."""
    if isinstance(preset, Grid):
        grid, reason = preset, "as asked"
    elif preset == "auto":
        grid, reason = _automatic(surveys)
    elif preset in PRESETS:
        grid, reason = _within_reach(PRESETS[preset], surveys), "as asked"
    else:
        raise unknown("preset", preset, ["auto", *PRESETS])
    if band:
        grid, reason = _in_band(grid, band, surveys, preset == "auto"), "you gave the band"
    # Quiet signals, such as volts from a sensor, are not silence.
    peak = min((each.peak for each in surveys.values() if each.peak > 0), default=1.0)
    silence = grid.silence + round(20 * float(np.log10(np.clip(peak, 1e-10, 1))))
    return BandChoice(grid if isinstance(preset, Grid) else replace(grid, silence=silence), reason)


@lru_cache(maxsize=256)
def reaches(grid: Grid, sample_rate: int) -> bool:
    """Whether audio at this rate holds enough of the band to be snipped at all."""
    return bool(sample_rate / 2 >= grid.edges[grid.bands // 8 + 1]) and grid.width(sample_rate) >= 8


@lru_cache(maxsize=256)
def coverage(grid: Grid, sample_rate: int, heard: BandEstimate | None) -> Coverage:
    """How much of the sound at this rate lies in the grid's band."""
    if _lies_elsewhere(grid, sample_rate, heard):
        return "outside"
    is_missed = heard is not None and goes_beyond(grid, sample_rate, heard)
    return "partly outside" if is_missed or sample_rate / 2 < grid.frequencies[-1] else "inside"


def goes_beyond(grid: Grid, sample_rate: int, heard: BandEstimate) -> bool:
    """Whether the audio at this rate has sound that the grid's band leaves out."""
    general = PRESETS["general"]
    return (
        _lies_elsewhere(grid, sample_rate, heard)
        or (heard.high_pitched and grid.high <= general.high)
        or (heard.above_bats and grid.high <= PRESETS["bats"].high)
        # The band was cut to a lower rate. Calls above it are too sparse to be ruled out.
        or (grid.name == general.name and grid.high < min(sample_rate / 2, general.high))
    )


def _lies_elsewhere(grid: Grid, sample_rate: int, heard: BandEstimate | None) -> bool:
    if grid.high > ULTRASONIC_RATE / 2 and grid.low >= PRESETS["general"].high:
        elsewhere = sample_rate < ULTRASONIC_RATE
    elif grid.name == "signal":
        elsewhere = sample_rate >= SLOW_RATE
    else:
        elsewhere = heard is not None and heard.ultrasonic and grid.high <= WIDEST_AUDIBLE
    return elsewhere or not reaches(grid, sample_rate)


def _automatic(surveys: dict[int, BandEstimate]) -> tuple[Grid, str]:
    total = sum(each.seconds for each in surveys.values())
    ultrasonic = {rate: each for rate, each in surveys.items() if each.ultrasonic}
    if sum(each.seconds for each in ultrasonic.values()) >= total / 2:
        grid = PRESETS["bats"]
        if any(each.above_bats for each in ultrasonic.values()):
            grid = replace(grid, high=max(ultrasonic) / 2)
        return _within_reach(grid, ultrasonic), "most of the audio is ultrasonic"
    others = {rate: each for rate, each in surveys.items() if not each.ultrasonic}
    rate = _usual_rate(others)
    if rate < SLOW_RATE:
        window = max(64 / rate, PRESETS["general"].window)
        grid = Grid("signal", window, window / 4, 0, rate / 2, bands=16, knee=rate / 4)
        return grid, f"the signal is sampled at only {spoken_frequency(rate)}"
    if sum(each.seconds for each in others.values() if each.high_pitched) >= total / 4:
        widened = replace(PRESETS["general"], high=WIDEST_AUDIBLE)
        return _within_reach(widened, others), "the audio has high-pitched sound"
    return _within_reach(PRESETS["general"], others), "most of the sound is audible"


def _in_band(
    grid: Grid, band: tuple[float, float], surveys: dict[int, BandEstimate], is_auto: bool
) -> Grid:
    low, high = band
    if low >= max(surveys) / 2:
        raise InputError(
            f"The band starts at {spoken_frequency(low)}, but these recordings stop at "
            f"{spoken_frequency(max(surveys) / 2)}."
        )
    if is_auto and grid.name != "signal":
        grid = PRESETS[
            "bats" if low >= PRESETS["bats"].low and high > WIDEST_AUDIBLE else "general"
        ]
    high = min(high, _usual_rate({r: each for r, each in surveys.items() if r / 2 > low}) / 2)
    # A narrow band needs a longer window, or its bands would fall between the Fourier bins.
    longer = max(FEWEST_BINS / ((high - low) * grid.window), 1)
    bands = int(np.clip((high - low) * grid.window * longer // 16 * 8, 16, grid.bands))
    return replace(
        grid, low=low, high=high, bands=bands, window=grid.window * longer, hop=grid.hop * longer
    )


def _within_reach(grid: Grid, surveys: dict[int, BandEstimate]) -> Grid:
    usable = {rate: each for rate, each in surveys.items() if reaches(grid, rate)}
    if not usable:
        raise InputError(
            f"Preset {grid.name!r} listens from {spoken_frequency(grid.low)} to "
            f"{spoken_frequency(grid.high)}, but these recordings stop at "
            f"{spoken_frequency(max(surveys) / 2)}. Try preset='auto'."
        )
    ultrasonic = {rate: each for rate, each in usable.items() if rate >= ULTRASONIC_RATE}
    deciding = ultrasonic if grid.name == "bats" and ultrasonic else usable
    return replace(grid, high=min(grid.high, _usual_rate(deciding) / 2))


def _usual_rate(surveys: dict[int, BandEstimate]) -> int:
    """The highest rate that at least a third of the audio reaches."""
    rates = sorted(surveys, reverse=True)
    reached = np.cumsum([surveys[rate].seconds for rate in rates])
    return rates[int(np.searchsorted(reached, reached[-1] / 3))]


def _survey_rate(rate: int, sources: list[Source]) -> BandEstimate:
    chosen = [sources[i] for i in _spread(len(sources), PROBED_FILES)]
    width = max(EXCERPT_SECONDS * rate, 1024)
    each = PROBED_SECONDS // EXCERPT_SECONDS // len(chosen)
    excerpts = [
        (source, int(place) * width)
        for source in chosen
        for place in _spread(-(-source.length // width), each if source.splittable else 2)
    ]
    heard = np.array(list(ordered_map(lambda at: _listen(*at, width), excerpts)))
    peaks, (audible, high, ultrasonic, highest) = heard[:, 0], heard[:, 1:].mean(axis=0)
    # Nobody records this fast except for ultrasound, unless audible sound is all that there is.
    waiting_for_bats = rate >= BAT_DETECTOR_RATE and (ultrasonic > 0 or audible < 0.5)
    return BandEstimate(
        seconds=sum(source.duration for source in sources),
        peak=float(np.median(peaks[peaks > 0])) if peaks.any() else 0.0,
        ultrasonic=rate >= ULTRASONIC_RATE
        and bool(ultrasonic >= TELLING_SHARE or waiting_for_bats),
        high_pitched=bool(high + ultrasonic >= 2 * TELLING_SHARE),
        above_bats=bool(highest >= TELLING_SHARE),
    )


def _listen(source: Source, start: int, width: int) -> tuple[float, bool, bool, bool, bool]:
    """An excerpt's peak, and whether it has sound that is low, high, ultrasonic and higher yet."""
    try:
        samples = source.read(start, start + width)
    except AudioError:  # Snipping reports it.
        return 0.0, False, False, False, False
    peak, rate = float(np.ptp(samples)) / 2, source.sample_rate
    if rate < 32_000 or peak == 0:
        return peak, peak > 0, False, False, False
    grid = Grid("survey", 0.004, 0.003, 250, rate / 2, bands=32, knee=10_000)
    blocks = chunk(Sound(samples, rate), grid, 0)
    power = np.concatenate([frames.mel for frames in blocks]) / np.diff(grid.edges)[1:]
    usual = np.median(power, axis=0)
    # A click or a cymbal reaches high too, but a call of its own is strongest there.
    strongest = (power - usual).argmax(axis=1)
    least = np.maximum(SALIENT * usual[strongest], FAINTEST * power.max())
    salient = power[np.arange(len(power)), strongest] > least
    pitches = grid.frequencies[strongest[salient]]
    if usual.max() > SALIENT * np.median(usual):  # A steady sound counts throughout.
        pitches = np.r_[pitches, [grid.frequencies[usual.argmax()]] * 3]
    low, high, ultrasonic = np.histogram(pitches, [0, PRESETS["general"].high, ULTRASOUND, rate])[0]
    highest = np.count_nonzero(pitches > PRESETS["bats"].high)
    return peak, low >= 3, high >= 3 and high > low, ultrasonic >= 2, bool(highest >= 2)


def _spread(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spread indices below `count`."""
    taken = min(count, most)
    return ((np.arange(taken) + 0.5) * count / taken).astype(int)
