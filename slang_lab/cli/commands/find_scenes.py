"""`slang-lab find scenes`."""

from __future__ import annotations

from typing import Annotated

import typer

from ... import find
from ..application import ProjectOption, existing_project, finding, show


@finding.command()
def scenes(
    project: ProjectOption,
    places: Annotated[
        int | None, typer.Option(metavar="N", help="How many places. By default it is found.")
    ] = None,
    shortest: Annotated[
        float, typer.Option(metavar="SECONDS", help="What lasts less is a passing event.")
    ] = 20,
) -> None:
    """The stretches spent in one place, each labelled with its place."""
    show(find.scenes(existing_project(project), places=places, shortest=shortest))
