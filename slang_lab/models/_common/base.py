"""What every model has: scikit-learn's parameters and cloning, and something that it has learned.

scikit-learn's own `BaseEstimator` would add a second to every start, and needs each parameter
under its own name, where `labels` here are the ones that were learned.
"""

from __future__ import annotations

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd

from ..._base import checks
from ..._base.errors import InputError, NotLearnedError
from ...algorithms.detection.training_set import Labels
from ...annotations.fields import as_labels
from ...project import Project
from . import training_set

Learned = TypeVar("Learned")


class Model(ABC, Generic[Learned]):
    """Each argument of the constructor is kept under its name, or as `_asked_name` where the name
    shows what was learned. `fit` sets `_model`."""

    _model: Learned | None = None

    @property
    def model(self) -> Learned:
        if self._model is None:
            kind = type(self).__name__.lower()
            raise NotLearnedError(f"This {kind} has not learned yet. Run `fit` first.")
        return self._model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments. With `deep`, also an estimator's, as `estimator__C`."""
        params = {name: getattr(self, self._attribute(name)) for name in self._defaults()}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params"):
                params |= {f"{name}__{key}": each for key, each in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change the arguments of the next `fit`. They are checked as by the constructor."""
        own = {key: value for key, value in params.items() if "__" not in key}
        for name in own:
            checks.choice("parameter", name, self._defaults())
        checked = type(self)(**self.get_params(deep=False) | own)
        for key in params.keys() - own.keys():
            name, _, inner = checks.choice("parameter", key, checked.get_params()).partition("__")
            getattr(checked, name).set_params(**{inner: params[key]})
        vars(self).update({each: getattr(checked, each) for each in map(self._attribute, own)})
        return self

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        return type(self)(**clone(self.get_params(deep=False), safe=False))

    def __repr__(self) -> str:
        if self._model is not None:
            return f"<{type(self).__name__}{self._described()}>"
        params, defaults = self.get_params(deep=False), self._defaults()
        changed = (f"{name}={value!r}" for name, value in params.items() if value != defaults[name])
        return f"{type(self).__name__}({', '.join(changed)})"

    @abstractmethod
    def _described(self) -> str:
        """What follows the name of a fitted model."""

    def _unfitted(self, **changes: Any) -> Self:
        return type(self)(**self.get_params(deep=False) | changes)

    def _attribute(self, name: str) -> str:
        return f"_asked_{name}" if f"_asked_{name}" in vars(self) else name

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        return {each.name: each.default for each in parameters}


class LabelModel(Model[Learned]):
    """A model that learns some or all of a project's labels. What it learns has `labels`."""

    MOST_LABELS: ClassVar[float] = math.inf

    def __init__(self, labels: str | Iterable[str] | None) -> None:
        if isinstance(labels, Project):
            name = type(self).__name__
            raise InputError(f"A project goes to `fit`, as in `{name}().fit(project)`.")
        self._asked_labels = None if labels is None else as_labels(labels)

    @property
    def labels(self) -> list[str]:
        """The labels that the model has learned."""
        return list(self.model.labels)  # type: ignore[attr-defined]

    def _training_labels(
        self, project: Project, spans: pd.DataFrame | None, **options: Any
    ) -> Labels:
        """What is known of this model's labels. `options` are those of `training_set.gather`."""
        return training_set.gather(
            project, spans, self._asked_labels, most=self.MOST_LABELS, **options
        )
