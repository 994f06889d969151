"""The classifier's vectors as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._base.errors import InputError
from ..algorithms.classification.vectors import NGRAM, PARTS, Vectors
from ..snips import Snips


class SnipVectorizer(TransformerMixin, BaseEstimator):
    """From a list of `Snips` to float32 rows of halo-smoothed counts, n-grams and level.

    Parameters
    ----------
    parts : int, default 3
        Snips are also counted in this many consecutive stretches of each clip, up to 16.
    ngram : int, default 2
        And in runs of this many, up to 4. With both at 1 their order is ignored.
    embedding : bool, default True
        Whether to use the project's embedding, if it has one, as far as that helps on held-out
        examples. Without labels it gets half of the distance.

    Examples
    --------
    >>> marks = project.annotations.truth().head(20)
    >>> clips = [project.snips(each.recording, each.start, each.end) for each in marks.itertuples()]
    >>> vectorizer = sl.models.SnipVectorizer(parts=2)
    >>> vectorizer.fit_transform(clips, marks.label).shape
    >>> vectorizer.fit(clips).transform(clips[:1]), vectorizer.get_feature_names_out()
    """

    def __init__(self, *, parts: int = PARTS, ngram: int = NGRAM, embedding: bool = True) -> None:
        self.parts, self.ngram, self.embedding = parts, ngram, embedding

    def fit(self, X: Iterable[Snips], y: ArrayLike | None = None) -> SnipVectorizer:
        """Learn how to centre and weigh the counts.

        Parameters
        ----------
        X : list of Snips
            One for each clip, as from `project.snips`, all in the same alphabets.
        y : array, optional
            A label for each clip, or a column of 0 and 1 for each label. Each kind of evidence is
            weighed by how well it tells them apart.

        Returns
        -------
        SnipVectorizer
            This one, fitted.
        """
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Iterable[Snips], y: ArrayLike | None = None) -> np.ndarray:
        """`fit` and `transform` in one pass over the clips.

        Parameters
        ----------
        X : list of Snips
            One for each clip, as from `project.snips`, all in the same alphabets.
        y : array, optional
            A label for each clip, or a column of 0 and 1 for each label. Each kind of evidence is
            weighed by how well it tells them apart.

        Returns
        -------
        numpy.ndarray
            A float32 row for each clip. Rows lie about 1 apart, so linear models need weak
            regularisation.
        """
        clips, truth = _listed(X), None if y is None else np.asarray(y)
        if truth is not None:
            if len(truth) != len(clips):
                raise InputError(f"There are {len(clips)} clips but {len(truth)} labels.")
            if truth.ndim == 1:
                # Measured values, as in regression, are not classes.
                truth = (
                    truth[:, None]
                    if truth.dtype.kind == "f"
                    else truth[:, None] == np.unique(truth)
                )
            truth = truth.astype(float)
        if not self.embedding:
            clips = [
                replace(e, encoder=e.snipper.plain) if isinstance(e, Snips) else e for e in clips
            ]
        self.vectors_, rows = Vectors.fit(clips, truth, parts=self.parts, ngram=self.ngram)
        return rows

    def transform(self, X: Iterable[Snips]) -> np.ndarray:
        """The vector of each clip, which depends on no other clip.

        Parameters
        ----------
        X : list of Snips
            One for each clip, as from `project.snips`, all in the same alphabets.

        Returns
        -------
        numpy.ndarray
            A float32 row for each clip. Rows lie about 1 apart, so linear models need weak
            regularisation.
        """
        check_is_fitted(self)
        return self.vectors_(_listed(X))

    def get_feature_names_out(self, input_features: None = None) -> np.ndarray:
        """The name of each column of the vectors.

        Parameters
        ----------
        input_features : None
            Ignored. scikit-learn passes it.

        Returns
        -------
        numpy.ndarray of str
            Such as "timbre counts 17": the alphabet, the kind of block, and the place in it.
        """
        check_is_fitted(self)
        blocks = self.vectors_.counter.blocks.items()
        names = [f"{name} {kind} {at}".strip() for (name, kind), n in blocks for at in range(n)]
        if embedded := self.vectors_.embedded:
            names += [f"embedding {at}" for at in range(len(embedded.mean))]
        return np.array(names, object)


def _listed(clips: Iterable[Snips]) -> list[Snips]:
    if isinstance(clips, Snips):
        raise InputError("Expected a list of snips, not one clip's. Put it in brackets.")
    return list(clips)
