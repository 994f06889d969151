"""`slang-lab find music` and `slang-lab find speakers`."""

from __future__ import annotations

from ... import find
from ..application import ProjectOption, SchedulerOption, connected, existing_project, finding, show


@finding.command()
def music(project: ProjectOption, scheduler: SchedulerOption = None) -> None:
    """Passages with sustained notes or a beat."""
    opened = existing_project(project)
    with connected(scheduler) as client:
        show(find.music(opened, client=client))
