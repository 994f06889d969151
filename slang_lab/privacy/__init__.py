"""Keep speech out of what is shared. What cannot be screened is withheld."""

from ._export import export
from ._screen import screen, withholds

__all__ = ["export", "screen", "withholds"]
