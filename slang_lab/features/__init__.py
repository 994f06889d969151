"""From samples to feature vectors: the grid of frames, the chunker and the featurizers."""

from .band import BandChoice, choose_grid, coverage, reaches, survey
from .chunker import Chunker, chunk
from .featurizers import (
    DEFAULT_ALPHABETS,
    FEATURIZERS,
    Featurizer,
    default_alphabets,
    extract,
    featurizer,
)
from .frames import Frames
from .grid import PRESETS, Grid

__all__ = [
    "DEFAULT_ALPHABETS",
    "FEATURIZERS",
    "PRESETS",
    "BandChoice",
    "Chunker",
    "Featurizer",
    "Frames",
    "Grid",
    "choose_grid",
    "chunk",
    "coverage",
    "default_alphabets",
    "extract",
    "featurizer",
    "reaches",
    "survey",
]
