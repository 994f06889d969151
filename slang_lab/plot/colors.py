"""Colours that stay apart for colour-blind readers."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

# Okabe and Ito's palette without black, then four more. None is lost on a dark page.
CATEGORIES = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#7766CC", "#999933", "#AA3377", "#44AA99"),
)
RAMPS = {
    "dark": "#08070f #1f1147 #55157a #8f2a7c #cc4468 #f47a52 #fdbd72 #fdf8c4",
    "light": "#ffffff #eef3dc #bfe3c0 #6fc3bd #3198bd #2563a8 #22307f #0a0f33",
}
"""A spectrogram's colours in each theme, as widgets/_base/picture.js has them."""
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


def label_hues(labels: Iterable[object], first: Iterable[str] = ()) -> dict[str, int]:
    """Each label's place in `CATEGORIES`, counting on past the end where they are too few.

    Its spelling decides, so that it has one colour everywhere, and U1, U2 and so on take them in
    turn. Where two want the same, the later takes the next that is free, and the project's own
    labels come `first`.
    """
    hues: dict[str, int] = {}
    count, taken = len(CATEGORIES), set[int]()
    for label in dict.fromkeys([*first, *sorted(map(str, labels), key=_numbered)]):
        _, number, stem = _numbered(label)
        full, wanted = len(hues) // count * count, zlib.crc32(stem.encode(errors="replace"))
        wanted += number
        choices = (full + (wanted + step) % count for step in range(count))
        hues[label] = next(each for each in choices if each not in taken)
        taken.add(hues[label])
    return hues


def _numbered(label: str) -> tuple[bool, int, str]:
    """Sorts U2 before U10, and both before a label with no number."""
    match = re.fullmatch(r"(\D+)(\d{1,3})", label)
    return (False, int(match[2]), match[1]) if match else (True, 0, label)


@lru_cache(maxsize=16)
def snip_colors(size: int) -> np.ndarray:
    """Shape (size, 3), uint8. Neighbours in an alphabet sound alike, and so look alike."""
    places = np.linspace(0, len(_RAMP) - 1, size - 1)
    ramp = np.column_stack([np.interp(places, np.arange(len(_RAMP)), each) for each in _RAMP.T])
    return np.vstack([SILENCE_COLOR, ramp]).round().astype(np.uint8)


def css_colors(size: int) -> list[str]:
    return [f"#{red:02x}{green:02x}{blue:02x}" for red, green, blue in snip_colors(size)]
