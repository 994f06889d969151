"""A project's stored class scores."""

from __future__ import annotations

import numpy as np

from ..._base.errors import InputError, NotLearnedError
from ...annotations.fields import tidy
from ...embedding import Embedding
from ...project import Project, checked_project
from ...project.missing import warn_of_missing


def scored_windows(project: Project) -> tuple[str, np.ndarray, dict[str, Embedding]]:
    """The model's name, its classes, and each recording's windows."""
    checked_project(project)
    if not (in_use := project.embedding.in_use):
        raise NotLearnedError("The project has no pretrained model. Run `project.embed` first.")
    if not in_use.classes:
        raise InputError(
            f"{in_use.embedder.name} gave no class scores. A model's file needs an output with "
            "them, and beside it a file such as labels.txt with a line for each class."
        )
    embedded, problems = {}, {}
    for each in project.catalog.checked():
        if each.is_replaced or (windows := in_use.of(each)) is None:
            problems[each.name] = each.problem or "it is not embedded yet, so run `learn()`"
        else:
            embedded[each.name] = windows
    warn_of_missing(problems)
    return in_use.embedder.name, np.array(list(map(tidy, in_use.classes)), object), embedded
