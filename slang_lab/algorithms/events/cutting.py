"""From band powers to events: cut the hills of the rise into parts, and gather those of a sound.

Levels are in decibels, and a rise is a level above the background.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numba
import numpy as np

from .regions import regions, smoothed
from .scales import Scale

EDGE, PEAK = 6.0, 12.0
"""The rise at which a sound begins, and that which it must reach."""
LEAST_MASS = 25.0
"""The rise summed over all its cells. Steady noise reaches `PEAK` now and then, but not this."""
DIP, PASS_SHARE = 9.0, 0.7
"""Two hills are apart if the pass between them is this deep, and this share of the lower one."""
VALLEY_SHARE, DEEP_VALLEY = 0.5, 22.0
"""A dip in time splits a hill if it is also half of its height, or this deep."""
FEWEST_FRAMES = 2
IN_STEP, SAME_ONSET = 0.6, 0.3
"""Harmonics share this much of their time, or begin together within this share of the weaker."""
ENTANGLED = 0.5  # Parts in one band that share this much of the shorter one's time are one sound.
MASKED, SPLATTER = 15.0, 40.0
"""A part that rises this much less belongs to the sound that it lies within, or lies near."""
RISING = 25.0  # A part's extent is the bands that come this near to its highest rise.
BAND_SHARE = 0.01  # An event's band lies within 20 dB of its strongest.
BEFORE_FIRST, BEFORE_STOP = -10, -2  # The frames against which an attack is judged.
STRONG = 8.0  # The pulses that set the usual interval are within this of the loudest tenth.

FIRST, STOP, LOW, HIGH, RISE, POWER, ATTACK = range(7)
"""The columns of a table of parts. `HIGH` is a stop, and `POWER` that of the loudest frame."""


class Cuts(NamedTuple):
    """A row per event, in order of their starts."""

    frames: np.ndarray
    bands: np.ndarray
    extents: np.ndarray
    """The first and stop of its frames, of its strong bands, and of all that rise with it."""
    rise: np.ndarray


def cut(power: np.ndarray, steady: np.ndarray, scale: Scale, hop: float) -> Cuts:
    """The events in `power` above its `steady` background, which have shape (frames, bands)."""
    ratios = power / steady
    calm = smoothed(ratios)
    cells, starts = regions(calm, EDGE, PEAK, DIP, PASS_SHARE)
    frames, bands = np.divmod(cells, power.shape[1])
    parts, runs = np.empty((len(cells), ATTACK + 1)), np.empty((len(cells), 2), np.int64)
    trims = float(scale.dip), float(scale.head), float(scale.tail)
    count = _split(frames, bands, starts, power, ratios, *trims, parts, runs)
    spectra, is_sound = np.zeros((count, power.shape[1])), np.zeros(count, bool)
    _describe(frames, bands, runs, power, ratios, calm, parts, spectra, is_sound)
    parts, spectra = parts[:count][is_sound], spectra[is_sound]
    order = np.argsort(parts[:, FIRST], stable=True)
    parts, spectra, reach = parts[order], spectra[order], scale.reach / hop
    if scale.is_pulsed:
        reach = min(reach, _usual_interval(parts))
    kept = _gathered(parts, spectra, reach, float(scale.echo), float(scale.fading), scale.is_pulsed)
    kept &= (parts[:, STOP] - parts[:, FIRST] >= FEWEST_FRAMES) & (parts[:, ATTACK] >= scale.attack)
    kept &= (parts[:, LOW] > 0) | (spectra.argmax(axis=1) >= scale.spill * power.shape[1])
    rows = np.flatnonzero(kept)[np.argsort(parts[kept, FIRST], stable=True)]
    strong = spectra[rows] >= BAND_SHARE * spectra[rows].max(axis=1, keepdims=True)
    bands = np.c_[strong.argmax(axis=1), strong.shape[1] - strong[:, ::-1].argmax(axis=1)]
    frames, extents = np.hsplit(parts[rows, :RISE].astype(int), 2)
    return Cuts(frames, bands, extents, parts[rows, RISE])


def _usual_interval(parts: np.ndarray) -> float:
    """The frames from one strong pulse to the next."""
    if not len(parts):
        return np.inf
    strong = parts[parts[:, POWER] >= np.quantile(parts[:, POWER], 0.9) - STRONG]
    intervals = np.diff(strong[:, FIRST])[strong[1:, FIRST] > strong[:-1, STOP]]
    return float(np.median(intervals)) if len(intervals) else np.inf


@numba.njit(cache=True, nogil=True)
def _split(
    frames: np.ndarray,
    bands: np.ndarray,
    starts: np.ndarray,
    power: np.ndarray,
    ratios: np.ndarray,
    dip: float,
    head: float,
    tail: float,
    parts: np.ndarray,
    runs: np.ndarray,
) -> int:
    """Split each hill in time. It fills in the frames and the power of `parts` and the run of
    cells that each has, and gives their number.

    Plain loops compile in a third of the time that array expressions take."""
    count = 0
    for hill in range(len(starts) - 1):
        since, until = starts[hill], starts[hill + 1]
        origin, low, high = frames[since], bands[since], bands[since]
        level = np.zeros(frames[until - 1] + 1 - origin)
        loudness = np.zeros(len(level))
        for at in range(since, until):
            level[frames[at] - origin] += ratios[frames[at], bands[at]]
            loudness[frames[at] - origin] += power[frames[at], bands[at]]
            low, high = min(low, bands[at]), max(high, bands[at])
        for at in range(len(level)):
            level[at] = 10 * math.log10(1 + level[at] / (high + 1 - low))
        for first, stop in _divided(level, dip, head, tail):  # They come in order.
            loudest = 0.0
            for at in range(first, stop):
                loudest = max(loudest, loudness[at])
            while frames[since] < origin + first:
                since += 1
            runs[count, 0] = since
            while since < until and frames[since] < origin + stop:
                since += 1
            runs[count, 1], parts[count, POWER] = since, loudest
            parts[count, FIRST], parts[count, STOP] = origin + first, origin + stop
            count += 1
    return count


@numba.njit(cache=True, nogil=True)
def _describe(
    frames: np.ndarray,
    bands: np.ndarray,
    runs: np.ndarray,
    power: np.ndarray,
    ratios: np.ndarray,
    calm: np.ndarray,
    parts: np.ndarray,
    spectra: np.ndarray,
    is_sound: np.ndarray,
) -> None:
    """Fill in the rest of each part that is strong enough, and its energy in every band."""
    width = power.shape[1]
    for row in range(len(spectra)):
        part, spectrum, tops, mass, peak = parts[row], spectra[row], np.zeros(width), 0.0, 0
        for at in range(runs[row, 0], runs[row, 1]):
            frame, band = frames[at], bands[at]
            spectrum[band] += power[frame, band]
            tops[band] = max(tops[band], calm[frame, band])
            mass += ratios[frame, band]
        for band in range(width):
            peak = band if tops[band] > tops[peak] else peak
        top = tops[peak]
        is_sound[row] = top >= 10 ** (PEAK / 10) and mass >= 10 ** (LEAST_MASS / 10)
        if not is_sound[row]:
            continue
        part[LOW] = peak
        for band in range(width):
            if tops[band] >= top * 10 ** (-RISING / 10):
                part[LOW], part[HIGH] = min(part[LOW], band), band + 1
            else:
                spectrum[band] = 0
        first, before = int(part[FIRST]), 0.0
        earlier = range(max(first + BEFORE_FIRST, 0), max(first + BEFORE_STOP, 0))
        for frame in earlier:
            before += calm[frame, peak] / len(earlier)
        part[RISE], part[POWER] = 10 * math.log10(top), 10 * math.log10(part[POWER])
        part[ATTACK] = 10 * math.log10(max(top / max(before, 1.0), 1.0))


@numba.njit(cache=True, nogil=True)
def _divided(level: np.ndarray, dip: float, head: float, tail: float) -> list[tuple[int, int]]:
    """The frames of each part between deep valleys, trimmed to what is near its peak."""
    found, ahead, waiting = [], np.empty_like(level), [(0, len(level))]
    while waiting:
        first, stop = waiting.pop()
        peak = level[stop - 1]
        for at in range(stop - 1, first - 1, -1):
            peak = max(peak, level[at])
            ahead[at] = peak
        behind, valley, deepest = level[first], -1, dip
        for at in range(first, stop):
            behind = max(behind, level[at])
            rim = min(behind, ahead[at])
            depth = rim - level[at]
            if depth > deepest and depth > min(VALLEY_SHARE * rim, DEEP_VALLEY):
                valley, deepest = at, depth
        if valley >= 0:
            waiting.append((valley + 1, stop))
            waiting.append((first, valley))
            continue
        while level[first] < peak - head:
            first += 1
        while level[stop - 1] < peak - tail:
            stop -= 1
        found.append((first, stop))
    return found


def _gathered(
    parts: np.ndarray, spectra: np.ndarray, reach: float, echo: float, fading: float, pulsed: bool
) -> np.ndarray:
    """Which parts are events. From the loudest down, each takes in its own and hides its echoes."""
    reached = np.maximum.accumulate(parts[:, STOP])
    since = np.searchsorted(reached, parts[:, FIRST] - reach)
    until = np.searchsorted(parts[:, FIRST], parts[:, STOP] + reach, "right")
    order = np.argsort(-parts[:, POWER], stable=True)
    return _gather(parts, spectra, order, since, until, reach, echo, fading, pulsed)


@numba.njit(cache=True, nogil=True)
def _gather(
    parts: np.ndarray,
    spectra: np.ndarray,
    order: np.ndarray,
    since: np.ndarray,
    until: np.ndarray,
    reach: float,
    echo: float,
    fading: float,
    pulsed: bool,
) -> np.ndarray:
    kept = np.zeros(len(parts), np.bool_)
    for at in order:
        part, is_hidden = parts[at], False
        for other in range(since[at], until[at]):
            if not kept[other]:
                continue
            event = parts[other]
            weaker = event[RISE] - part[RISE]
            if _belongs(part, event):
                if abs(weaker) < MASKED:
                    event[FIRST] = min(event[FIRST], part[FIRST])
                    event[STOP] = max(event[STOP], part[STOP])
                event[LOW], event[HIGH] = min(event[LOW], part[LOW]), max(event[HIGH], part[HIGH])
                for band in range(spectra.shape[1]):
                    spectra[other, band] += spectra[at, band]
                is_hidden = True
                break
            gap = max(part[FIRST] - event[STOP], event[FIRST] - part[STOP], 0.0)
            is_fainter = event[POWER] - part[POWER] > echo + fading * gap / reach
            is_echo = is_fainter and _share_a_band(part, event)
            follows = pulsed or part[STOP] > event[FIRST]
            is_hidden |= gap <= reach and (weaker > SPLATTER or (is_echo and follows))
        kept[at] = not is_hidden
    return kept


@numba.njit(cache=True, nogil=True)
def _belongs(part: np.ndarray, event: np.ndarray) -> bool:
    own, whole = part[STOP] - part[FIRST], event[STOP] - event[FIRST]
    shared = min(part[STOP], event[STOP]) - max(part[FIRST], event[FIRST])
    is_led = abs(part[FIRST] - event[FIRST]) < SAME_ONSET * own or event[RISE] - part[RISE] > MASKED
    return bool(
        shared >= IN_STEP * (own + whole - shared)
        or (shared >= own / 2 and is_led)
        or (shared >= ENTANGLED * min(own, whole) and _share_a_band(part, event))
    )


@numba.njit(cache=True, nogil=True)
def _share_a_band(one: np.ndarray, other: np.ndarray) -> bool:
    shared = min(one[HIGH], other[HIGH]) - max(one[LOW], other[LOW])
    return bool(2 * shared > min(one[HIGH] - one[LOW], other[HIGH] - other[LOW]))
