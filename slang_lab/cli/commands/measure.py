"""`slang-lab measure`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..application import ProjectOption, SchedulerOption, app, connected, existing_project, show
from .find import spans_in


@app.command()
def measure(
    project: ProjectOption,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Labels, or the result of a command.")
    ] = None,
    recording: Annotated[
        str | None, typer.Option(metavar="NAME", help="For rows that name no recording.")
    ] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Measure the frequencies, times and levels of the spans in FILE, or of the annotations."""
    from ...find import _measure

    opened = existing_project(project)
    if file is None:
        spans = opened.annotations.table(recording)
    else:
        spans = spans_in(file)
        spans["recording"] = spans["recording"].replace("", recording or "")
    with connected(scheduler) as client:
        show(_measure.measure(opened, spans, client=client))
