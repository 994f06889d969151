"""Find where in its clips a tag sounds, by realigning against a background that all clips share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....snips import Snips
from ....spans.intervals import to_mask, true_runs
from ...common.kernel_ridge import GroupRidge, gaussian_kernel, nystrom
from ...common.patches import REACH
from ..training_set import ABSENT, DOUBTFUL, PRESENT, TAGGED, TrainingExcerpt
from .description import Describer
from .pieces import sounds_of
from .ridge import described, in_corpus

MOST_PIECES, LANDMARKS, RIDGE = 4000, 800, 0.5
ROUNDS = 10
EXCESS = 0.6  # Of the way from chance to always: a sound that comes with a tag so often is its own.
LONGEST_PIECE = 256
CLAIMED, DISOWNED = 0.75, 0.35
STRONG_VOTE, NO_VOTE, SOFTNESS = 0.7, -9.0, 0.08
STEADY_START = 0.5  # What a tag first claims of the steady sound in its clip.


def realign(
    corpus: Sequence[Snips],
    excerpts: list[TrainingExcerpt],
    band: np.ndarray,
    rng: np.random.Generator,
) -> list[TrainingExcerpt]:
    """`excerpts` with events in the place of tags.

    Clips are cut into sounds and the steady stretches between them. At first a tag claims all of
    its clip. Then, in turn, a model learns from the claims, and each clip keeps the pieces that
    the other clips vouch for. A background that clips of other tags share is soon given up.
    """
    pieces, clips = _pieces(corpus, excerpts)
    if len(pieces) > MOST_PIECES:  # Whole clips are left out, and stay doubtful.
        turn = rng.permutation(clips.max() + 1)[clips]
        kept = turn <= np.sort(turn)[MOST_PIECES]
        pieces, clips = pieces[kept], clips[kept]
    states = np.array([excerpts[at].known[(first + stop) // 2] for at, first, stop, _ in pieces])
    tagged, is_sound = states == TAGGED, pieces[:, 3:] > 0
    ridge = _ridge(corpus, in_corpus(excerpts, pieces), clips, band, rng)
    claims = tagged * np.where(is_sound, 1, STEADY_START)
    members = [np.flatnonzero(clips == clip) for clip in np.unique(clips)]
    # Sounds like a tag's own come with the tag more often than chance, and a background does not.
    chance = tagged.mean(axis=0)
    excess = (ridge(tagged - chance) / (1 - chance).clip(0.05) / EXCESS).clip(0, 1)
    for _ in range(ROUNDS):
        votes = np.where(tagged, ridge(claims + (states == PRESENT)), NO_VOTE)
        # A claim is strong, or the best in its clip, and no other tag has a better one to it.
        claims = np.clip(votes / STRONG_VOTE, 0, 1) ** 2 * excess
        for rows in members:
            claims[rows] = np.maximum(claims[rows], _beside_best(votes[rows], axis=0))
        claims *= tagged * _beside_best(votes, axis=1)
        for rows in members:
            claims[rows] /= np.maximum(claims[rows].max(axis=0), 1e-30)
    verdicts = np.select([claims > CLAIMED, claims < DISOWNED], [PRESENT, ABSENT], DOUBTFUL)
    return [
        _aligned(excerpt, pieces[here, 1:3], verdicts[here])
        for at, excerpt in enumerate(excerpts)
        for here in [pieces[:, 0] == at]
    ]


def _ridge(
    corpus: Sequence[Snips],
    pieces: np.ndarray,
    clips: np.ndarray,
    band: np.ndarray,
    rng: np.random.Generator,
) -> GroupRidge:
    """Kernel ridge regression on the pieces, in which no clip judges itself."""
    # A steady stretch must not hear the sounds on either side of it.
    spare = np.where(pieces[:, 3], 0, np.minimum(REACH, (pieces[:, 2] - pieces[:, 1] - 1) // 2))
    pieces = pieces + spare[:, None] * [0, 1, -1, 0]
    sounds = [(corpus[part], first, stop) for part, first, stop, _ in pieces.tolist()]
    describer = Describer.of(sounds, pieces[:, 3] + 0.05, band, True, rng)
    blocks = described(describer, corpus, pieces)
    vectors = describer.standardised(blocks).vectors(blocks)
    chosen = rng.permutation(len(vectors))[:LANDMARKS]
    kernel = gaussian_kernel(vectors, vectors[chosen])
    return GroupRidge(kernel @ nystrom(kernel[chosen], 1e-5), clips, RIDGE)


def _beside_best(votes: np.ndarray, axis: int) -> np.ndarray:
    return np.exp((votes - votes.max(axis=axis, keepdims=True)) / SOFTNESS)


def _pieces(
    corpus: Sequence[Snips], excerpts: list[TrainingExcerpt]
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (excerpt, first, stop, whether it stands out), and the clip that each lies in."""
    rows: list[tuple[int, ...]] = []
    clips: list[int] = []
    count, before = -1, None
    for at, excerpt in enumerate(excerpts):
        loud = to_mask(sounds_of(excerpt.snips(corpus)), len(excerpt))
        for begins, ends in pairwise(np.unique([0, *excerpt.tags[:, :2].ravel(), len(loud)])):
            changes = begins + 1 + np.flatnonzero(np.diff(loud[begins:ends]))
            for first, stop in pairwise([begins, *changes, ends]):
                edges = np.linspace(first, stop, (stop - first) // LONGEST_PIECE + 2).astype(int)
                rows += [(at, a, b, loud[a]) for a, b in pairwise(edges)]
            # Excerpts of one long clip are one clip: the sound may be in any of them.
            tags = excerpt.part, (excerpt.known[begins] == TAGGED).tolist()
            count, before = count + int(begins > 0 or tags != before), tags
            clips += [count] * (len(rows) - len(clips))
    return np.array(rows, int), np.array(clips)


def _aligned(excerpt: TrainingExcerpt, pieces: np.ndarray, verdicts: np.ndarray) -> TrainingExcerpt:
    tagged, judged = excerpt.known == TAGGED, np.full_like(excerpt.known, DOUBTFUL)
    for (first, stop), verdict in zip(pieces, verdicts, strict=True):
        judged[first:stop] = verdict
    events = [
        np.insert(true_runs(column), 2, label, axis=1)
        for label, column in enumerate((tagged & (judged == PRESENT)).T)
    ]
    known = np.where(tagged, judged, excerpt.known)
    return replace(excerpt, known=known, events=np.vstack([excerpt.events, *events]))
