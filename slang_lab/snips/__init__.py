"""Alphabets of snips: learning codebooks, writing sound as snips, and the network between them."""

from .codebook import Codebook
from .convert import Merged, Translation, merge, translate
from .learn import learn_snipper, size_curve
from .letters import SILENCE
from .network import network, write_graphml
from .sequence import Snips
from .snipper import Snipper, SnipStream

__all__ = [
    "SILENCE",
    "Codebook",
    "Merged",
    "SnipStream",
    "Snipper",
    "Snips",
    "Translation",
    "learn_snipper",
    "merge",
    "network",
    "size_curve",
    "translate",
    "write_graphml",
]
