"""Measurements of spans, as the map's colours and axes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .layout import HEIGHT

UNITS = {
    **dict.fromkeys(("peak_frequency", "start_frequency", "end_frequency", "fundamental"), "Hz"),
    **dict.fromkeys(("frequency_5", "frequency_95", "bandwidth"), "Hz"),
    **{"slope": "Hz/s", "snr": "dB", "level": "dB", "interval": "s", "duration": "s"},
}
UNMEASURED = -1.1  # Where a span without a value lies: beyond the low end of the axis.


def measures(spans: pd.DataFrame) -> list[str]:
    """What `sl.measure` has given these spans, and the level and duration that every point has."""
    numbers = spans.select_dtypes("number").dropna(axis=1, how="all")
    return [name for name in UNITS if name in {*numbers, "level", "duration"}]


def along(table: pd.DataFrame, names: list[str]) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """Places like a layout's for two columns, and each axis: a place is `(value - zero) * gain`."""
    values, sizes = table[names].to_numpy(float, na_value=np.nan), np.array([1, HEIGHT])
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    zeros, gains = (low + high) / 2, 2 * sizes / np.where(high > low, high - low, 1)
    places = np.where(np.isnan(values), UNMEASURED * sizes, (values - zeros) * gains)
    about = zip(names, zeros, gains, low, strict=True)
    return places, [
        {"name": name, "unit": UNITS[name], "zero": zero, "gain": gain, "least": least}
        for name, zero, gain, least in about
    ]
