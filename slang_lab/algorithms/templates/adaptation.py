"""From a few examples and a corpus without labels to a matcher, and the corpus's best matches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..._base.parallel import ordered_map
from ...features.background import MEMORY
from ...snips import Snips
from ...snips.staves import CLEAR, HEIGHT, Staves
from ...spans.intervals import join
from ..common.pictures import band_of, tiles_of
from ..common.standardiser import Standardiser
from .exemplars import Exemplars, Layout, Templates, textures
from .matcher import EXAMPLE, FOUND, REJECTED, USUAL, Comparer, Comparison, Matcher, shares
from .sweep import Sweep

MOST_EXAMPLES, MOST_REJECTIONS, SWEPT_EXAMPLES = 24, 16, 6
MOST_JUDGED = 200  # Of each verdict. More say little that is new.
SHORTLIST, REFERENCES = 600, 160
EXPANSIONS = (4, 8)  # The hits that are taken for examples, round by round.
LIKE_THE_BEST = 0.55  # A hit is taken only with this share of the examples' own evidence.
USUAL_SOUNDS = 8
PLAINLY_OTHER = 0.7  # Of the way from the least to the examples' own similarity.
WELL_CUT = 1.7  # A rejection further than this factor from the examples' lengths is badly cut.
FRAMES_AT_ONCE = 1 << 15
LONGEST_SOUND = 3 * MEMORY // 2  # Frames. A longer sound becomes its own background.
CHANCE, CHANCE_CELLS = 0.29, 5.5  # Measured by seeking sounds in audio that lacks them.
LEAST_SCALE = 0.02


class Example(NamedTuple):
    """Frames of a recording. `snips` also hold the sound around them."""

    snips: Snips
    first: int
    stop: int
    band: tuple[int, int] | None = None
    """The first and stop bin of a box."""

    @property
    def sound(self) -> Snips:
        return self.snips.part(self.first - self.snips.first, self.stop - self.snips.first)

    @classmethod
    def boxed(cls, snips: Snips, first: int, stop: int, low: float, high: float) -> Example:
        """With a band in hertz, of which either end may be NaN, or 0 and infinity."""
        assert snips.snipper.staves is not None
        if not (low > 0 or high < np.inf):
            return cls(snips, first, stop)
        return cls(
            snips, first, stop, snips.snipper.staves.bins(np.fmax(low, 0), np.fmin(high, np.inf))
        )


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
    matcher: Matcher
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


def is_matchable(examples: Sequence[Example]) -> bool:
    """Whether templates can find this sound: it is short, and rises above its background."""

    def stands_out(example: Example) -> bool:
        assert example.snips.snipper.staves is not None
        tiles = tiles_of(example.snips, example.first, example.stop - example.first)
        low, high = example.band or (0, example.snips.snipper.staves.grid.bands)
        strongest = tiles[:, 1, low // HEIGHT : -(-high // HEIGHT)].max(axis=1)
        return bool(np.quantile(strongest, 0.9) >= (CLEAR if example.band is None else CLEAR / 2))

    is_short = np.median([each.stop - each.first for each in examples]) <= LONGEST_SOUND
    return bool(is_short and 2 * sum(map(stands_out, examples)) >= len(examples))


def agreement(examples: Sequence[Example]) -> float:
    """How well the typical example matches the nearest other, as a multiple of what chance gives.

    Well above 1, a sound keeps its shape, as most songs do and few barks.
    """
    staves = examples[0].snips.snipper.staves
    assert staves is not None
    layout, given = _exemplars(staves, examples)
    templates = Templates(staves, layout, given)
    ratios = templates.match(templates.windows)[0] / chance_level(layout, given)[:, None]
    np.fill_diagonal(ratios, 0)
    return float(np.median(ratios.max(axis=0)))


def chance_level(layout: Layout, exemplars: Exemplars) -> np.ndarray:
    """The similarity to each that unrelated sound reaches. A small template is matched easily."""
    cells = exemplars.lengths / layout.pool * np.diff(exemplars.bands)[:, 0]
    return CHANCE + CHANCE_CELLS / np.sqrt(cells + 200)


def _exemplars(staves: Staves, examples: Sequence[Example]) -> tuple[Layout, Exemplars]:
    lengths = np.array([each.stop - each.first for each in examples])
    bands = np.array([each.band or _band(staves, each) for each in examples])
    layout = Layout.of(lengths, bands)
    return layout, Exemplars(_tiles(layout, examples), lengths, bands)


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


def sweep_of(matcher: Matcher) -> Sweep:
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
    layout, given = _exemplars(staves, examples)
    band = np.median(given.bands, axis=0).astype(int)
    rejections = [each for each in rejections if _is_well_cut(each, examples, given.lengths)]
    refused = _tiles(layout, rejections[:MOST_JUDGED], given.tiles[:0])

    def typical(tiles: np.ndarray) -> Exemplars:
        return Exemplars(tiles, np.full(len(tiles), layout.typical), np.tile(band, (len(tiles), 1)))

    kept = _varied(staves, layout, band, given)
    sweep = Sweep(staves, layout, given[kept[:SWEPT_EXAMPLES]])
    part, middle, swept, weight, is_reference = _candidates(
        sweep, corpus, known, layout.typical // 5, shortlist
    )
    heard = _gathered(layout, corpus, part, middle, given.tiles[:0])
    tiles, count = np.concatenate([heard, given.tiles, refused]), len(heard)
    pool = _Pool(staves, layout, band, tiles)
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


class _Pool:
    """Windows, and the exemplars among them with their similarity to all."""

    def __init__(self, staves: Staves, layout: Layout, band: np.ndarray, tiles: np.ndarray) -> None:
        parts = ordered_map(lambda at: textures(staves, layout, band, tiles[at]), shares(tiles))
        plain = np.vstack(list(parts))
        self._comparer, self._tiles = Comparer(staves, layout, band, Standardiser.of(plain)), tiles
        self.textures = self._comparer.standardiser(plain, 2)
        self._exemplars = Exemplars(tiles[:0], np.empty(0, int), np.empty((0, 2), int))
        self._rows, self._roles = np.empty(0, int), np.empty(0, int)
        self.comparison = Comparison(np.empty((0, len(tiles))), np.empty((0, len(tiles), 2), int))
        self.references = np.empty(0, int)

    def add(self, role: int, rows: np.ndarray, exemplars: Exemplars) -> None:
        if not len(rows):
            return
        comparer, tiles, textures = self._comparer, self._tiles, self.textures
        own = Templates(comparer.staves, comparer.layout, exemplars), textures[rows]
        parts = ordered_map(lambda at: comparer(*own, tiles[at], textures[at]), shares(tiles))
        new = [np.concatenate(each, axis=1) for each in zip(*parts, strict=True)]
        self.comparison = Comparison(*map(np.concatenate, zip(self.comparison, new, strict=True)))
        self._exemplars += exemplars
        self._rows, self._roles = np.r_[self._rows, rows], np.r_[self._roles, [role] * len(rows)]

    def use_references(self, is_reference: np.ndarray, moments: np.ndarray) -> None:
        """Those that are plainly another sound, and no part of the wanted one, which may be very
        common. Both arrays have a value for each of the corpus's windows, which come first."""
        similarities, count = self._left_out(), len(moments)
        nearest = similarities.max(axis=0, initial=-1, where=~np.isnan(similarities))
        own, nearest = np.median(nearest[self._rows]), nearest[:count]
        own, least = own if own > -1 else nearest.max(initial=0), nearest.min(initial=0)
        is_like = nearest > least + PLAINLY_OTHER * max(own - least, 0)
        likes = np.sort(moments[is_like])
        reach = self._comparer.layout.typical
        before, after = np.searchsorted(likes, [moments - reach, moments + reach])
        self.references = np.flatnonzero(is_reference & (before == after))

    def best(
        self, total: int, count: int, given: int, part: np.ndarray, middle: np.ndarray
    ) -> np.ndarray:
        """The next hits to take for examples, so that there are at most `total`."""
        evidence, taken = self.evidence(), self._rows[self._roles == FOUND].tolist()
        before, own = len(taken), evidence[count : count + given]
        level = np.nanmedian(own) if given > 1 else evidence[:count].max(initial=0)
        for row in np.argsort(-evidence[:count], stable=True).tolist():
            if len(taken) == total or evidence[row] <= max(LIKE_THE_BEST * level, 0):
                break
            near = abs(middle[taken] - middle[row]) < self._comparer.layout.typical
            if not (near & (part[taken] == part[row])).any():
                taken.append(row)
        return np.array(taken[before:], int)

    def matcher(self) -> Matcher:
        others = self._left_out()
        centres, scales = np.zeros(len(others)), np.full(len(others), 5 * LEAST_SCALE)
        if len(self.references) > 2:
            low, centres, high = np.nanquantile(others[:, self.references], [0.2, 0.5, 0.8], axis=1)
            # Halfway to a common scale, since a few references measure each one's poorly.
            scales = np.sqrt((high - low) * np.mean(high - low)).clip(LEAST_SCALE)
        best = others.max(axis=1, initial=0, where=~np.isnan(others))
        ceilings = np.where(np.isin(self._roles, (FOUND, USUAL)), best, 1)
        return Matcher(self._comparer, self._exemplars, self._roles, centres, scales, ceilings)

    def evidence(self) -> np.ndarray:
        """Of every window. A person's exemplar does not judge itself."""
        is_given = np.isin(self._roles, (EXAMPLE, REJECTED))[:, None]
        similarities = np.where(is_given, self._left_out(), self.comparison.similarities)
        return self.matcher().evidence(similarities)

    def _left_out(self) -> np.ndarray:
        similarities = self.comparison.similarities.copy()
        similarities[np.arange(len(self._rows)), self._rows] = np.nan
        return similarities


def _band(staves: Staves, example: Example) -> tuple[int, int]:
    return band_of(
        staves.picture(tiles_of(example.snips, example.first, example.stop - example.first))
    )


def _middle(example: Example) -> int:
    return example.first + (example.stop - example.first) // 2


def _tiles(layout: Layout, examples: Sequence[Example], *empty: np.ndarray) -> np.ndarray:
    windows = (layout.tiles(each.snips, np.array([_middle(each)])) for each in examples)
    return np.concatenate([*empty, *windows])


def _is_well_cut(rejection: Example, examples: Sequence[Example], lengths: np.ndarray) -> bool:
    """A fragment, a run of several or half of an example says nothing against the sound itself."""
    length = rejection.stop - rejection.first
    return bool(lengths.min() / WELL_CUT <= length <= lengths.max() * WELL_CUT) and not any(
        each.snips.recording == rejection.snips.recording != ""
        and min(each.stop, rejection.stop) - max(each.first, rejection.first) > length / 4
        for each in examples
    )


def _varied(staves: Staves, layout: Layout, band: np.ndarray, given: Exemplars) -> np.ndarray:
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


def _candidates(
    sweep: Sweep, corpus: Sequence[Snips], known: Sequence[Example], half: int, shortlist: int
) -> tuple[np.ndarray, ...]:
    """The best peaks and a thinning sample of the rest: their part, frame, score and weight, and
    whether they are among the references, which are evenly spread over the logarithm of rank."""
    taken: dict[str, list[tuple[int, int]]] = {}
    for each in known:
        taken.setdefault(each.snips.recording, []).append((each.first, each.stop))

    def peaks(task: tuple[int, int]) -> tuple[np.ndarray, ...]:
        snips, first = corpus[task[0]], task[1]
        stop = min(first + FRAMES_AT_ONCE, snips.first + len(snips))
        frames, scores = sweep.peaks(snips, first, stop)
        if spans := taken.get(snips.recording):
            edges = join(np.add(spans, [-half, half])).ravel()
            free = np.searchsorted(edges, frames, "right") % 2 == 0
            frames, scores = frames[free], scores[free]
        return np.full(len(frames), task[0], np.int32), frames, scores

    tasks = [
        (part, snips.first + at)
        for part, snips in enumerate(corpus)
        for at in range(0, len(snips), FRAMES_AT_ONCE)
    ]
    nothing = np.empty(0, np.int32), np.empty(0, int), np.empty(0, np.float32)
    part, frames, scores = map(
        np.concatenate, zip(nothing, *ordered_map(peaks, tasks), strict=True)
    )
    total = len(scores)
    references = np.geomspace(total // 50 + 1, max(total, 1), REFERENCES).astype(int) - 1
    below = np.geomspace(shortlist, max(total, shortlist), REFERENCES // 2).astype(int)
    ranks = np.union1d(np.arange(shortlist), np.r_[references, below])
    ranks = ranks[ranks < total]
    rows = np.argsort(-scores)[ranks]
    weights = np.diff(np.r_[ranks, total])
    return part[rows], frames[rows], scores[rows], weights, np.isin(ranks, references)


def _gathered(
    layout: Layout, corpus: Sequence[Snips], part: np.ndarray, middle: np.ndarray, empty: np.ndarray
) -> np.ndarray:
    tiles = np.empty((len(part), *empty.shape[1:]), np.uint8)
    for each in np.unique(part).tolist():
        tiles[part == each] = layout.tiles(corpus[each], middle[part == each])
    return tiles
