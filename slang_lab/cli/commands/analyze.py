"""`slang-lab analyze`: the main job."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..application import ProjectOption, SchedulerOption, app, connected
from ..compiling import FOR_THE_REPORT, compiling_ahead
from .report import ClipsOption, SpeechOption


@app.command()
def analyze(
    audio: Annotated[list[str], typer.Argument(metavar="AUDIO...", help="Files, folders or URLs.")],
    project: ProjectOption,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML report here.")
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="auto, general, birdsong, speech or bats. By default as before, or auto."
        ),
    ] = None,
    band: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Listen only between these frequencies, in hertz."),
    ] = None,
    size: Annotated[int | None, typer.Option(help="Snips in each alphabet; 256 at first.")] = None,
    channel: Annotated[
        int | None, typer.Option(help="Use this channel, from 0, and not the mix of all.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Learn the alphabets afresh.")] = False,
    clips: ClipsOption = True,
    speech: SpeechOption = False,
    graphml: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the snip network here.")
    ] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Add audio to a project, write it as snips, and report on it.

    Run again, it does only what is new or was interrupted.
    """
    from ... import reporting
    from ..._base.errors import InputError
    from ..._base.progress import say
    from ...audio import discover
    from ...project import Project
    from ...snips import write_graphml

    # A mistyped name should fail before the long work, and leave no project behind.
    if report:
        reporting.checked_path(report)
    if graphml and graphml.suffix.lower() != ".graphml":
        raise InputError(f"The network's file name must end in .graphml, and {graphml} does not.")
    if not discover(audio):
        raise InputError(f"There are no audio files in {', '.join(audio)}.")
    with compiling_ahead(FOR_THE_REPORT if report else ()):
        with connected(scheduler) as client:
            opened = Project(project)
            opened.add(audio, channel=channel)
            for name, reason in opened.skipped.head(10).itertuples(index=False):
                say(f"  {name}: {reason}")
            opened.learn(preset, band=band, size=size, refit=refit, client=client)
        say(repr(opened).strip("<>"))
        if graphml:
            write_graphml(opened.network(), graphml)
        if report:
            say(f"Wrote {reporting.report(opened, report, audio=clips, speech=speech)}")
