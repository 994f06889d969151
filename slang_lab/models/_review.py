"""The review loop: propose the clips that would teach the most, take verdicts, and learn again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import unknown
from ..algorithms.detection.active_learning import Ranker
from ..algorithms.detection.candidates import Sweep
from ..algorithms.detection.training_set import in_frames
from ..annotations.fields import SpansLike, as_table, tidy
from ..project import Project
from ..spans.algebra import centred_in, meets
from ._common import training_set

if TYPE_CHECKING:
    from ..snips import Snips

ORIGIN = "review"
CURVE = {"verdicts": int, "right": int, "wrong": int, "average_precision": float, "left": float}


@dataclass(frozen=True, eq=False)
class _Round:
    revision: int
    ranker: Ranker
    clips: pd.DataFrame
    is_open: np.ndarray
    """Which of `clips` nobody has judged."""


class Review:
    """Finds more of one label in a project, by asking about the clips that it is least sure of.

    Verdicts are the project's annotations, so a review can be left and taken up again, and edits
    or an `undo` made anywhere count from the next proposal on.

    >>> review = Detector("dog").review(project)
    >>> clips = review.propose(12)
    >>> review.accept(clips.iloc[:3]); review.reject(clips.iloc[3:])
    """

    def __init__(self, project: Project, label: str) -> None:
        self.project, self.label = project, tidy(label)
        self._skipped = spans.table()
        self._curve: list[tuple[int, int, int, float, float]] = []
        self._state: tuple[int, int] | None = None
        self._round = self._retrained()

    def __repr__(self) -> str:
        _, right, wrong, *_ = self._curve[-1]
        return f"<Review of {self.label!r}: {right:,} right, {wrong:,} wrong>"

    def propose(self, count: int = 12) -> pd.DataFrame:
        """Spans that nobody has judged, the most informative first. `score` is a rough chance."""
        latest = self._current()
        allowed = latest.is_open & ~meets(latest.clips, self._skipped)
        chosen = latest.ranker.ranking.informative(checks.whole("count", count), allowed)
        return latest.clips.iloc[chosen].reset_index(drop=True)

    def likeliest(self, count: int = 12) -> pd.DataFrame:
        """Spans that nobody has judged, the likeliest to be the label first."""
        latest = self._current()
        clips = latest.clips[latest.is_open & ~meets(latest.clips, self._skipped)]
        return clips.nlargest(checks.whole("count", count), "score").reset_index(drop=True)

    def accept(self, clips: SpansLike) -> list[int]:
        """Store clips as the label."""
        return self.project.annotations.accept(as_table(clips).assign(label=self.label))

    def reject(self, clips: SpansLike) -> list[int]:
        """Store that clips are not the label."""
        return self.project.annotations.reject(as_table(clips).assign(label=self.label))

    def skip(self, clips: SpansLike) -> None:
        """Store nothing, and do not propose these clips again in this review."""
        self._skipped = pd.concat([self._skipped, as_table(clips)[["recording", "start", "end"]]])

    def retrain(self) -> None:
        """Learn from the verdicts so far, if they have changed. Proposing does this by itself."""
        self._current()

    @property
    def curve(self) -> pd.DataFrame:
        """A row per retraining: the verdicts, how well each is ranked when left out, and how many
        events are expected to be `left` among the candidates."""
        self._current()
        return pd.DataFrame(self._curve, columns=list(CURVE)).astype(CURVE)

    def _current(self) -> _Round:
        unchanged = self._round.revision == self.project.annotations.revision
        if not unchanged or self._state != self._corpus_state():
            self._round = self._retrained()
        return self._round

    def _corpus_state(self) -> tuple[int, int]:
        version = self.project.version
        return version.id, len(version.rows())

    def _retrained(self) -> _Round:
        revision = self.project.annotations.revision
        known = training_set.gather(self.project, None, [self.label], tags=False)
        if self._state != (state := self._corpus_state()):
            self._corpus = self.project.corpus()
            self._sweep, self._state = Sweep(self._corpus) if self._corpus else None, state
        right, wrong = (_places(each, self._corpus) for each in (known.events, known.rejections))
        if self._sweep is None or not len(right):
            raise unknown("audible example of", self.label, ())

        def is_false(places: np.ndarray) -> np.ndarray:
            clips = self._spans(places)
            return centred_in(clips, known.reviewed) & ~meets(clips, known.events)

        ranker = Ranker(self._sweep, right, wrong, is_false)
        ranking = ranker.ranking
        clips = self._spans(ranking.places).assign(score=ranking.scores, origin=ORIGIN)
        judged = meets(clips, pd.concat([known.events, known.rejections]))
        is_open = ~judged & ~centred_in(clips, known.reviewed)
        total, left = len(right) + len(wrong), float(ranking.scores[is_open].sum())
        self._curve = [row for row in self._curve if row[0] < total]
        self._curve.append((total, len(right), len(wrong), ranker.average_precision, left))
        return _Round(revision, ranker, clips, is_open)

    def _spans(self, places: np.ndarray) -> pd.DataFrame:
        part, first, stop = places.T
        names = np.array([each.recording for each in self._corpus], object)
        seconds = self._corpus[0].snipper.grid.seconds
        return spans.table(names[part], seconds(first), seconds(stop), self.label)


def _places(table: pd.DataFrame, corpus: list[Snips]) -> np.ndarray:
    """Rows of (part, first, stop), the oldest verdict first."""
    if not corpus or table.empty:
        return np.empty((0, 3), int)
    table = table.sort_values("id")
    names, counts = [each.recording for each in corpus], np.array([len(each) for each in corpus])
    return in_frames(table, corpus[0].snipper.grid, names, counts)[:, :3]
