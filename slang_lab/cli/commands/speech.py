"""`slang-lab find speech`, and `slang-lab remove-speech`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ... import find
from ..application import (
    ProjectOption,
    SchedulerOption,
    app,
    connected,
    existing_project,
    finding,
    show,
)


@finding.command()
def speech(project: ProjectOption, scheduler: SchedulerOption = None) -> None:
    """Find where people talk."""
    opened = existing_project(project)
    with connected(scheduler) as client:
        show(find.speech(opened, client=client))


@app.command()
def remove_speech(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    project: ProjectOption,
    scheduler: SchedulerOption = None,
) -> None:
    """Copy the recordings without their speech or metadata, and list what was withheld."""
    from ...privacy import export

    opened = existing_project(project)
    with connected(scheduler) as client:
        show(export(opened, folder, client=client))
