"""Keep speech out of what is shared. What cannot be screened is withheld."""

from .exporting import export
from .screening import screen, withholds

__all__ = ["export", "screen", "withholds"]
