"""`slang-lab embed` and `slang-lab find classes`."""

from __future__ import annotations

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


@app.command()
def embed(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="An ONNX or TFLite file, its folder, or a name on Hugging Face."
        ),
    ],
    project: ProjectOption,
    sample_rate: Annotated[
        int | None, typer.Option(metavar="HERTZ", help="That of a model that is not known.")
    ] = None,
    window: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Unless the model fixes it.")
    ] = None,
    hop: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="By default half a window.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="NAME", help="The output that holds the vector.")
    ] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run a pretrained model over a project, for search and models to use beside the snips."""
    opened = existing_project(project)
    with connected(scheduler) as client:
        opened.embed(
            model, sample_rate=sample_rate, window=window, hop=hop, output=output, client=client
        )


@finding.command()
def classes(
    project: ProjectOption,
    label: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Only this class. Repeatable.")
    ] = None,
    threshold: Annotated[float, typer.Option(metavar="0-1", help="The least score.")] = 0.1,
) -> None:
    """The detections of the pretrained model that the project is embedded with."""
    show(find.classes(existing_project(project), label or None, threshold=threshold))
