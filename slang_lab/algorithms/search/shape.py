"""The same shape: the stretches whose picture on the staves matches some examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...snips import Snips
from ...snips.staves import HEIGHT
from ..templates.adaptation import adapt
from ..templates.examples import Example, chance_level
from ..templates.matcher import EXAMPLE, TemplateMatcher
from ..templates.shortlist import SHORTLIST
from .stretches import Hit

SPELLED_RUNS = 12


class ShapeHits(NamedTuple):
    hits: list[Hit]
    band: np.ndarray
    """In hertz."""
    is_chance: bool
    left_out: np.ndarray
    """The score of each example from the others, if there are several."""


def same_shape(
    corpus: Sequence[Snips],
    examples: Sequence[Example],
    rejections: Sequence[Example],
    k: int,
    spare: int = 0,
) -> ShapeHits:
    """With up to `spare` more hits than `k`, as far as the shortlist goes."""
    staves = examples[0].snips.snipper.staves
    assert staves is not None
    adapted = adapt(staves, corpus, examples, rejections, shortlist=max(SHORTLIST // 2, 3 * k))
    matcher, found = adapted.matcher, adapted.hits[np.argsort(-adapted.hits.evidence, stable=True)]
    given = matcher.exemplars[matcher.roles == EXAMPLE]
    copy = max(matcher(given.tiles[:1]).evidence[0], found.evidence.max(initial=1e-6))
    taken: dict[int, list[list[int]]] = {}
    hits, windows = [], []
    for part, (first, stop), evidence in zip(
        found.part.tolist(), found.frames.tolist(), found.evidence.tolist(), strict=True
    ):
        snips, others = corpus[part], taken.setdefault(part, [])
        middle = (first + stop) // 2
        # A better hit keeps what two share.
        first = max([first, *(end for _, end in others if end <= middle)])
        stop = min([stop, *(start for start, _ in others if start > middle)])
        if not any(start < stop and first < end for start, end in others):
            others.append([first, stop])
            windows.append(matcher.layout.tiles(snips, np.array([middle])))
            sound = snips.part(first - snips.first, stop - snips.first)
            hits.append(Hit(sound, evidence / copy, _spelled(sound, matcher)))
        if len(hits) == k + spare:
            break
    band = staves.hertz(matcher.comparer.band)
    is_chance = bool(hits) and _is_chance(matcher, np.vstack(windows[: min(k, 8)]))
    return ShapeHits(
        hits, band, is_chance, adapted.right[: len(examples) * bool(examples[1:])] / copy
    )


def _spelled(sound: Snips, matcher: TemplateMatcher) -> str:
    """The first snips of the strongest stave in the band."""
    assert sound.tiles is not None
    low, high = matcher.comparer.band
    lowest = low // HEIGHT
    stave = lowest + int(sound.tiles[:, 1, lowest : -(-high // HEIGHT)].sum(axis=0).argmax())
    name = matcher.comparer.staves.names[stave]
    return f"{name}: {' '.join(sound.text(name).strip('_ ').split()[:SPELLED_RUNS])}"


def _is_chance(matcher: TemplateMatcher, windows: np.ndarray) -> bool:
    given = matcher.exemplars[matcher.roles == EXAMPLE]
    best = matcher(windows).likeness.max(axis=1)
    return bool((best < chance_level(matcher.layout, given)).all())
