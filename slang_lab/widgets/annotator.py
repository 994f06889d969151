"""The timeline and annotator."""

from __future__ import annotations

from typing import Any

from ..project import Project
from .base import View, answers


class Timeline(View):
    folder = "timeline"

    @answers
    def first(self) -> dict[str, Any]:
        found = self.project.catalog.all()[0]
        return {"recording": found.name, "start": 0, "end": min(found.duration, 5)}


def timeline(project: Project) -> Timeline:
    return Timeline(project)
