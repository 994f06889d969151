"""Storage: a folder that holds what is known about a collection of recordings."""

from .project import Project, checked_project, openers
from .recording import Recording
from .span_audio import SOURCE_COLUMNS, SpanSource, audio_of, audio_of_each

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
