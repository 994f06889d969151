"""The methods by name. Each describes a clip, and then scores the description."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from ...errors import InputError, unknown
from ..classification.estimator import check_estimator
from ..classification.ridge import KernelRidge
from ..classification.vectors import Vectors
from .histograms import Histograms
from .hmm import Chains, Likeliest
from .moments import KlSvm, Moments
from .stacking import PlainStack, Stack
from .svm import Svm
from .topics import Topics

DEFAULT = "snips"
Hearing = Literal["snips", "cepstra", "normalised cepstra"]

METHODS: dict[str, tuple[Hearing, Any, Any]] = {
    DEFAULT: ("snips", Vectors, KernelRidge),
    "mfcc-kl": ("cepstra", Moments, KlSvm),
    "gmm-histogram": ("cepstra", Histograms, Svm),
    "plsa": ("cepstra", Topics, Svm),
    "gmm-hmm": ("normalised cepstra", Chains, Likeliest),
    "dsn": ("snips", Vectors, PlainStack),
    "t-dsn": ("snips", Vectors, Stack),
}
NEED_JAX = ("dsn", "t-dsn")
INSTALL_JAX = "JAX: pip install 'slang-lab[deep]'"


@dataclass(frozen=True)
class Method:
    name: str = DEFAULT
    estimator: Any = None
    """The user's own, in place of the default method's scorer."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in METHODS:
            raise unknown("method", self.name, METHODS)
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
