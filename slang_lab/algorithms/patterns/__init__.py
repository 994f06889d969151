"""Patterns of snips: mining them, and matching them through halos."""

from .matching import PATTERN_MASS
from .mining import Pattern, mine

__all__ = ["PATTERN_MASS", "Pattern", "mine"]
