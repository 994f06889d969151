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


class TensorStackingClassifier(ClassifierMixin, BaseEstimator):
    """`blocks` blocks, each with two `hidden` layers. With `hidden=(n, 0)` it is the plain DSN.

    A block's lower weights take `steps` steps of L-BFGS, under an L2 penalty of `decay`.

    >>> TensorStackingClassifier(blocks=2, hidden=(8, 8)).fit(vectors, labels).predict(others)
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
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self._check()
        truth = (labels[:, None] == self.classes_).astype(float)
        self.stack_ = tdsn.train(rows, truth, **self.get_params())
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.stack_.scores(validate_data(self, X, reset=False), multi_label=False)

    def predict(self, X: ArrayLike) -> np.ndarray:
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
