"""Label files, the annotation calculus and the ontology, all on plain tables of spans."""

from .ontology import Ontology as Ontology

# Users reach all of this through `project.annotations` and `project.ontology`.
__all__: list[str] = []
