"""Units: sounds that recur, cut from their background and grouped into types."""

from .clustering import halves
from .vocabulary import UNKNOWN, Transcript, Vocabulary, discover

__all__ = ["UNKNOWN", "Transcript", "Vocabulary", "discover", "halves"]
