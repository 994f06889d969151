"""Typed snip patterns, such as `k3 m1|m2 ? p *0.5 =c4`. A mined pattern's text is one too."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..._base.errors import InputError
from ...snips import Codebook
from .matching import PATTERN_MASS

MOST_CHARACTERS = 2000
MOST_STEPS = 64
"""A mined pattern is matched with a bit for each step, in one 64-bit word."""
DEFAULT_GAP = 1.0
"""Seconds, for a bare `*`."""
LONGEST_GAP = 60.0
"""Seconds. The automaton keeps a queue as long as a gap."""

_SECONDS = r"([0-9]+\.?[0-9]*|\.[0-9]+)"
_GAP = re.compile(rf"\*(?:(?:{_SECONDS}-)?{_SECONDS}s?)?")


@dataclass(frozen=True, eq=False)
class PatternStep:
    """One word of a pattern. It matches runs: stretches of frames with the same snip."""

    accepts: np.ndarray
    """Which snips match."""
    repeats: bool = True
    """Whether it takes further runs that match, each after at most one stray run."""
    strays: int = 1
    """How many runs may lie between the step before and this one."""
    gap: tuple[int, int] | None = None
    """In place of `strays`: the fewest and the most frames since the step before."""


def parse(text: str, codebook: Codebook, *, mass: float = PATTERN_MASS) -> list[PatternStep]:
    """The steps of a typed pattern, whose words are separated by spaces.

    `k3` is a snip or any in its halo, `=k3` that snip alone, `k` any snip with that letter, `_`
    silence, `k3|m1` either, and `?` any one run. `*` is a gap of up to a second, `*0.5` of up to
    0.5 s, and `*0.2-0.5` of 0.2 to 0.5 s.
    """
    if not isinstance(text, str):
        raise InputError(f"A pattern is text, such as 'k3 ? m1', not {type(text).__name__}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A pattern has at most {MOST_CHARACTERS:,} characters.")
    words, halos = text.split(), codebook.halos(mass)
    is_gap = [word.startswith("*") for word in words]
    if not 1 <= is_gap.count(False) <= MOST_STEPS:
        raise InputError(f"A pattern has 1 to {MOST_STEPS} snips, not {is_gap.count(False)}.")
    steps: list[PatternStep] = []
    gap = None
    for at, word in enumerate(words):
        try:
            if is_gap[at]:
                if not steps or gap or at == len(words) - 1:
                    raise InputError("A gap goes between two snips.")
                gap = _gap(word, codebook.grid.hop)
                continue
            accepts = np.any([_accepted(each, codebook, halos) for each in word.split("|")], axis=0)
        except InputError as error:
            raise InputError(f"Word {at + 1} of the pattern, {word!r}: {error}") from None
        counted = "?" in words[max(at - 1, 0) : at + 1]  # Strays would blur what `?` counts.
        steps.append(PatternStep(accepts, word != "?", 0 if counted else 1, gap))
        gap = None
    return steps


def _accepted(choice: str, codebook: Codebook, halos: np.ndarray) -> np.ndarray:
    letters = codebook.letters
    if choice == "?":
        return np.ones(len(letters), bool)
    if choice.startswith("="):
        return np.arange(len(letters)) == codebook.index(choice[1:])
    family = letters.astype("U1") == choice
    return family if family.any() and choice not in letters else halos[codebook.index(choice)]


def _gap(word: str, hop: float) -> tuple[int, int]:
    found = _GAP.fullmatch(word)
    if not found:
        raise InputError("A gap is written `*`, `*0.5` or `*0.2-0.5`, in seconds.")
    least, most = float(found[1] or 0), float(found[2] or DEFAULT_GAP)
    if not least <= most <= LONGEST_GAP:
        raise InputError(f"A gap goes from its shorter to its longer end, up to {LONGEST_GAP:g} s.")
    return round(least / hop), round(most / hop)
