"""Another path to `StoredOntology`. Import it from `.annotations`."""

from .annotations import StoredOntology

__all__ = ["StoredOntology"]
