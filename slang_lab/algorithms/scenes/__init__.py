"""Scenes: where the background changes, and which stretches are the same place."""

from .segmentation import TYPICAL_SECONDS, visits
from .sharing import shared_backgrounds
from .timelines import clock_seconds, recorders, timelines

__all__ = [
    "TYPICAL_SECONDS",
    "clock_seconds",
    "recorders",
    "shared_backgrounds",
    "timelines",
    "visits",
]
