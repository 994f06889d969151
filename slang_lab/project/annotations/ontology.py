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
    """What labels mean: how they are linked, what they add up to, and how short they can be.

    It begins as a starter vocabulary of everyday sounds. Each edit is saved at once. Labels match
    exactly, so "Dog" is not "dog" until they are linked.

    Examples
    --------
    >>> ontology = project.ontology
    >>> ontology.link("beagle", "is-a", "dog")
    >>> ontology.expand("dog"), ontology.broader("beagle"), ontology.synonyms("dog")
    >>> ontology.related("rain"), ontology.links()
    >>> ontology.unlink("beagle", "is-a", "dog")
    >>> ontology.add_rule("squall", ["wind", "rain"], within=30)
    >>> ontology.remove_rules("squall")
    >>> ontology.set_shortest("purr", 0.5)
    >>> ontology.import_wordnet(["crane"], under="bird")
    """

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
        """Everything that a label includes.

        Parameters
        ----------
        label : str or list of str
            One label or several.

        Returns
        -------
        list of str
            The label, then its synonyms and everything that is a kind of it.
        """
        return self.current.expand(label)

    def broader(self, label: str) -> list[str]:
        """Everything that a label is a kind of.

        Parameters
        ----------
        label : str
            Any label.

        Returns
        -------
        list of str
            The label, then its synonyms and broader terms, the nearest first.
        """
        return self.current.broader(label)

    def synonyms(self, label: str) -> list[str]:
        """The labels that mean the same.

        Parameters
        ----------
        label : str
            Any label.

        Returns
        -------
        list of str
            The label, then its synonyms.
        """
        return self.current.synonyms(label)

    def related(self, label: str) -> list[str]:
        """The labels that are linked to a label, or to a synonym, as "related-to".

        Parameters
        ----------
        label : str
            Any label.

        Returns
        -------
        list of str
            In alphabetical order.
        """
        return self.current.related(label)

    def shortest(self, label: str) -> float:
        return self.current.shortest(label)

    def links(self) -> pd.DataFrame:
        """Every link.

        Returns
        -------
        DataFrame
            `label`, `relation` and `other`.
        """
        return self.current.links()

    @property
    def rules(self) -> list[DerivationRule]:
        """The rules from which `annotations.derive` makes new spans."""
        return list(self.current.rules)

    def link(self, label: str, relation: str, other: str) -> None:
        """Link two labels. A link that would make a label a kind of itself is refused.

        Parameters
        ----------
        label : str
            For "is-a", the narrower label.
        relation : {"synonym", "is-a", "related-to"}
            How they are linked.
        other : str
            For "is-a", the broader label.
        """
        with self.editing() as ontology:
            ontology.link(label, relation, other)

    def unlink(self, label: str, relation: str, other: str) -> None:
        """Remove a link.

        Parameters
        ----------
        label : str
            For "is-a", the narrower label.
        relation : {"synonym", "is-a", "related-to"}
            How they are linked.
        other : str
            For "is-a", the broader label.
        """
        with self.editing() as ontology:
            ontology.unlink(label, relation, other)

    def add_rule(self, label: str, parts: Iterable[str], *, within: float = 0.0) -> None:
        """Say that where some labels sound together, another holds.

        Parameters
        ----------
        label : str
            What `annotations.derive` calls the new spans.
        parts : list of str
            The labels that must all sound, or their kinds.
        within : float, default 0
            The seconds that may lie between the parts.
        """
        with self.editing() as ontology:
            ontology.add_rule(label, parts, within=within)

    def remove_rules(self, label: str) -> None:
        """Remove every rule that derives a label.

        Parameters
        ----------
        label : str
            The derived label.
        """
        with self.editing() as ontology:
            ontology.remove_rules(label)

    def set_shortest(self, label: str, seconds: float) -> None:
        """State how short a part of a span can be and still have its label.

        Parameters
        ----------
        label : str
            Its synonyms and kinds inherit this, unless they state their own.
        seconds : float
            Infinity means only the whole span. A label that states none has 1 s.
        """
        with self.editing() as ontology:
            ontology.set_shortest(label, seconds)

    def import_wordnet(
        self,
        labels: str | Iterable[str],
        *,
        under: str | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Link nouns to their synonyms and broader terms in WordNet.

        Parameters
        ----------
        labels : str or list of str
            The labels to look up.
        under : str, optional
            A broader term that picks their sense, as "bird" does for a crane. By default a label
            keeps the sense that it has in the ontology, or else takes its commonest.
        folder : str or Path, optional
            WordNet's database files. By default $WNSEARCHDIR, /usr/share/wordnet and
            ~/nltk_data/corpora/wordnet are tried.

        Returns
        -------
        DataFrame
            The new links, as `label`, `relation` and `other`.
        """
        source = wordnet.WordNet(folder)
        with self.editing() as ontology:
            return wordnet.extend(ontology, as_labels(labels), source, under)


def _loaded(rows: list) -> Ontology:
    return Ontology.from_json(rows[0]["content"]) if rows else Ontology.starter()
