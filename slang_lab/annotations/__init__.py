"""Label files, the annotation calculus and the ontology, all on plain tables of spans."""

from .ontology import Ontology

__all__ = ["Ontology"]
