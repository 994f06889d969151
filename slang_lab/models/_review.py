"""The review loop: propose the clips that would teach the most, take verdicts, and learn again."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from .. import spans
from .._base import checks
from ..algorithms.detection.learn import as_spans, learn_templates
from ..annotations.fields import SpansLike, as_table, tidy
from ..project import Project
from ..spans.algebra import centred_in
from ._common import training_set
from ._common.detector_corpus import detector_corpus, on_recordings

ORIGIN = "review"
CURVE = {"verdicts": int, "right": int, "wrong": int, "average_precision": float}
MOST_TELLING = 0.6  # A clip that is a little likelier than not also tends to be a new example.
CROWDING = 0.3  # Log-odds that each clip already chosen from a recording counts against the next.


@dataclass(frozen=True, eq=False)
class _Round:
    state: tuple[int, str]
    """The annotations' revision and the corpus that it was learned from."""
    clips: pd.DataFrame
    """Those that nobody has judged."""


class Review:
    """Finds more of one label in a project, by asking about the clips that it is least sure of.

    `Detector.review` makes one. It learns the templates that `Detector.fit` learns from the same
    verdicts, and scores a clip as they do, unless `fit` goes on to a network. Verdicts are the
    project's annotations: a review can be left and taken up again, and edits or an `undo` made
    anywhere count from the next proposal on.

    Parameters
    ----------
    project : Project
        One that has learned, and has an example of the label.
    label : str
        The label to find more of.
    embedding : bool, default True
        Whether to use the project's embedding, if it has one, as far as that helps on held-out
        examples. That is judged anew with each page of verdicts.

    Examples
    --------
    >>> review = sl.Detector("dog").review(project)
    >>> clips = review.propose(6)
    >>> review.accept(clips[:2]), review.reject(clips[2:4]), review.skip(clips[4:])
    >>> review.retrain(), review.likeliest(6), review.curve
    """

    def __init__(self, project: Project, label: str, *, embedding: bool = True) -> None:
        self.project, self.label, self.embedding = project, tidy(label), embedding
        self._skipped = spans.table()
        self._curve: list[tuple[int, int, int, float]] = []
        self._round = self._retrained()

    def __repr__(self) -> str:
        _, right, wrong, _ = self._curve[-1]
        return f"<Review of {self.label!r}: {right:,} right, {wrong:,} wrong>"

    def propose(self, count: int = 12) -> pd.DataFrame:
        """Clips that nobody has judged, the most informative first. Each is one whole event.

        Parameters
        ----------
        count : int, default 12
            The most clips to give.

        Returns
        -------
        pandas.DataFrame
            Spans with the `label`, its estimated probability as `score`, and `low` and `high`.
        """
        checks.whole("count", count)
        clips = self._open()
        doubt = abs(logit(clips["score"].clip(1e-6, 1 - 1e-6)) - logit(MOST_TELLING))
        doubt = doubt.sort_values(kind="stable")
        doubt += CROWDING * doubt.groupby(clips["recording"]).cumcount().clip(upper=4)
        return clips.loc[doubt.nsmallest(count).index].reset_index(drop=True)

    def likeliest(self, count: int = 12) -> pd.DataFrame:
        """Clips that nobody has judged, the likeliest to be the label first.

        Parameters
        ----------
        count : int, default 12
            The most clips to give.

        Returns
        -------
        pandas.DataFrame
            Spans, as from `propose`.
        """
        return self._open().head(checks.whole("count", count)).reset_index(drop=True)

    def accept(self, clips: SpansLike) -> list[int]:
        """Store clips as the label.

        Parameters
        ----------
        clips : pandas.DataFrame
            Spans, whose edges you may have moved.

        Returns
        -------
        list of int
            The ids of the annotations.
        """
        return self.project.annotations.accept(as_table(clips).assign(label=self.label))

    def reject(self, clips: SpansLike) -> list[int]:
        """Store that clips are not the label. A badly cut clip does not count against the sound.

        Parameters
        ----------
        clips : pandas.DataFrame
            Spans.

        Returns
        -------
        list of int
            The ids of the rejections.
        """
        return self.project.annotations.reject(as_table(clips).assign(label=self.label))

    def skip(self, clips: SpansLike) -> None:
        """Store nothing, and do not propose these clips again in this review.

        Parameters
        ----------
        clips : pandas.DataFrame
            Spans.
        """
        self._skipped = pd.concat([self._skipped, as_table(clips)[["recording", "start", "end"]]])

    def retrain(self) -> None:
        """Learn from the verdicts so far, if they have changed. Proposing does this by itself."""
        if self._round.state != self._state():
            self._round = self._retrained()

    @property
    def curve(self) -> pd.DataFrame:
        """A row per retraining: the verdicts, and how well each is ranked when it is left out."""
        self.retrain()
        return pd.DataFrame(self._curve, columns=list(CURVE)).astype(CURVE)

    def _open(self) -> pd.DataFrame:
        self.retrain()
        return self._round.clips[~centred_in(self._round.clips, self._skipped)]

    def _state(self) -> tuple[int, str]:
        project, in_use = self.project, self.project.embedding.in_use
        return (
            project.annotations.revision,
            f"{project.corpus_key} {in_use and in_use.embedder.key}",
        )

    def _retrained(self) -> _Round:
        state, project = self._state(), self.project
        known = training_set.gather(project, None, [self.label], tags=False)
        heard = training_set.chosen(project, None)
        corpus, known = detector_corpus(project, known, heard, self.embedding)
        fitted, _ = learn_templates(corpus, known, self.label)
        hits, (low, high) = fitted.hits[np.argsort(-fitted.hits.evidence)], fitted.finder.band
        clips = as_spans(corpus, hits.part, hits.frames, self.label)
        score = fitted.finder.probabilities(hits.evidence)
        clips = on_recordings(clips.assign(score=score, low=low, high=high, origin=ORIGIN))
        right, wrong = len(known.events), len(known.rejections)
        truth = np.repeat([True, False], [len(fitted.right), len(fitted.wrong)])
        precision = np.nan
        if len(fitted.right) > 1 and len(fitted.wrong):
            ranked = truth[np.lexsort((truth, -np.r_[fitted.right, fitted.wrong]))]
            precision = float((ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked].mean())
        self._curve = [row for row in self._curve if row[0] < right + wrong]
        self._curve.append((right + wrong, right, wrong, precision))
        return _Round(state, clips)
