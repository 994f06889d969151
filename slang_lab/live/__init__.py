"""Live sound: from a source to snips, detections and actions, with the code that runs on files."""

from .actions import annotate, save_clip
from .conditions import Count, Window
from .events import Event
from .pipeline import Pipeline
from .sources import arrays, pcm, replay, sound_card

__all__ = [
    "Count",
    "Event",
    "Pipeline",
    "Window",
    "annotate",
    "arrays",
    "pcm",
    "replay",
    "save_clip",
    "sound_card",
]
