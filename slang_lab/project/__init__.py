"""Storage: a folder that holds what is known about a collection of recordings."""

from ..spans import SOURCE_COLUMNS
from .project import Project, checked_project, openers
from .recording import Recording
from .span_audio import SpanSource, audio_of, audio_of_each

__all__ = [
    "SOURCE_COLUMNS",
    "Project",
    "Recording",
    "SpanSource",
    "audio_of",
    "audio_of_each",
    "checked_project",
    "openers",
]
