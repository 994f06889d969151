"""Open a model file of any kind."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from ..._base.errors import ProjectError
from ...algorithms.common.model_file import FilePath, model_kind

EVENT_KINDS = ("detector", "mixture")
KINDS = (*EVENT_KINDS, "classifier", "transcriber")


def load_model(path: FilePath, kinds: Iterable[str] = KINDS, trusted: Iterable[str] = ()) -> Any:
    """Only the module of the file's kind is imported. `trusted` is as for `Classifier.load`."""
    kind, kinds = model_kind(path), list(kinds)
    if kind not in kinds:
        raise ProjectError(f"{path} holds a {kind}, not a {' or a '.join(kinds)}.")
    estimator = getattr(import_module(f".._{kind}", __package__), kind.title())
    return estimator.load(path, trusted=trusted) if kind == "classifier" else estimator.load(path)
