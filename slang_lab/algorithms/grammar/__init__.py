"""A stochastic grammar over labelled spans, and rules that derive labels from what co-occurs."""

from .bouts import Bouts, usual_gap
from .language import Language

__all__ = ["Bouts", "Language", "usual_gap"]
