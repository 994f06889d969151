"""`slang-lab report` and `slang-lab export-notebook`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..._base.errors import InputError
from ..application import ProjectOption, app, existing_project
from .survey import PrecisionOption, ThresholdOption, least_score

ClipsOption = Annotated[bool, typer.Option(help="Whether the page holds sound.")]
SpeechOption = Annotated[
    bool, typer.Option("--speech", help="Let in the sounds that may hold speech.")
]
RedactOption = Annotated[
    bool, typer.Option(help="Whether to take out absolute paths, your user name and positions.")
]
NotesOption = Annotated[
    bool, typer.Option("--diary-notes", help="Let in the notes that were written in the project.")
]


@app.command()
def report(
    output: Annotated[Path, typer.Argument(metavar="FILE", help="The HTML file to write.")],
    project: ProjectOption,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="By default the project's name.")
    ] = None,
    note: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A paragraph for the top. Repeatable.")
    ] = None,
    section: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Only this section: places, common, odd, detections, diary, map, network, "
            "patterns, units, models or settings. Repeatable.",
        ),
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A saved model to appraise and run. Repeatable."),
    ] = None,
    threshold: ThresholdOption = None,
    precision: PrecisionOption = None,
    clips: ClipsOption = True,
    speech: SpeechOption = False,
    redact: RedactOption = True,
    diary_notes: NotesOption = False,
) -> None:
    """Write a project's findings as one HTML file that opens offline."""
    from ... import reporting
    from ..._base.progress import say
    from ...models._common.loading import load_model

    reporting.checked_path(output)
    names = [each.stem for each in model or []]
    if len(set(names)) < len(names):
        raise InputError("The report calls models by their files' names, so those must differ.")
    opened = existing_project(project)
    written = reporting.report(
        opened,
        output,
        title=title,
        sections=section or None,
        notes="\n\n".join(note or []),
        threshold=least_score(opened, None, threshold, precision),
        models={each.stem: load_model(each) for each in model or []},
        audio=clips,
        speech=speech,
        redact=redact,
        diary_notes=diary_notes,
    )
    say(f"Wrote {written}")


@app.command()
def export_notebook(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", help="An .ipynb file.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default beside the notebook.")
    ] = None,
    run: Annotated[
        bool | None,
        typer.Option(
            "--run/--no-run",
            help="Run it first, which makes its widgets work. By default, if it has no outputs.",
        ),
    ] = None,
    clips: ClipsOption = True,
    speech: SpeechOption = False,
    redact: RedactOption = True,
    diary_notes: NotesOption = False,
) -> None:
    """Write a notebook as one HTML file, with its figures and sounds, that opens offline."""
    from ..._base.progress import say
    from ...reporting.notebook import export_notebook as export

    target = output or notebook.with_name(f"{notebook.stem}.html")
    sharing = {"audio": clips, "speech": speech, "redact": redact, "diary_notes": diary_notes}
    say(f"Wrote {export(notebook, target, run=run, **sharing)}")
