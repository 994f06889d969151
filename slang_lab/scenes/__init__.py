"""Scenes: where the background changes, and which stretches are the same place."""

from .timelines import clock_seconds, recorders, timelines
from .visiting import TYPICAL_SECONDS, visits

__all__ = ["TYPICAL_SECONDS", "clock_seconds", "recorders", "timelines", "visits"]
