"""The audio, the projects and the labels that the notebooks share."""

from ._audio import audio, is_demo, use
from ._example import around, example, excerpt
from ._labels import holding, labels, true_labels
from ._project import chorus, project, project_path
from ._shown import shown

__all__ = [
    "around",
    "audio",
    "chorus",
    "example",
    "excerpt",
    "holding",
    "is_demo",
    "labels",
    "project",
    "project_path",
    "shown",
    "true_labels",
    "use",
]
