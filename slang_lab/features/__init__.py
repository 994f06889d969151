"""From samples to feature vectors: the grid of frames, the chunker and the featurizers."""

from .band import choose_grid as choose_grid
from .band import coverage as coverage
from .band import reaches as reaches
from .band import survey as survey
from .chunker import Chunker as Chunker
from .chunker import chunk as chunk
from .featurizers import DEFAULT_ALPHABETS as DEFAULT_ALPHABETS
from .featurizers import FEATURIZERS as FEATURIZERS
from .featurizers import Featurizer, extract
from .featurizers import default_alphabets as default_alphabets
from .featurizers import featurizer as featurizer
from .frames import Frames as Frames
from .grid import PRESETS as PRESETS
from .grid import Grid

# The other names serve the layers above, and are no promise to users.
__all__ = ["Featurizer", "Grid", "extract"]
