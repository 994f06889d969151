"""Whether anything can ever give the label that a rule waits for."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable

from .._base.errors import InputError, unknown
from ..annotations.ontology import Ontology
from ..models._common.event_model import EventModel
from .conditions import Count
from .stages import Condition


def given_by(conditions: Iterable[Condition], ontology: Ontology) -> set[str]:
    own = (each.labels if isinstance(each, EventModel) else [each.label] for each in conditions)
    return {label for each in own for label in each} | {rule.label for rule in ontology.rules}


def awaited_by(condition: Condition | str | None) -> list[str]:
    if isinstance(condition, Count):
        return [condition.of]
    return [condition] if isinstance(condition, str) else []


def unmet(awaited: Iterable[str], given: Collection[str], ontology: Ontology) -> list[str]:
    return [label for label in awaited if set(ontology.expand(label)).isdisjoint(given)]


def refuse_slip(label: str, given: Collection[str]) -> None:
    """Another label may yet be taught, or come with another detector. One so like a known label,
    or its letters in another order, is a slip of the keys."""
    folded = {each.casefold(): each for each in given}
    near = difflib.get_close_matches(label.casefold(), folded, n=1, cutoff=0.8)
    near += [each for each in folded if sorted(each) == sorted(label.casefold())]
    if near:
        raise InputError(f"Nothing here detects {label!r}. Did you mean {folded[near[0]]!r}?")


def refusal(label: str, given: Collection[str]) -> InputError:
    return InputError(f"A rule could never fire. {unknown('label', label, sorted(given))}")
