"""From seeds to a ranked list of whole sounds, each with all its occurrences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.parallel import map_with_progress
from ..._base.progress import progress
from ...snips import Snips
from ...snips.staves import HEIGHT, Staves
from ...spans.intervals import to_mask
from ..detection.matched import TemplateFinder
from ..templates.adaptation import Adapted, Example, Hits, adapt
from ..templates.calibration import calibrate, weighted_quantile
from .reels import Passage, Reel, batches, sample
from .seeds import Seed, agreed, beats_chance, seeds, widened
from .spelling import Speller, Spelling

LEAST_LIKENESS, CHANCE_LIKENESS = 0.55, 0.45
"""The correlation that a seed's witnesses need, and what the best of other sound reaches."""
LEAST_EVIDENCE, CHANCE_EVIDENCE = 0.9, 0.8
"""In deviations above other sound: what an occurrence needs, and what any blob in the band gets."""
SHORTLIST = 80  # Enough to take further examples from. A pass of its own finds the others.
EXAMPLES, MOST_ROUNDS, GROWING = 5, 2, 1.3
"""A search from several hits is repeated if it finds this many times as much as the one before."""
GATE, GATE_MARGIN = 0.1, 0.9
"""Only moments near this quantile of the sweep's scores for the hits get a closer look."""
VOTERS = 16  # The occurrences that say where a sound begins and ends.
EXPLAINED = 0.5  # Of a sound's boxes. If better ones cover this much, it is a part of those.
IN_STEP = 0.75  # Of a sound's time. What a better one shares so much with, in any band, is its own.
SPARE_TRIES, FEWEST_SOUGHT = 5, 10  # Seeds are tried for this many more sounds than are wanted.


class Recurring(NamedTuple):
    score: float
    band: np.ndarray
    """In hertz."""
    spelling: Spelling
    part: np.ndarray
    frames: np.ndarray
    probability: np.ndarray
    """For each occurrence: its part of the corpus, its first and stop frame, and how sure it is."""


class _Sound(NamedTuple):
    score: float
    finder: TemplateFinder
    example: Example
    """Cut to what the occurrences share."""
    frames: np.ndarray
    """Of the occurrences in the sample."""


def recurring_sounds(
    staves: Staves, corpus: Sequence[Snips], top: int, min_count: int
) -> list[Recurring]:
    """Up to `top` sounds that occur at least `min_count` times, the best first."""
    if not sum(map(len, corpus)):
        return []
    sampled = sample(corpus)
    fewest = max(round(min_count * sampled.heard / sum(map(len, corpus))), min(min_count, 3))
    tried = _tried(staves, sampled, max(top, FEWEST_SOUGHT) + SPARE_TRIES, fewest)
    covered, sounds = np.zeros((len(sampled.snips), len(staves)), bool), list[_Sound]()
    for each in sorted(tried, key=lambda each: -each.score):
        cells = _cells(covered, each.example, each.frames)
        is_harmonic = any(_share(each.frames, other.frames) > IN_STEP for other in sounds)
        if len(sounds) < top and covered[cells].mean() <= EXPLAINED and not is_harmonic:
            sounds.append(each)
            covered[cells] = True

    def occurrences(passages: list[Passage]) -> list[tuple[np.ndarray, ...]]:
        reel, found = Reel(corpus, passages, margins=True), list[tuple[np.ndarray, ...]]()
        taken = np.zeros((len(reel.snips), len(staves)), bool)
        for each in sounds:
            middles, frames, probabilities = _found(each.finder, reel.snips)
            # A match that lies within a better sound is a part of that sound.
            passed = np.r_[0, taken[:, _own_staves(each.example)].all(axis=1).cumsum()]
            free = (np.diff(passed[frames]) < IN_STEP * np.diff(frames))[:, 0]
            taken[_cells(taken, each.example, frames[free])] = True
            inside, part, frames = reel.located(middles[free], frames[free])
            found.append((part, frames, probabilities[free][inside]))
        return found

    reels = map_with_progress("Finding patterns", occurrences, list(batches(corpus)))
    spell, every = Speller(staves, sampled.snips), []
    for each, parts in zip(sounds, zip(*reels, strict=True), strict=True):
        band, spelling = staves.hertz(np.array(each.example.band)), spell(each.example, each.frames)
        columns = map(np.concatenate, zip(*parts, strict=True))
        every.append(Recurring(each.score, band, spelling, *columns))
    return [each for each in every if len(each.part) >= min_count]


def _promise(seed: Seed) -> float:
    """Alike, clear and large sounds come first, so that a song is tried before its notes."""
    _, first, stop, band = seed.example
    assert band is not None
    size = (stop - first) * np.sqrt((band[1] - band[0]) / HEIGHT)
    return (seed.likeness - CHANCE_LIKENESS) * np.sqrt(seed.rise * size)


def _tried(staves: Staves, reel: Reel, tries: int, fewest: int) -> list[_Sound]:
    """The sounds of the most promising seeds that no earlier sound explains."""
    waiting = [each for each in seeds(staves, reel, fewest - 1) if each.likeness > LEAST_LIKENESS]
    covered, sounds = np.zeros((len(reel.snips), len(staves)), bool), []
    shuffled = reel.shuffled()
    with progress("Gathering sounds", tries) as bar:
        for seed in sorted(waiting, key=_promise, reverse=True):
            _, first, stop, _ = seed.example
            own = np.r_[first, seed.witnesses - (stop - first) // 2][:, None] + [0, stop - first]
            if not tries or covered[_cells(covered, seed.example, own)].mean() > EXPLAINED:
                continue
            if not beats_chance(staves, seed, shuffled):
                continue
            if sound := _gathered(staves, reel, seed, fewest):
                sounds.append(sound)
                covered[_cells(covered, sound.example, sound.frames)] = True
            tries -= 1
            bar.update()
        bar.update(tries)
    return sounds


def _gathered(staves: Staves, reel: Reel, seed: Seed, fewest: int) -> _Sound | None:
    """Search from the seed, and again from a spread of its hits, since one rendition may be odd."""
    snips, example = reel.snips, seed.example
    adapted, hits, _, _ = _searched(staves, [example])
    if len(hits.part) < fewest - 1:
        return None
    ranked = hits.frames[np.argsort(-hits.evidence, stable=True)].sum(axis=1) // 2
    if (cut := agreed(staves, example, ranked[:VOTERS])) is None:
        return None
    ranked = ranked + (cut.first + cut.stop - example.first - example.stop) // 2
    for _ in range(MOST_ROUNDS):
        shifts = np.r_[0, _spread(ranked, EXAMPLES - 1) - (cut.first + cut.stop) // 2].tolist()
        examples = [cut._replace(first=cut.first + at, stop=cut.stop + at) for at in shifts]
        before = len(ranked) + 1 - len(examples)
        adapted, hits, slope, offset = _searched(staves, examples, before)
        if len(hits.part) <= GROWING * max(before, EXAMPLES):
            break
        ranked = hits.frames[np.argsort(-hits.evidence, stable=True)].sum(axis=1) // 2
    swept, weights = np.r_[hits.swept, adapted.swept], np.r_[hits.weight, [1] * len(adapted.swept)]
    gate = GATE_MARGIN * weighted_quantile(swept, weights, GATE)
    finder = TemplateFinder(adapted.matcher, gate, slope, offset, np.empty(0))
    middles, frames, _ = _found(finder, snips)
    distinctness = np.median(np.r_[hits.evidence, adapted.right]) - CHANCE_EVIDENCE
    if len(middles) < fewest or not distinctness > 0:
        return None
    recordings = len(np.unique(reel.located(middles, frames)[1]))
    breadth = np.log(len(middles)) * np.sqrt(np.log1p(recordings))
    score = _promise(seed._replace(example=cut)) * np.sqrt(distinctness) * breadth
    return _Sound(float(score), finder, cut, frames)


def _searched(
    staves: Staves, examples: list[Example], known: int = 0
) -> tuple[Adapted, Hits, float, float]:
    """Also the hits that are likely the sound, and the slope and offset of their log-odds."""
    wide = [widened(staves, each) for each in examples]
    adapted = adapt(staves, [examples[0].snips], wide, shortlist=SHORTLIST)
    slope, offset = calibrate(adapted, adapted.hits, np.empty(0))
    if 0 < known <= len(adapted.hits.part):  # Examples that are too alike set too high a bar.
        offset = max(offset, 1e-6 - slope * np.sort(adapted.hits.evidence)[-known])
    offset = min(offset, -slope * LEAST_EVIDENCE)
    return adapted, adapted.hits[slope * adapted.hits.evidence + offset >= 0], slope, offset


def _spread(values: np.ndarray, count: int) -> np.ndarray:
    """Of ranked hits. The very best are the most like the example, so they would teach little."""
    return values[np.unique((np.linspace(0.25, 0.9, count) * len(values)).astype(int))]


def _found(finder: TemplateFinder, snips: Snips) -> tuple[np.ndarray, ...]:
    middles, frames, probabilities = finder.find(snips, 0, len(snips))
    return tuple(each[probabilities >= 0.5] for each in (middles, frames, probabilities))


def _cells(covered: np.ndarray, example: Example, frames: np.ndarray) -> tuple[np.ndarray, slice]:
    """The index of these `frames` on the example's staves."""
    return to_mask(frames, len(covered)), _own_staves(example)


def _own_staves(example: Example) -> slice:
    assert example.band is not None
    return slice(example.band[0] // HEIGHT, -(-example.band[1] // HEIGHT))


def _share(frames: np.ndarray, others: np.ndarray) -> float:
    """Of the time in `frames` that lies in `others`."""
    return float(to_mask(others, frames.max())[to_mask(frames, frames.max())].mean())
