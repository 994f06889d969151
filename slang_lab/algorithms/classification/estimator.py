"""A user's own scikit-learn estimator in the place of the built-in one."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ..._base.errors import InputError, ProjectError, SlangWarning


@dataclass(frozen=True)
class OwnEstimator:
    fitted: list[Any]
    """One estimator, or for multi-label clips one per label."""

    @classmethod
    def fit(
        cls, estimator: Any, vectors: np.ndarray, truth: np.ndarray, multi_label: bool
    ) -> OwnEstimator:
        from sklearn.base import clone

        if not multi_label:
            return cls([clone(estimator).fit(vectors, truth.argmax(axis=1))])
        known = ~np.isnan(truth)
        return cls(
            [
                clone(estimator).fit(vectors[rows], column[rows].astype(int))
                for column, rows in zip(truth.T, known.T, strict=True)
            ]
        )

    def scores(self, vectors: np.ndarray, multi_label: bool) -> np.ndarray:
        if multi_label:
            return np.column_stack([_scores(each, vectors)[:, 1] for each in self.fitted])
        return _scores(self.fitted[0], vectors)

    def to_array(self) -> np.ndarray:
        """skops describes objects as JSON and arrays, and can list their types before building."""
        import skops.io

        try:
            content = skops.io.dumps(self.fitted)
        except (TypeError, ValueError) as error:
            raise InputError(f"This estimator cannot be saved without pickle: {error}") from error
        if types := skops.io.get_untrusted_types(data=content):
            message = f"To load this model, vouch for its estimator with trusted={types}."
            warnings.warn(message, SlangWarning, stacklevel=4)
        return np.frombuffer(content, np.uint8)

    @classmethod
    def from_array(cls, array: np.ndarray, trusted: Iterable[str]) -> OwnEstimator:
        import skops.io

        content, trusted = array.tobytes(), list(trusted)
        if types := sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted)):
            raise ProjectError(
                "The model's estimator uses types that are not known to be safe, so nothing was "
                f"loaded. If you trust its maker, pass trusted={types}, or each after --trust."
            )
        try:
            return cls(skops.io.loads(content, trusted=trusted))
        except (ImportError, AttributeError) as error:
            raise ProjectError(f"The model's estimator is not installed here: {error}") from error


def check_estimator(estimator: Any) -> None:
    from sklearn.base import is_classifier

    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not (is_instance and is_classifier(estimator)):
        raise InputError(f"Expected a scikit-learn classifier, such as SVC(), not {estimator!r}.")


def _scores(estimator: Any, vectors: np.ndarray) -> np.ndarray:
    """A column per class, from the most telling output that the estimator has."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(vectors)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(vectors)[:, None] == estimator.classes_).astype(float)
    margins = estimator.decision_function(vectors)
    return expit(np.outer(margins, [-1, 1])) if margins.ndim == 1 else softmax(margins, axis=1)
