"""Scenes: where the background changes, and which stretches are the same place."""

from .timelines import recorders, timelines
from .visiting import TYPICAL_SECONDS, visits

__all__ = ["TYPICAL_SECONDS", "recorders", "timelines", "visits"]
