"""The tensor deep stacking network as a scikit-learn classifier."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base import checks
from .._base.errors import InputError
from ..algorithms.classification.methods import tdsn
from ..algorithms.classification.methods.stacking import Stack

MOST_PRODUCTS = 4096
"""Each step solves this many equations."""


class TensorStackingClassifier(ClassifierMixin, BaseEstimator):
    """The tensor deep stacking network, as a scikit-learn classifier. It needs JAX.

    Parameters
    ----------
    blocks : int, default 3
        Up to 32. Each sees the input and the outputs of all those below it.
    hidden : (int, int), default (16, 16)
        The sizes of a block's two layers, whose product is at most 4,096. With (n, 0) it is the
        plain stacking network.
    steps : int, default 20
        Of L-BFGS, for each block's lower weights.
    decay : float, default 0.03
        The L2 penalty on those weights.
    random_state : int or None, default 0
        The seed of their first values.

    Examples
    --------
    >>> vectors = np.random.default_rng(0).normal(size=(40, 3))
    >>> network = sl.models.TensorStackingClassifier(blocks=1, hidden=(4, 4), steps=5)
    >>> network.fit(vectors, vectors[:, 0] > 0).predict(vectors[:2])
    >>> network.predict_proba(vectors[:2])
    """

    def __init__(
        self,
        *,
        blocks: int = tdsn.BLOCKS,
        hidden: tuple[int, int] = Stack.HIDDEN,
        steps: int = tdsn.STEPS,
        decay: float = tdsn.DECAY,
        random_state: int | None = 0,
    ) -> None:
        self.blocks, self.hidden, self.steps = blocks, hidden, steps
        self.decay, self.random_state = decay, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> TensorStackingClassifier:
        """Train each block in turn.

        Parameters
        ----------
        X : array of shape (samples, features)
            Any vectors, such as those of `SnipVectorizer`.
        y : array of shape (samples,)
            Their classes.

        Returns
        -------
        TensorStackingClassifier
            This one, fitted.
        """
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self._check()
        truth = (labels[:, None] == self.classes_).astype(float)
        self.stack_ = tdsn.train(rows, truth, **self.get_params())
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A score for each class. They add up to 1, but are not calibrated.

        Parameters
        ----------
        X : array of shape (samples, features)
            Any vectors, such as those of `SnipVectorizer`.

        Returns
        -------
        numpy.ndarray
            A row for each vector, and a column for each of `classes_`.
        """
        check_is_fitted(self)
        return self.stack_.scores(validate_data(self, X, reset=False), multi_label=False)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each vector.

        Parameters
        ----------
        X : array of shape (samples, features)
            Any vectors, such as those of `SnipVectorizer`.

        Returns
        -------
        numpy.ndarray
            A member of `classes_` for each.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _check(self) -> None:
        if np.shape(self.hidden) != (2,):
            raise InputError(f"hidden is two layers' sizes, as in (16, 16), not {self.hidden!r}.")
        checks.whole("blocks", self.blocks, 1, 32)
        checks.whole("steps", self.steps, 1, 10_000)
        first = checks.whole("hidden[0]", self.hidden[0], 1, MOST_PRODUCTS)
        second = checks.whole("hidden[1]", self.hidden[1], 0, MOST_PRODUCTS)
        checks.whole("hidden[0] * hidden[1]", first * second, 0, MOST_PRODUCTS)
        checks.number("decay", self.decay)
