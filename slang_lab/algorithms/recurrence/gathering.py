"""From a seed to all the renditions of its sound, and the score that sets them apart."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .occurrences import drawn_out, in_phrases, is_series, with_onsets, without_echoes
from .reels import Reel
from .seeds import Seed, agreed
from .sheet import Sheet
from .template import Box, Matches, Template

ROUNDS = 4
MEMBERS, VOTERS = 32, 16  # The renditions that are averaged, and that say where a sound ends.
AT_ONCE, MOST_TRIED, WORTH_MORE = 128, 1536, 0.1
"""The sweep's peaks are tried so many at a time, for as long as this share of them beats chance."""
NEAR_MISS, MISSES = 0.35, 0.5
"""Under a threshold, this share of the way to unrelated sound's scores, there may lie only so many
near misses for each match. A plain shape, which all sorts of sound fit more or less, has more."""
UNRELATED = 0.1
LEAD = 0.1  # In correlation: by this much a score beats chance.
LEADS, GOOD = ((0.15, 0.75), (0.0, 0.7)), 0.8
"""Plainnesses, and how far a threshold then lies from chance towards a good rendition's score."""
RICH = 0.35  # Below this plainness a template does without its steady part, which a hum would fit.
OF_GOOD = 0.6  # Of the upper quartile of the scores. Less is only a part of the sound.
APART = 0.7  # Of a sound's length. Matches whose middles lie closer are one.
IN_COMPANY = 0.65
"""Animals repeat themselves, so near a sure match this share of its lead over chance is enough."""
GATE, GATE_MARGIN = 0.05, 0.8
"""Only moments near this quantile of the sweep's scores for the matches get a closer look."""


@dataclass(frozen=True, eq=False)
class RecurringSound:
    box: Box
    """Around the seed, cut to what the renditions share."""
    template: Template
    threshold: float
    matches: Matches
    """In the sample."""
    growth: tuple[int, int] = (0, 0)
    """What the box adds to a match's first and stop frame."""

    def likely(self, reel: Reel) -> Matches:
        """The matches that count in company."""
        first, swept = self.template.peaks(reel.sheet)
        passes = swept >= GATE_MARGIN * np.quantile(self.matches.swept, GATE)
        found = self.template.match(reel.sheet, first[passes], swept[passes])
        least = self.threshold - (1 - IN_COMPANY) * (self.threshold - self.template.chance)
        least = max(least, OF_GOOD * self.matches.score[len(self.matches) // 4])
        return _whole(reel, self.template, found[found.score >= least])

    def occurrences(self, reel: Reel, likely: Matches) -> Matches:
        found = likely[reel.is_near(likely.first, likely.first[likely.score >= self.threshold])]
        found = found.distinct(APART * self.template.length)
        found = replace(found, frames=reel.clipped(found.frames, found.frames + self.growth))
        found = in_phrases(self.template, drawn_out(reel.sheet, self.template, found))
        return without_echoes(reel.sheet, self.box.staves, found)


def gathered(reel: Reel, seed: Seed, fewest: int) -> RecurringSound | None:
    """Search with the mean of the seed and its witnesses, and then with that of the matches."""
    sheet, box, sound = reel.sheet, seed.box, None
    if not _beats_chance(reel, template := Template.of(sheet, box), seed.witnesses):
        return None
    members = template.match(
        sheet, np.r_[box.first, seed.witnesses.first], np.zeros(1 + len(seed.witnesses))
    )
    for turn in range(ROUNDS):
        renditions = template.renditions(sheet, members)
        if replace(template, picture=renditions.mean(axis=0)).plainness < RICH:
            renditions -= renditions.mean(axis=1, keepdims=True)
        template = replace(template, picture=renditions.mean(axis=0))
        found = _whole(reel, template, _searched(sheet, template)).distinct(APART * box.length)
        found = _left_out(found, members, renditions, box.length)
        if (threshold := _threshold(found.score, template, fewest)) is not None:
            found = found[found.score >= threshold]
            before, sound = sound, RecurringSound(box, template, threshold, found)
            if turn > 1 and before and len(found) <= len(before.matches):
                break
        elif turn or len(found) < fewest:
            break
        else:
            found = found[: 2 * fewest]
        members = found[:: -(-len(found) // MEMBERS)]
        if turn == 0:
            if (cut := _voted(sheet, box, found)) is None:
                return None
            template, sound = Template.of(sheet, cut), None
            members = template.match(sheet, members.first + cut.first - box.first, members.swept)
            box = cut
    if sound is None or not _beats_chance(reel, sound.template, sound.matches):
        return None
    return _grown(sheet, sound)


def _beats_chance(reel: Reel, template: Template, matches: Matches) -> bool:
    """Whether `matches` are clearly better than as many of the best among shuffled frames."""
    count = -(-len(matches) * len(reel.shuffled.tiles) // len(reel.sheet.tiles))
    lucky = _searched(reel.shuffled, template).distinct(APART * template.length).score[:count]
    return bool(matches.score.mean() > lucky.sum() / count + LEAD)


def _voted(sheet: Sheet, box: Box, matches: Matches) -> Box | None:
    others = matches[abs(matches.first - box.first) >= box.length // 2][:VOTERS]
    return agreed(sheet, box, others) if len(others) else None


def _grown(sheet: Sheet, sound: RecurringSound) -> RecurringSound | None:
    """With all that its matches share, which a mixed lot of first matches may not have shown."""
    if is_series(sound.template):
        return sound
    first = int(sound.matches.frames[0].sum() - sound.box.length) // 2
    best = sound.box._replace(first=first, stop=first + sound.box.length)
    if (whole := _voted(sheet, best, sound.matches)) is None:
        return None
    box = Box(
        min(whole.first, first),
        max(whole.stop, best.stop),
        min(whole.low, best.low),
        max(whole.high, best.high),
    )
    return replace(sound, box=box, growth=(box.first - first, box.stop - best.stop))


def _searched(sheet: Sheet, template: Template) -> Matches:
    first, swept = template.peaks(sheet)
    order, parts = np.argsort(-swept)[:MOST_TRIED], []
    for rows in np.split(order, range(AT_ONCE, len(order), AT_ONCE)):
        parts.append(template.match(sheet, first[rows], swept[rows]))
        if (parts[-1].score > template.chance + LEAD).sum() < WORTH_MORE * AT_ONCE:
            break
    return Matches.joined(parts)


def _whole(reel: Reel, template: Template, matches: Matches) -> Matches:
    return with_onsets(reel.sheet, template, matches[reel.is_inside(*matches.frames.T)])


def _left_out(found: Matches, members: Matches, renditions: np.ndarray, length: int) -> Matches:
    """With the scores that the `members` would get from a mean of only the others."""
    own = renditions.reshape(len(renditions), -1)
    total = own.sum(axis=0)
    rest = total - own
    share = (own * rest).sum(axis=1) / (np.linalg.norm(rest, axis=1) + 1e-9)
    share /= (own @ total).clip(1e-9) / np.linalg.norm(total).clip(1e-9)
    is_same = abs(found.first[:, None] - members.first) <= length // 2
    found = replace(found, score=found.score * np.where(is_same, share, 1).min(axis=1))
    return found[np.argsort(-found.score, stable=True)]


def _threshold(scores: np.ndarray, template: Template, fewest: int) -> float | None:
    """The lowest of the falling `scores` under which there are few near misses, if any is."""
    chance, counts = template.chance, np.arange(1, len(scores) + 1)
    misses = np.searchsorted(-scores, NEAR_MISS * (chance - UNRELATED) - scores) - counts
    lead = np.interp(template.plainness, *LEADS)
    least = chance + lead * (np.maximum(scores[counts // 4], GOOD) - chance)
    least = np.maximum(least, OF_GOOD * scores[counts // 4])
    fit = np.flatnonzero((counts >= fewest) & (scores > least) & (misses <= MISSES * counts))
    return float(scores[fit[-1]]) if len(fit) else None
