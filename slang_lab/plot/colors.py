"""Colours that stay apart for colour-blind readers."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

# Okabe and Ito's palette without black, then four of Paul Tol's.
CATEGORIES = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
SILENCE_COLOR = (128, 128, 128)
# Blue through yellow to purple, with lightness rising and falling, so that no red-green
# difference has to carry the order.
_RAMP = np.array(
    [
        (38, 50, 130),
        (0, 114, 178),
        (86, 180, 233),
        (150, 215, 190),
        (240, 228, 66),
        (230, 159, 0),
        (205, 85, 20),
        (140, 35, 85),
    ]
)


@lru_cache(maxsize=16)
def snip_colors(size: int) -> np.ndarray:
    """Shape (size, 3), uint8. Neighbours in an alphabet sound alike, and so look alike."""
    places = np.linspace(0, len(_RAMP) - 1, size - 1)
    ramp = np.column_stack([np.interp(places, np.arange(len(_RAMP)), each) for each in _RAMP.T])
    return np.vstack([SILENCE_COLOR, ramp]).round().astype(np.uint8)


def css_colors(size: int) -> list[str]:
    return [f"#{red:02x}{green:02x}{blue:02x}" for red, green, blue in snip_colors(size)]
