"""What a project keeps of annotations and their meaning. `slang_lab.annotations` has the logic."""

from .interface import Annotations
from .ontology import StoredOntology

__all__ = ["Annotations", "StoredOntology"]
