"""The methods by name. Each describes a clip, and then scores the description."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from ...._base import checks
from ...._base.errors import InputError
from ...common.kernel_ridge import KernelRidge
from ..estimator import check_estimator
from ..vectors import Vectors
from .gmm_histogram import Histograms
from .gmm_hmm import GmmHmm, LikelihoodScorer
from .mfcc_kl import KlSvm, Moments
from .plsa import Topics
from .stacking import INSTALL_JAX, Stack
from .svm import Svm

DEFAULT = "snips"
Hearing = Literal["snips", "cepstra", "normalised cepstra"]


class TensorStack(Stack):
    """JAX is imported only to train one."""

    @classmethod
    def fit(cls, rows: np.ndarray, truth: np.ndarray, multi_label: bool) -> Stack:
        from .tdsn import train

        return train(rows, truth, hidden=cls.HIDDEN)


class PlainStack(TensorStack):
    HIDDEN = (32, 0)


METHODS: dict[str, tuple[Hearing, Any, Any]] = {
    DEFAULT: ("snips", Vectors, KernelRidge),
    "mfcc-kl": ("cepstra", Moments, KlSvm),
    "gmm-histogram": ("cepstra", Histograms, Svm),
    "plsa": ("cepstra", Topics, Svm),
    "gmm-hmm": ("normalised cepstra", GmmHmm, LikelihoodScorer),
    "dsn": ("snips", Vectors, PlainStack),
    "t-dsn": ("snips", Vectors, TensorStack),
}
NEED_JAX = ("dsn", "t-dsn")


@dataclass(frozen=True)
class Method:
    name: str = DEFAULT
    estimator: Any = None
    """The user's own, in place of the default method's scorer."""

    def __post_init__(self) -> None:
        checks.choice("method", self.name, METHODS)
        if self.estimator is not None:
            check_estimator(self.estimator)
            if self.name != DEFAULT:
                raise InputError(f"Method {self.name!r} has its own estimator. Give one of them.")

    def check_installed(self) -> None:
        """Before the long work. A saved network needs no JAX, so this is only for fitting."""
        if self.name in NEED_JAX and not find_spec("jax"):
            raise InputError(f"Method {self.name!r} needs {INSTALL_JAX}")

    @property
    def hears(self) -> Hearing:
        return METHODS[self.name][0]

    @property
    def describer(self) -> Any:
        return METHODS[self.name][1]

    @property
    def scorer(self) -> Any:
        return METHODS[self.name][2]


def arrays_of(*parts: Any) -> dict[str, np.ndarray]:
    """What dataclasses have learned. Their fields' names, which must differ, are in the file."""
    values = {each.name: getattr(part, each.name) for part in parts for each in fields(part)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def rebuilt(kind: Any, arrays: Mapping[str, np.ndarray], **others: Any) -> Any:
    return kind(**{each.name: {**arrays, **others}[each.name] for each in fields(kind)})
