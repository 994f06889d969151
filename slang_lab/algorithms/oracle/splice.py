"""Join pieces of other sound in the place of a query."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import soxr

from ...audio import Sound, Source

OVERLAP_SECONDS = 0.008
"""Long enough to hide a click, and short enough to keep an onset."""


def spliced(query: Source, pieces: Sequence[tuple[Source, float, float]]) -> Sound:
    """As long as `query`, with each piece as loud as what it stands for, and no click between.

    A piece is its source, where it begins there and where it begins in the query, in seconds.
    """
    rate = max(source.sample_rate for source, _, _ in pieces)
    result, model = np.zeros(round(query.duration * rate), np.float32), query.read()
    half = max(round(OVERLAP_SECONDS * rate / 2), 1)
    cuts = [-half, *(round(place * rate) for _, _, place in pieces[1:]), len(result) + half]
    for (source, start, place), begin, end in zip(pieces, cuts, cuts[1:], strict=False):
        places = np.arange(max(begin - half, 0), min(end + half, len(result)))
        samples = _read(source, start - place + places[0] / rate, len(places), rate)
        first, stop = (round(each * query.sample_rate / rate) for each in places[[0, -1]])
        gain = model[first : stop + 1].std() / max(samples.std(), 1e-12)
        ramp = np.minimum(places - begin + half, end + half - places) / (2 * half)
        result[places] += gain * np.minimum(ramp, 1) * (samples - samples.mean())
    return Sound(result, rate)


def _read(source: Source, start: float, count: int, rate: int) -> np.ndarray:
    """`count` samples at `rate`, with silence where the source has none."""
    first = round(start * source.sample_rate)
    stop = first + int(np.ceil(count * source.sample_rate / rate)) + 1
    samples = np.pad(source.read(max(first, 0), max(stop, 0)), (max(-first, 0), 0))
    if source.sample_rate != rate:
        samples = soxr.resample(samples, source.sample_rate, rate)
    return np.pad(samples[:count], (0, max(count - len(samples), 0)))
