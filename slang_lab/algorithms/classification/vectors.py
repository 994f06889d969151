"""Clips as vectors in which each kind of evidence counts as much as it tells the labels apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ...snips import Encoder, Snipper, Snips
from ..common.embedded import USUAL_SHARE, best_share, minutes, vectors_of
from ..common.standardiser import Standardiser
from .counts import ClipCounter
from .shapes import Shapes

PARTS, NGRAM = 3, 2
PRIOR = {"counts": 0.45, "order": 0.45, "ngrams": 0.1, "level": 0.2, "shapes": 3.0}
"""Each kind of block's share of the distance between clips, before labels have their say."""
ALIGNED_CLIPS = 600
LEAST_SPREAD = 0.01
LEAST_LEVEL_DEVIATION = 0.1


@dataclass(frozen=True, eq=False)
class Vectors:
    """Training clips lie a mean squared distance of 1 apart."""

    counter: ClipCounter
    centre: np.ndarray
    scale: np.ndarray
    weights: np.ndarray
    """Each block's share of that distance."""
    shapes: Shapes | None = None
    """Only where a clip may have several labels or none, since a whole frame blurs those."""
    embedded: Standardiser | None = None
    """For a pretrained model's vectors, whose block comes last."""

    def __call__(self, clips: Sequence[Snips]) -> np.ndarray:
        _check(clips, self.counter.snipper)
        rows = _counted(self.counter, clips)
        rows = self._scaled(np.hstack([rows, self.shapes(clips)]) if self.shapes else rows)
        return self._beside(rows, vectors_of(clips)) if self.embedded else rows

    @classmethod
    def fit(
        cls,
        clips: Sequence[Snips],
        truth: np.ndarray | None,
        *,
        parts: int = PARTS,
        ngram: int = NGRAM,
    ) -> tuple[Vectors, np.ndarray]:
        """Also gives the clips' vectors. `truth` has a column per label, with NaN for unknown."""
        if not len(clips):
            raise InputError("There are no clips to learn from.")
        _check(clips, None)
        counter = ClipCounter(clips[0].snipper.plain, parts, ngram)
        rows, widths = _counted(counter, clips), list(counter.blocks.values())
        alphabets, level = len(counter.snipper.codebooks), slice(sum(widths[:-1]), sum(widths))
        priors = [PRIOR[kind] / (alphabets if name else 1) for name, kind in counter.blocks]
        shapes = None
        if truth is not None and counter.snipper.staves and (truth.sum(axis=1) != 1).any():
            shapes, matches = Shapes.fit(clips)
            rows = np.hstack([rows, matches])
            widths, priors = [*widths, matches.shape[1]], [*priors, PRIOR["shapes"]]
        centre, scale = rows.mean(axis=0), np.ones(rows.shape[1], np.float32)
        scale[level] /= rows[:, level].std(axis=0) + LEAST_LEVEL_DEVIATION
        drawn = np.sort(np.random.default_rng(0).permutation(len(rows))[:ALIGNED_CLIPS])
        blocks = np.split((rows[drawn] - centre) * scale, np.cumsum(widths)[:-1], axis=1)
        weights = np.array(priors)
        if truth is not None:
            targets = np.nan_to_num(truth - np.nanmean(truth, axis=0))[drawn]
            weights *= [_alignment(block, targets) for block in blocks]
        weights *= np.array(widths) > 0
        weights /= weights.sum()
        spreads = [2 * np.square(block).sum() / len(block) + LEAST_SPREAD for block in blocks]
        scale *= np.repeat(np.sqrt(weights / spreads), widths)
        fitted = cls(counter, centre, scale, weights, shapes)
        rows = fitted._scaled(rows)
        return fitted._with_embedding(clips, rows, truth, drawn) or (fitted, rows)

    def _with_embedding(
        self, clips: Sequence[Snips], rows: np.ndarray, truth: np.ndarray | None, drawn: np.ndarray
    ) -> tuple[Vectors, np.ndarray] | None:
        """None unless the clips have an embedding that helps to tell the `drawn` ones apart."""
        if not (snipper := clips[0].snipper).pretrained:
            return None
        standardiser, share = Standardiser.of(vectors := vectors_of(clips)), USUAL_SHARE
        if truth is not None:
            theirs = standardiser(vectors[drawn], 1)
            share = best_share(rows[drawn], theirs, truth[drawn], minutes(clips)[drawn])
        if not share:
            return None
        counter = ClipCounter(snipper, self.counter.parts, self.counter.ngram)
        weights = np.r_[self.weights * (1 - share), share]
        fitted = replace(self, counter=counter, weights=weights, embedded=standardiser)
        return fitted, fitted._beside(rows, vectors)

    def _beside(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        assert self.embedded
        share = float(self.weights[-1])
        return np.hstack(
            [rows * (1 - share) ** 0.5, self.embedded(vectors, share)], dtype=np.float32
        )

    def evidence(self) -> pd.DataFrame:
        """The blocks' weights, with a row per alphabet and a column per kind."""
        blocks = [
            (name or "level", kind if name else "counts") for name, kind in self.counter.blocks
        ]
        blocks += [("staves", "shapes")] * bool(self.shapes)
        blocks += [("embedding", "vector")] * bool(self.embedded)
        weights = pd.Series(
            self.weights, pd.MultiIndex.from_tuples(blocks, names=["alphabet", None])
        )
        return weights.unstack(fill_value=0.0, sort=False)

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        rows -= self.centre
        rows *= self.scale
        return rows


def same_snipper(first: Encoder, second: Snipper) -> bool:
    """Whether both write any sound as the same snips, and `second` any embedding of `first`."""
    return isinstance(first, Snipper) and first.names == second.names and first.is_part_of(second)


def _check(clips: Sequence[Snips], snipper: Snipper | None) -> None:
    if not all(isinstance(clip, Snips) for clip in clips):
        raise InputError("Expected a list of snips, such as `[project.snips(name), ...]`.")
    if not all(len(clip) for clip in clips):
        raise InputError("A clip has no frames. Make it at least one frame long.")
    used = {clip.snipper for clip in clips}
    if not all(same_snipper(snipper or clips[0].snipper, each) for each in used):
        raise InputError("These snips are in other alphabets than the ones that were fitted.")


def _counted(counter: ClipCounter, clips: Sequence[Snips]) -> np.ndarray:
    rows = np.empty((len(clips), sum(counter.blocks.values())), np.float32)
    for row, clip in zip(rows, clips, strict=True):
        row[:] = counter(clip)
    return rows


def _alignment(block: np.ndarray, targets: np.ndarray) -> float:
    """Centred kernel alignment, up to a factor that all blocks share. Never quite 0."""
    agreement = np.square(block.T @ targets.astype(np.float32)).sum()
    return float(agreement / (np.linalg.norm(block @ block.T) + 1e-9)) + 1e-9
