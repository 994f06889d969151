"""Checks of the numbers that mining takes."""

from __future__ import annotations

import math
from numbers import Integral, Real

from ..._base.errors import InputError


def whole(name: str, value: int, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= value <= most:
        limit = "" if most == math.inf else f" to {most:,}"
        raise InputError(f"{name} must be a whole number from {least}{limit}, not {value!r}.")
    return int(value)


def seconds(name: str, value: float, least: float, most: float = 86_400) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:
        raise InputError(f"{name} must be from {least:.3g} to {most:,g} seconds, not {value!r}.")
    return float(value)
