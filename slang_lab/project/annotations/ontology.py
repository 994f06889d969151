"""A project's ontology, which every process sees and each edit saves."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd

from ...annotations import wordnet
from ...annotations.fields import as_labels
from ...annotations.ontology import DerivationRule, Ontology
from ..database import Database


class StoredOntology:
    """It begins as the starter vocabulary. `Ontology` describes the methods."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: tuple[int | None, Ontology] | None = None

    def __repr__(self) -> str:
        return repr(self.current)

    @property
    def current(self) -> Ontology:
        """The graph as it stands, for reading. Edits to it are not saved."""
        ((revision,),) = self._database.read("SELECT max(revision) FROM ontology")
        if self._cached is None or self._cached[0] != revision:
            self._cached = revision, _loaded(self._database.read("SELECT content FROM ontology"))
        return self._cached[1]

    @contextmanager
    def editing(self) -> Iterator[Ontology]:
        """Make several edits at once: all of them are saved, or none."""
        with self._database.write() as connection:
            ontology = _loaded(connection.execute("SELECT content FROM ontology").fetchall())
            yield ontology
            connection.execute("DELETE FROM ontology")
            connection.execute("INSERT INTO ontology VALUES (NULL, ?)", [ontology.to_json()])

    def expand(self, label: str | Iterable[str]) -> list[str]:
        """The label, then its synonyms and everything that is a kind of it."""
        return self.current.expand(label)

    def broader(self, label: str) -> list[str]:
        return self.current.broader(label)

    def synonyms(self, label: str) -> list[str]:
        return self.current.synonyms(label)

    def related(self, label: str) -> list[str]:
        return self.current.related(label)

    def shortest(self, label: str) -> float:
        return self.current.shortest(label)

    def links(self) -> pd.DataFrame:
        return self.current.links()

    @property
    def rules(self) -> list[DerivationRule]:
        return list(self.current.rules)

    def link(self, label: str, relation: str, other: str) -> None:
        """`relation` is "synonym", "is-a" or "related-to"."""
        with self.editing() as ontology:
            ontology.link(label, relation, other)

    def unlink(self, label: str, relation: str, other: str) -> None:
        with self.editing() as ontology:
            ontology.unlink(label, relation, other)

    def add_rule(self, label: str, parts: Iterable[str], *, within: float = 0.0) -> None:
        with self.editing() as ontology:
            ontology.add_rule(label, parts, within=within)

    def remove_rules(self, label: str) -> None:
        with self.editing() as ontology:
            ontology.remove_rules(label)

    def set_shortest(self, label: str, seconds: float) -> None:
        with self.editing() as ontology:
            ontology.set_shortest(label, seconds)

    def import_wordnet(
        self,
        labels: str | Iterable[str],
        *,
        under: str | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Link `labels` to their synonyms and broader terms in WordNet. Gives the new links.

        `under` picks their sense: a crane under "bird".
        """
        source = wordnet.WordNet(folder)
        with self.editing() as ontology:
            return wordnet.extend(ontology, as_labels(labels), source, under)


def _loaded(rows: list) -> Ontology:
    return Ontology.from_json(rows[0]["content"]) if rows else Ontology.starter()
