"""Topics: mixtures of snips that explain windows of sound, and the stretches that each leads."""

from ..common.plsa import fit, fold_in
from .windows import Windows

__all__ = ["Windows", "fit", "fold_in"]
