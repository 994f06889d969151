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

        This needs no `fit`.

        Parameters
        ----------
        project : Project
            It must have spans of each label, in regions that are reviewed for it.
        labels : str or list of str
            The labels to derive.
        parts : {"snips", "labels"} or pandas.DataFrame, default "snips"
            What rules are made of: snips, the other true labels, or spans such as units.
        within : float, default 0
            Two parts occur together if they are at most this many seconds apart.
        min_probability : float, default 0.8
            The share of its cases in which a rule must be right, between 0 and 1.

        Returns
        -------
        Grammar
            This one, with the new rules in `derivations`.
        """
        within, store = checks.seconds("within", within), project.annotations
        checks.number("min_probability", min_probability, 0, 1, above=True, below=True)
        if isinstance(parts, str) and parts not in ("snips", "labels"):
            raise InputError(f'parts is "snips", "labels" or a table of spans, not {parts!r}.')
        targets = []
        for label in fields.as_labels(labels):
            events, reviewed = store.truth(label=label), store.reviewed(label=label)
            if events.empty or reviewed.empty:
                raise InputError(
                    f"Rules for {label!r} need some of its spans, in a region that is reviewed for "
                    "it. Use `annotations.mark_reviewed`, or read labels with `complete=True`."
                )
            limits = (within, self.min_count, min_probability)
            targets.append(association_rules.RuleTarget(label, events, reviewed, *limits))
        if isinstance(parts, str) and parts == "snips":
            corpus = project.corpus()
            for target in targets:
                self._on_snips[target.label] = association_rules.from_snips(target, corpus)
                self._alphabets[target.label] = project.path, project.version.id
        else:
            spans = store.truth() if isinstance(parts, str) else labelled(parts)
            for target in targets:
                rules = association_rules.from_labels(target, spans, project.ontology.current)
                self._on_labels[target.label] = rules
        return self

    @property
    def derivations(self) -> pd.DataFrame:
        """A row per rule: of the `count` times that its `parts` were together, the share that was
        in `label`."""
        groups = [*self._on_labels.values(), *self._on_snips.values()]
        return pd.DataFrame([vars(rule) for rules in groups for rule in rules], columns=COLUMNS)

    def derive(self, project: Project, spans: pd.DataFrame | None = None) -> pd.DataFrame:
        """The spans that the rules give, each with its `rule`. Nothing is stored.

        Parameters
        ----------
        project : Project
            For rules on snips, the one that they were learned from, with the same alphabets.
        spans : pandas.DataFrame, optional
            What rules on labels work on, besides what the snips gave. By default the true
            annotations.

        Returns
        -------
        pandas.DataFrame
            Spans with the derived `label`, the probability of its rule as `score`, `origin` and
            `rule`.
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
