"""`slang-lab find music` and `slang-lab find speakers`."""

from __future__ import annotations

from typing import Annotated

import typer

from ... import find
from ..application import (
    EmbeddingOption,
    ProjectOption,
    SchedulerOption,
    connected,
    existing_project,
    finding,
    show,
)


@finding.command()
def music(project: ProjectOption, scheduler: SchedulerOption = None) -> None:
    """Passages with sustained notes or a beat."""
    opened = existing_project(project)
    with connected(scheduler) as client:
        show(find.music(opened, client=client))


@finding.command()
def speakers(
    project: ProjectOption,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Annotations so labelled name a voice. Repeatable."),
    ] = None,
    embedding: EmbeddingOption = True,
    scheduler: SchedulerOption = None,
) -> None:
    """Who spoke when, by name where a voice has been given one."""
    opened = existing_project(project)
    with connected(scheduler) as client:
        show(find.speakers(opened, names=name or (), embedding=embedding, client=client))
