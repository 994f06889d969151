"""What labels mean: how they are linked, what they add up to, and how short they can be."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from .._base import checks
from .._base.errors import InputError, unknown
from .fields import as_labels, tidy

SYNONYM, IS_A, RELATED = "synonym", "is-a", "related-to"
RELATIONS = (SYNONYM, IS_A, RELATED)
DEFAULT_SHORTEST = 1.0

Link = tuple[str, str, str]


@dataclass(frozen=True)
class DerivationRule:
    """Where all of `parts` sound, with gaps of at most `within` seconds, there is `label`."""

    label: str
    parts: tuple[str, ...]
    within: float = 0.0

    def __str__(self) -> str:
        return f"{' + '.join(self.parts)} -> {self.label}"


class Ontology:
    """A graph of labels. They match exactly, as text: "Dog" is not "dog" until it is linked.

    >>> ontology = Ontology()
    >>> ontology.link("dog", "is-a", "animal")
    >>> ontology.expand("animal")
    ['animal', 'dog']
    """

    def __init__(self) -> None:
        self._links: dict[Link, None] = {}
        self._below: defaultdict[str, set[str]] = defaultdict(set)
        self._above: defaultdict[str, set[str]] = defaultdict(set)
        self._shortest: dict[str, float] = {}
        self.rules: list[DerivationRule] = []

    @classmethod
    def starter(cls) -> Ontology:
        """A small vocabulary of everyday sounds."""
        return cls.from_json(Path(__file__).with_name("starter.json").read_text("utf-8"))

    def __repr__(self) -> str:
        return f"<Ontology: {len(self._links):,} links, {len(self.rules):,} rules>"

    def link(self, label: str, relation: str, other: str) -> None:
        """`relation` is "synonym", "is-a" or "related-to"."""
        link = _link(label, relation, other)
        if link not in self._links and self._closes_a_loop(*link):
            raise InputError(
                f"{label!r} {relation} {other!r} would make a label a kind of itself. "
                "`unlink` the opposite link first."
            )
        self._insert(link)

    def unlink(self, label: str, relation: str, other: str) -> None:
        link = _link(label, relation, other)
        if link not in self._links:
            raise InputError(f"There is no link {label!r} {relation} {other!r}.")
        del self._links[link]
        for lower, upper in _edges(link):
            self._below[upper].discard(lower)
            self._above[lower].discard(upper)

    def links(self) -> pd.DataFrame:
        return pd.DataFrame(list(self._links), columns=["label", "relation", "other"], dtype=str)

    def expand(self, label: str | Iterable[str]) -> list[str]:
        """The label, then its synonyms and everything that is a kind of it."""
        return _reached(as_labels(label), self._below)

    def broader(self, label: str) -> list[str]:
        """The label, then its synonyms and everything that it is a kind of, the nearest first."""
        return _reached([tidy(label)], self._above)

    def synonyms(self, label: str) -> list[str]:
        """The label, then the others that mean the same."""
        above = self.broader(label)
        return [each for each in above if above[0] in self.broader(each)]

    def related(self, label: str) -> list[str]:
        same = set(self.synonyms(label))
        pairs = [{a, b} for a, relation, b in self._links if relation == RELATED]
        return sorted({each for pair in pairs if pair & same for each in pair} - same)

    def add_rule(self, label: str, parts: Iterable[str], *, within: float = 0.0) -> None:
        """Derive `label` where all of `parts` sound together, or at most `within` seconds apart."""
        rule = DerivationRule(
            label := tidy(label), tuple(sorted(as_labels(parts))), checks.seconds("within", within)
        )
        if not label or not rule.parts or "" in rule.parts or label in rule.parts:
            raise InputError(f"A rule needs a label and other labels as its parts, not {rule}.")
        others = [each for each in self.rules if (each.label, each.parts) != (label, rule.parts)]
        self.rules = [*others, rule]

    def remove_rules(self, label: str) -> None:
        """Remove every rule that derives `label`."""
        labels = [rule.label for rule in self.rules]
        if label not in labels:
            raise unknown("rule for", label, labels)
        self.rules = [rule for rule in self.rules if rule.label != label]

    def shortest(self, label: str) -> float:
        """The seconds that a part must last to still be `label`, inherited where not stated."""
        stated = (self._shortest[each] for each in self.broader(label) if each in self._shortest)
        return next(stated, DEFAULT_SHORTEST)

    def set_shortest(self, label: str, seconds: float) -> None:
        """State the shortest part that is still `label`. `math.inf` means only the whole."""
        self._shortest[tidy(label)] = checks.seconds("The shortest part", seconds, endless=True)

    def to_json(self) -> str:
        shortest = {name: None if s == math.inf else s for name, s in self._shortest.items()}
        rules = [asdict(rule) for rule in self.rules]
        links: dict[str, dict[str, list[str]]] = {relation: {} for relation in RELATIONS}
        for label, relation, other in self._links:
            links[relation].setdefault(other, []).append(label)
        return json.dumps({"links": links, "rules": rules, "shortest": shortest})

    @classmethod
    def from_json(cls, text: str) -> Ontology:
        stored, ontology = json.loads(text), cls()
        for relation, groups in stored["links"].items():
            for other, labels in groups.items():
                for label in labels:
                    ontology._insert(_link(label, relation, other))
        for rule in stored["rules"]:
            ontology.add_rule(**rule)
        for label, seconds in stored["shortest"].items():
            ontology.set_shortest(label, math.inf if seconds is None else seconds)
        return ontology

    def _insert(self, link: Link) -> None:
        self._links[link] = None
        for lower, upper in _edges(link):
            self._below[upper].add(lower)
            self._above[lower].add(upper)

    def _closes_a_loop(self, label: str, relation: str, other: str) -> bool:
        if relation == RELATED:
            return False
        downward = label in self.broader(other)
        return downward if relation == IS_A else downward != (other in self.broader(label))


def _link(label: str, relation: str, other: str) -> Link:
    checks.choice("relation", relation, RELATIONS)
    label, other = tidy(label), tidy(other)
    if not label or not other or label == other:
        raise InputError(f"A link joins two different labels, not {label!r} and {other!r}.")
    return (
        (label, relation, other) if relation == IS_A or label < other else (other, relation, label)
    )


def _edges(link: Link) -> list[tuple[str, str]]:
    """The pairs (narrower, broader) that a link states."""
    label, relation, other = link
    return {IS_A: [(label, other)], SYNONYM: [(label, other), (other, label)]}.get(relation, [])


def _reached(labels: list[str], edges: dict[str, set[str]]) -> list[str]:
    queue, seen = list(labels), set(labels)
    for label in queue:
        new = sorted(edges.get(label, set()) - seen)
        queue += new
        seen.update(new)
    return queue
