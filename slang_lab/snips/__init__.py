"""Alphabets of snips: learning codebooks, writing sound as snips, and the network between them."""

from .codebook import Codebook as Codebook
from .convert import merge, translate
from .encoder import Encoder as Encoder
from .encoder import FeatureEncoder as FeatureEncoder
from .encoder import Rows as Rows
from .learn import learn_snipper as learn_snipper
from .learn import size_curve as size_curve
from .letters import SILENCE as SILENCE
from .network import network as network
from .network import write_graphml
from .snipper import Snipper as Snipper
from .snipper import Snips as Snips

# The other names serve the layers above, and are no promise to users.
__all__ = ["merge", "translate", "write_graphml"]
