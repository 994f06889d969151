"""From a few examples and a corpus without labels to a matcher, and the corpus's best matches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ...snips import Snips
from ...snips.staves import Staves
from .examples import Example, exemplars_of, is_well_cut, windows_of
from .exemplars import Exemplars, WindowLayout, textures
from .matcher import EXAMPLE, FOUND, REJECTED, USUAL, TemplateMatcher
from .pool import Pool
from .shortlist import SHORTLIST, candidates, gathered
from .sweep import Sweep

MOST_EXAMPLES, MOST_REJECTIONS, SWEPT_EXAMPLES = 24, 16, 6
MOST_JUDGED = 200  # Of each verdict. More say little that is new.
EXPANSIONS = (4, 8)  # The hits that are taken for examples, round by round.
USUAL_SOUNDS = 8


@dataclass(frozen=True, eq=False)
class Hits:
    """Parallel arrays."""

    part: np.ndarray
    """Of the corpus."""
    frames: np.ndarray
    """The first and stop frame."""
    evidence: np.ndarray
    swept: np.ndarray
    """The score of the sweep."""
    weight: np.ndarray
    """How many of the sweep's peaks each stands for: 1 in the shortlist, and more below it."""
    textures: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Hits:
        return Hits(*(each[rows] for each in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Adapted:
    matcher: TemplateMatcher
    hits: Hits
    """Distinct sounds, other than the examples and the rejections."""
    right: np.ndarray
    wrong: np.ndarray
    """The evidence for each example and each rejection, with itself left out."""
    textures: np.ndarray
    """Of the examples, and then of the rejections."""
    kept: np.ndarray
    """Which of the examples are exemplars, in their order there."""
    swept: np.ndarray
    """The sweep's score of each of those, with itself left out."""
    judged: Sequence[Example]
    """The examples and then the rejections that have evidence."""

    @property
    def evidence(self) -> np.ndarray:
        """Of the examples, the rejections and the hits."""
        return np.r_[self.right, self.wrong, self.hits.evidence]

    def with_evidence(self, evidence: np.ndarray) -> Adapted:
        right, wrong, hits = np.split(evidence, [len(self.right), len(self.judged)])
        return replace(self, hits=replace(self.hits, evidence=hits), right=right, wrong=wrong)


def unrivalled(middles: np.ndarray, evidence: np.ndarray, apart: int) -> np.ndarray:
    """Whether no better match lies within `apart` of each of the rising `middles`."""
    kept = np.ones(len(middles), bool)
    for step in range(1, len(middles)):
        if not (near := middles[step:] - middles[:-step] <= apart).any():
            break
        is_later_better = evidence[step:] > evidence[:-step]
        kept[:-step] &= ~(near & is_later_better)
        kept[step:] &= ~(near & ~is_later_better)
    return kept


def sweep_of(matcher: TemplateMatcher) -> Sweep:
    given = matcher.exemplars[matcher.roles == EXAMPLE]
    return Sweep(matcher.comparer.staves, matcher.layout, given[:SWEPT_EXAMPLES])


def adapt(
    staves: Staves,
    corpus: Sequence[Snips],
    examples: Sequence[Example],
    rejections: Sequence[Example] = (),
    *,
    shortlist: int = SHORTLIST,
) -> Adapted:
    """Sweep the corpus, take the best hits for further examples, and learn what other sound does.

    The best examples and rejections come first, since only so many are used.
    """
    known = [*examples, *rejections]
    examples = examples[:MOST_JUDGED]
    layout, given = exemplars_of(staves, examples)
    band = np.median(given.bands, axis=0).astype(int)
    rejections = [each for each in rejections if is_well_cut(each, examples, given.lengths)]
    refused = windows_of(layout, rejections[:MOST_JUDGED], given.tiles[:0])

    def typical(tiles: np.ndarray) -> Exemplars:
        return Exemplars(tiles, np.full(len(tiles), layout.typical), np.tile(band, (len(tiles), 1)))

    kept = _varied(staves, layout, band, given)
    sweep = Sweep(staves, layout, given[kept[:SWEPT_EXAMPLES]])
    part, middle, swept, weight, is_reference = candidates(
        sweep, corpus, known, layout.typical // 5, shortlist
    )
    heard = gathered(layout, corpus, part, middle, given.tiles[:0])
    tiles, count = np.concatenate([heard, given.tiles, refused]), len(heard)
    pool = Pool(staves, layout, band, tiles)
    pool.add(EXAMPLE, count + kept, given[kept])
    moments = part.astype(np.int64) << 40 | middle
    pool.use_references(is_reference, moments)
    usual = pool.references[
        np.linspace(0, len(pool.references), USUAL_SOUNDS, False, dtype=int)[: len(pool.references)]
    ]
    pool.add(USUAL, np.unique(usual), typical(tiles[np.unique(usual)]))
    first_refused = count + len(given)
    wrong = (
        first_refused + np.argsort(-pool.evidence()[first_refused:], stable=True)[:MOST_REJECTIONS]
    )
    pool.add(REJECTED, wrong, typical(tiles[wrong]))
    for total in EXPANSIONS if len(given) < MOST_EXAMPLES // 2 else ():
        taken = pool.best(total, count, len(given), part, middle)
        pool.add(FOUND, taken, typical(tiles[taken]))
    matcher, evidence = pool.matcher(), pool.evidence()
    frames = middle[:, None] + matcher.edges(*pool.comparison, tiles)[:count]
    ends = np.array([[each.first, each.first + len(each)] for each in corpus]).reshape(-1, 2)[part]
    frames = frames.clip(ends[:, :1], ends[:, 1:] - [1, 0])
    order = np.argsort(moments)
    order = order[unrivalled(moments[order], evidence[order], layout.apart)]
    hits = Hits(part, frames, evidence[:count], swept, weight, pool.textures[:count])[order]
    right, rejected = evidence[count:first_refused], evidence[first_refused:]
    own_sweep, judged = sweep.scores(given.tiles[kept]), [*examples, *rejections[:MOST_JUDGED]]
    return Adapted(matcher, hits, right, rejected, pool.textures[count:], kept, own_sweep, judged)


def _varied(staves: Staves, layout: WindowLayout, band: np.ndarray, given: Exemplars) -> np.ndarray:
    """The examples to keep: a typical one, and then each time the least like those before."""
    if len(given) <= SWEPT_EXAMPLES:
        return np.arange(len(given))
    distances = squareform(pdist(textures(staves, layout, band, given.tiles), "sqeuclidean"))
    kept: list[int] = []
    nearest = np.full(len(given), np.inf)
    for _ in range(min(len(given), MOST_EXAMPLES)):
        costs = np.minimum(distances, nearest).sum(axis=1)
        costs[kept] = np.inf
        kept.append(int(costs.argmin()))
        nearest = np.minimum(nearest, distances[kept[-1]])
    return np.array(kept)
