"""A pretrained model's vectors for windows of sound. No runtime is imported until one is run."""

from .embedder import Embedder as Embedder
from .windows import Embedding as Embedding
