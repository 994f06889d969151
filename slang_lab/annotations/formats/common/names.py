"""Labels as tools spell them: several in one cell, and a species under two names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from contextlib import suppress

_TWO_NAMES = re.compile(r"([A-Z][a-z]+ [a-z-]+)(?:, |_)(.+)")
_TWICE = re.compile(r"(.+)(?:, |_)\1")
_LATIN = re.compile(r"(?:[aiox]|[aeiouynp]s|um|ae|or)$")
_COMMA = re.compile("[,;|]")
_SURE_COMMA = re.compile(r"[;|]|,(?! [A-Z][a-z])")
"""Not the comma of "Owl, Tawny"."""
LONGEST_LIST = 2_000


def several(cells: Iterable[str], *, every_comma: bool = False) -> dict[str, list[str]]:
    """The labels in each cell. A doubtful comma separates only labels that also stand alone."""
    found, cells = {}, set(cells)
    for cell in cells:
        parts = _tidied(_COMMA.split(cell))
        if not (every_comma or cells.issuperset(parts)):
            parts = _tidied(_SURE_COMMA.split(cell))
        found[cell] = (parts or [""]) if (listed := as_list(cell)) is None else listed
    return found


def as_list(cell: str) -> list[str] | None:
    """The labels in a cell such as ['wren', 'robin'], which is how pandas saves a list."""
    if re.match(r"""\[(?:['"]|\]$)""", cell) and len(cell) <= LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError):
            labels = ast.literal_eval(cell)
            if isinstance(labels, list) and all(isinstance(each, str) for each in labels):
                return _tidied(labels)
    return None


def common_names(labels: Iterable[str], *, sure: bool) -> dict[str, tuple[str, str]]:
    """The common and scientific name in each label such as "Strix aluco_Tawny Owl" or "Dog_Dog".

    Unless the labels are `sure` to be BirdNET's, most must look Latin and no common name may come
    twice, so that "Great tit_song" stays as it is.
    """
    labels = set(labels)
    pairs = {x: (match[2], match[1]) for x in labels if (match := _TWO_NAMES.fullmatch(x))}
    latin = sum(bool(_LATIN.search(scientific)) for _, scientific in pairs.values())
    is_distinct = len({common for common, _ in pairs.values()}) == len(pairs)
    is_named = all(common[0].isupper() for common, _ in pairs.values())
    if not (sure or (2 * latin > len(pairs) and is_distinct and is_named)):
        return {}
    twice = {
        x: (m[1], m[1]) for x in labels if len(x) < LONGEST_LIST and (m := _TWICE.fullmatch(x))
    }
    return pairs | twice if sure or pairs else {}


def _tidied(parts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))
