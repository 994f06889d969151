"""From seeds to a ranked list of whole sounds, each with all its occurrences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._base.parallel import Client, map_with_progress
from ..._base.progress import progress
from ...snips import Snips
from ...snips.staves import HEIGHT, Staves
from ...spans.intervals import to_mask
from .gathering import RecurringSound, gathered
from .merging import EXPLAINED, Scored, merged, unrivalled
from .reels import Reel, batches, sample
from .seeds import Seed, seeds
from .spelling import Speller, Spelling
from .template import Matches

LEAST_LIKENESS, CHANCE_LIKENESS = 0.5, 0.4
"""The correlation that a seed's witnesses need, and what the best of other sound reaches."""
WITHIN, SAME = 0.75, 0.2
"""An occurrence is dropped if better sounds cover this much of it, or other forms of its own."""
MOST_TRIES = 120


class Recurring(NamedTuple):
    score: float
    band: np.ndarray
    """In hertz."""
    spelling: Spelling
    part: np.ndarray
    frames: np.ndarray
    likeness: np.ndarray
    """For each occurrence: its part of the corpus, its first and stop frame, and its correlation
    with the sound's template."""


def recurring_sounds(
    staves: Staves, corpus: Sequence[Snips], top: int, min_count: int, client: Client | None = None
) -> list[Recurring]:
    """Up to `top` sounds that occur at least `min_count` times, the best first."""
    if not sum(map(len, corpus)):
        return []
    sampled = sample(corpus)
    fewest = max(round(min_count * sampled.heard / sum(map(len, corpus))), min(min_count, 3))
    if not (ranked := merged(_tried(sampled, fewest))[:top]):
        return []
    spell = Speller(sampled.sheet)
    spellings = [spell(best.sound.box, best.frames) for best, *_ in ranked]
    del sampled, spell

    occurrences = partial(_occurrences, [[each.sound for each in forms] for forms in ranked])
    reel, every = partial(Reel, corpus, margins=True), []
    reels = map_with_progress("Finding patterns", occurrences, list(batches(corpus)), client, reel)
    for (best, *_), spelling, parts in zip(
        ranked, spellings, zip(*reels, strict=True), strict=True
    ):
        band = staves.hertz(np.array([best.sound.box.low, best.sound.box.high]))
        columns = map(np.concatenate, zip(*parts, strict=True))
        every.append(Recurring(best.score, band, spelling, *columns))
    return [each for each in every if len(each.part) >= min_count]


def _occurrences(ranked: list[list[RecurringSound]], reel: Reel) -> list[tuple[np.ndarray, ...]]:
    found: list[tuple[np.ndarray, ...]] = []
    for matches in _shared_out(reel, ranked):
        inside, part, frames = reel.located(matches.frames.sum(axis=1) // 2, matches.frames)
        found.append((part, frames, matches.score[inside]))
    return found


class _Taken:
    """The frames on each stave of a reel that belong to a sound already."""

    def __init__(self, reel: Reel) -> None:
        self._cells = np.zeros((len(reel.sheet.staves), len(reel.sheet.tiles)), bool)

    def add(self, staves: slice, frames: np.ndarray) -> None:
        self._cells[staves] |= to_mask(frames, self._cells.shape[1])

    def share(self, staves: slice, frames: np.ndarray) -> np.ndarray:
        """Of the cells of each span."""
        if not len(frames):
            return np.empty(0)
        counts = self._cells[staves].sum(axis=0, dtype=np.uint8)
        sums = np.add.reduceat(counts, frames.ravel(), dtype=int)[::2]
        return sums / (len(self._cells[staves]) * np.diff(frames)[:, 0].clip(1))


def _shared_out(reel: Reel, ranked: list[list[RecurringSound]]) -> Iterator[Matches]:
    """The occurrences of each list of forms, in order of time. No two sounds get the same one."""
    claims = [
        [(each, each.occurrences(reel, each.likely(reel))) for each in forms] for forms in ranked
    ]
    taken = _Taken(reel)
    for rank, forms in enumerate(claims):
        rivals = [each for lower in claims[rank + 1 :] for each in lower]
        own = _Taken(reel)
        matches = Matches.joined(
            [
                _claimed(sound, unrivalled(sound, found, rivals), taken, own)
                for sound, found in forms
            ]
        )
        yield matches.in_order()


def _claimed(sound: RecurringSound, found: Matches, taken: _Taken, own: _Taken) -> Matches:
    staves = sound.box.staves
    found = found[taken.share(staves, found.frames) < WITHIN]
    found = found[own.share(staves, found.frames) < SAME]
    for each in (taken, own):
        each.add(staves, found.frames)
    return found


def _promise(seed: Seed) -> float:
    """Alike, clear and large sounds come first, so that a song is tried before its notes."""
    size = seed.box.length * np.sqrt((seed.box.high - seed.box.low) / HEIGHT)
    return (seed.likeness - CHANCE_LIKENESS) * np.sqrt(seed.rise * size)


def _tried(reel: Reel, fewest: int) -> list[Scored]:
    """The sounds of the most promising seeds that no earlier sound explains."""
    waiting = [each for each in seeds(reel, fewest - 1) if each.likeness > LEAST_LIKENESS]
    taken, sounds, tries = _Taken(reel), [], MOST_TRIES
    with progress("Gathering sounds", len(waiting)) as bar:
        for seed in sorted(waiting, key=_promise, reverse=True):
            bar.update()
            own = np.r_[[seed.box[:2]], seed.witnesses.frames]
            if not tries or taken.share(seed.box.staves, own).mean() > EXPLAINED:
                continue
            tries -= 1
            if (sound := gathered(reel, seed, fewest)) is None:
                continue
            likely = sound.likely(reel)
            frames = sound.occurrences(reel, likely).frames
            if len(frames) >= fewest:
                taken.add(sound.box.staves, frames)
                sounds.append(
                    Scored(_score(reel, seed, sound, frames), sound, frames, likely.frames)
                )
    return sounds


def _score(reel: Reel, seed: Seed, sound: RecurringSound, frames: np.ndarray) -> float:
    recordings = len(np.unique(reel.located(frames[:, 0], frames)[1]))
    breadth = np.log(len(frames)) * np.sqrt(np.log1p(recordings))
    distinctness = np.median(sound.matches.score) - sound.template.chance
    return float(_promise(seed._replace(box=sound.box)) * np.sqrt(distinctness) * breadth)
