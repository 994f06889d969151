"""The half of `Grammar` that derives labels from snips, and activities from labels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import pandas as pd

from ... import spans as span_tables
from ..._base import checks
from ..._base.errors import InputError, NotLearnedError
from ...algorithms.grammar import association_rules
from ...annotations import fields
from ...project import Project

COLUMNS = ["label", "parts", "within", "probability", "count"]


class Associations:
    def __init__(self, min_count: int) -> None:
        self.min_count = min_count
        self._on_snips: dict[str, list[association_rules.Derivation]] = {}
        self._on_labels: dict[str, list[association_rules.Derivation]] = {}
        self._alphabets: dict[str, tuple[object, int]] = {}

    def associate(
        self,
        project: Project,
        labels: str | Iterable[str],
        *,
        parts: str | pd.DataFrame = "snips",
        within: float = 0.0,
        min_probability: float = 0.8,
    ) -> Self:
        """Learn rules that derive each of `labels` from what occurs with it in reviewed regions.

        `parts` is "snips", "labels" for the other true labels, or spans such as units. Two parts
        occur together when they are at most `within` seconds apart.
        """
        within, store = checks.seconds("within", within), project.annotations
        checks.number("min_probability", min_probability, 0, 1, above=True, below=True)
        if isinstance(parts, str) and parts not in ("snips", "labels"):
            raise InputError(f'parts is "snips", "labels" or a table of spans, not {parts!r}.')
        lessons = []
        for label in fields.as_labels(labels):
            events, reviewed = store.truth(label=label), store.reviewed(label=label)
            if events.empty or reviewed.empty:
                raise InputError(
                    f"Rules for {label!r} need some of its spans, in a region that is reviewed for "
                    "it. Use `annotations.mark_reviewed`, or read labels with `complete=True`."
                )
            limits = (within, self.min_count, min_probability)
            lessons.append(association_rules.RuleTarget(label, events, reviewed, *limits))
        if isinstance(parts, str) and parts == "snips":
            corpus = project.corpus()
            for lesson in lessons:
                self._on_snips[lesson.label] = association_rules.from_snips(lesson, corpus)
                self._alphabets[lesson.label] = project.path, project.version.id
        else:
            spans = store.truth() if isinstance(parts, str) else labelled(parts)
            for lesson in lessons:
                rules = association_rules.from_labels(lesson, spans, project.ontology.current)
                self._on_labels[lesson.label] = rules
        return self

    @property
    def derivations(self) -> pd.DataFrame:
        """A row per rule: of the `count` times that its `parts` were together, the share that was
        in `label`."""
        groups = [*self._on_labels.values(), *self._on_snips.values()]
        return pd.DataFrame([vars(rule) for rules in groups for rule in rules], columns=COLUMNS)

    def derive(self, project: Project, spans: pd.DataFrame | None = None) -> pd.DataFrame:
        """The spans that the rules give, each with its `rule`. Nothing is stored.

        Rules on labels work on `spans`, by default the true ones, and on what the snips gave.
        """
        if not (self._on_snips or self._on_labels):
            raise NotLearnedError("There are no derivations yet. Run `associate` first.")
        if any(each != (project.path, project.version.id) for each in self._alphabets.values()):
            raise InputError("These rules are for other alphabets. Run `associate` again.")
        corpus = project.corpus() if self._on_snips else []
        found = [
            association_rules.apply_to_snips(each, corpus)
            for each in self._on_snips.values()
            if each
        ]
        if rules := [rule for each in self._on_labels.values() for rule in each]:
            given = project.annotations.truth() if spans is None else labelled(spans)
            known = _joined([given, *found])
            found.append(association_rules.apply_to_labels(rules, known, project.ontology.current))
        return _joined(found).sort_values(["recording", "start"], ignore_index=True)


def labelled(spans: pd.DataFrame) -> pd.DataFrame:
    """The spans that have a label, checked."""
    table = fields.checked(fields.as_table(spans))
    return table[table["label"] != ""]


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [each.dropna(axis=1, how="all") for each in tables if len(each)]
    return pd.concat(filled, ignore_index=True) if filled else span_tables.table(origin="", rule="")
