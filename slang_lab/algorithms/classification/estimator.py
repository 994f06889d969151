"""A user's own scikit-learn estimator in the place of the built-in one."""

from __future__ import annotations

import inspect
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ..._base.errors import InputError, ProjectError, SlangWarning
from ..._base.progress import say

CHECKED_ROWS = 16


@dataclass(frozen=True)
class OwnEstimator:
    fitted: list[Any]
    """One estimator, or for multi-label clips one per label."""
    training_vectors: np.ndarray | None = None
    training_truth: np.ndarray | None = None
    """With these it can be fitted again. Files of format 1 lack them."""

    @classmethod
    def fit(
        cls, estimator: Any, vectors: np.ndarray, truth: np.ndarray, multi_label: bool
    ) -> OwnEstimator:
        from sklearn.base import clone

        if not multi_label:
            return cls([clone(estimator).fit(vectors, truth.argmax(axis=1))], vectors, truth)
        fitted = [
            clone(estimator).fit(vectors[rows], column[rows].astype(int))
            for column, rows in zip(truth.T, ~np.isnan(truth.T), strict=True)
        ]
        return cls(fitted, vectors, truth)

    def scores(self, vectors: np.ndarray, multi_label: bool) -> np.ndarray:
        if multi_label:
            return np.column_stack([_scores(each, vectors)[:, 1] for each in self.fitted])
        return _scores(self.fitted[0], vectors)

    def to_arrays(self, multi_label: bool) -> dict[str, np.ndarray]:
        """skops describes objects as JSON and arrays, and can list their types before building."""
        import skops.io
        from sklearn.base import clone

        parts = {"estimator": self.fitted, "unfitted_estimator": clone(self.fitted[0])}
        try:
            contents = {name: skops.io.dumps(part) for name, part in parts.items()}
        except (TypeError, ValueError) as error:
            raise InputError(f"This estimator cannot be saved without pickle: {error}") from error
        if types := skops.io.get_untrusted_types(data=contents["estimator"]):
            message = f"To load this model, vouch for its estimator with trusted={types}."
            warnings.warn(message, SlangWarning, stacklevel=4)
        arrays = {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}
        if self.training_vectors is not None:
            checked = self.training_vectors[:CHECKED_ROWS]
            arrays["training_scores"] = self.scores(checked, multi_label)
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], trusted: Iterable[str], multi_label: bool
    ) -> OwnEstimator:
        """An estimator that another scikit-learn wrote is fitted again, unless it still works."""
        from sklearn import __version__ as installed

        content, trusted = arrays["estimator"].tobytes(), list(trusted)
        vectors, truth = arrays.get("training_vectors"), arrays.get("training_truth")
        if (written := _version(content)) in (installed, None):
            return cls(_loaded(content, trusted), vectors, truth)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Trying to unpickle estimator")
            try:
                own = cls(_loaded(content, trusted), vectors, truth)
                if vectors is None:
                    own.scores(np.zeros((1, own.fitted[0].n_features_in_), np.float32), multi_label)
                    return own
                scores = own.scores(vectors[:CHECKED_ROWS], multi_label)
                if np.allclose(scores, arrays["training_scores"], atol=1e-5):
                    return own
            except Exception as error:  # Private attributes can fail in any way.
                if vectors is None and isinstance(error, ProjectError):
                    raise
                if vectors is None:
                    raise _needs(written, installed) from error
            try:
                old = _loaded(arrays["unfitted_estimator"].tobytes(), trusted)
                own = cls.fit(
                    _renewed(old), arrays["training_vectors"], arrays["training_truth"], multi_label
                )
            except ProjectError:
                raise
            except Exception as error:
                raise _needs(written, installed) from error
        say(f"The estimator of scikit-learn {written} was fitted again for {installed}.")
        return own


def _version(content: bytes) -> str | None:
    """That of the scikit-learn which wrote an estimator."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        pattern = rb'"_sklearn_version":\s*\{[^{}]*?"content":\s*"\\"([\w.+]+)'
        match = re.search(pattern, archive.read("schema.json"))
    return match[1].decode() if match else None


def _needs(written: str, installed: str) -> ProjectError:
    return ProjectError(
        f"The model's estimator needs scikit-learn {written}, and {installed} is installed. "
        f"Install scikit-learn=={written}, or fit the model again."
    )


def _loaded(content: bytes, trusted: list[str]) -> Any:
    import skops.io

    if types := sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted)):
        raise ProjectError(
            "The model's estimator uses types that are not known to be safe, so nothing was "
            f"loaded. If you trust its maker, pass trusted={types}, or each after --trust."
        )
    try:
        return skops.io.loads(content, trusted=trusted)
    except ImportError as error:
        raise ProjectError(f"The model's estimator is not installed here: {error}") from error
    except AttributeError as error:
        if str(error).startswith("module "):
            raise ProjectError(f"The model's estimator is not installed here: {error}") from error
        raise


def _renewed(value: Any) -> Any:
    """An unfitted estimator built anew, so that it has the arguments that have been added since."""
    if isinstance(value, list | tuple):
        return type(value)(map(_renewed, value))
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return value
    known = inspect.signature(type(value)).parameters
    return type(value)(**{k: _renewed(each) for k, each in vars(value).items() if k in known})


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
