"""`slang-lab find repeats`."""

from __future__ import annotations

from typing import Annotated

import typer

from ... import find
from ..._base.errors import InputError
from ..application import ProjectOption, SchedulerOption, connected, existing_project, finding, show
from .find import End, Start, as_query


@finding.command()
def repeats(
    project: ProjectOption,
    query: Annotated[
        str | None,
        typer.Argument(metavar="[QUERY]", help="Only this sound: a file, or a recording."),
    ] = None,
    start: Start = None,
    end: End = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Every occurrence of each sound that recurs exactly, such as a ringtone or a jingle."""
    if query is None and (start, end) != (None, None):
        raise InputError("--start and --end cut a QUERY, and there is none.")
    opened = existing_project(project)
    example = None if query is None else as_query(query, start, end)
    with connected(scheduler) as client:
        show(find.repeats(opened, example, client=client))
