"""The names that a pretrained model suggests for a group of sounds in a view."""

from __future__ import annotations

import warnings
from typing import Any

import pandas as pd

from ..._base.errors import SlangWarning
from ...find._likely_names import LikelyNames
from ...project import Project

NAMES, MOST_SPANS = 3, 200


class Suggestions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: tuple[str, LikelyNames] | None = None

    def __call__(self, spans: pd.DataFrame) -> dict[str, Any] | None:
        """None unless the project is embedded by a model with classes."""
        embedding = self._project.embedding
        if not ((in_use := embedding.in_use) and in_use.classes):
            return None
        if not self._known or self._known[0] != embedding.key:
            with warnings.catch_warnings(action="ignore", category=SlangWarning):
                self._known = embedding.key, LikelyNames(self._project)
        own, names = spans[spans["path"] == ""], self._known[1]
        return {"model": names.model, "names": names(own[:: len(own) // MOST_SPANS + 1], NAMES)}
