"""`slang-lab metadata`, `slang-lab clock` and `slang-lab undo`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from ..._base.errors import InputError
from ..application import ProjectOption, app, existing_project, show

RecordingsOption = Annotated[
    list[str] | None,
    typer.Option("--recording", metavar="NAME", help="A name, folder or pattern. Repeatable."),
]


@app.command()
def metadata(
    project: ProjectOption,
    sheet: Annotated[
        Path | None, typer.Argument(metavar="[SHEET]", help="A CSV or .xlsx file to read.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="COLUMN=VALUE", help="A value to give. Repeatable."),
    ] = None,
    recording: RecordingsOption = None,
    names: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Take columns from names: '{site}_*'.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names the recordings.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How 01/05/2024 is read.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help="A point or a comma.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1252.")] = None,
    tab: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    positions: Annotated[bool, typer.Option("--positions", help="Show coordinates too.")] = False,
) -> None:
    """Describe recordings from a sheet, from their names or by hand, and show the result."""
    from ...annotations.deployments import is_position

    if wrong := [each for each in values or [] if "=" not in each]:
        raise InputError(f"--set takes COLUMN=VALUE, not {wrong[0]!r}.")
    if recording and not values:
        raise InputError("--recording says which recordings --set is for.")
    own = existing_project(project).metadata
    if sheet:
        own.read(sheet, key=key, day_first=day_first, decimal=decimal, encoding=encoding, tab=tab)
    if names:
        own.set(names)
    if values:
        given: dict[str, Any] = dict(each.split("=", 1) for each in values)
        own.set(recording or None, **given)
    table = own.table()
    show(table[[name for name in table if positions or not is_position(name)]])


@app.command()
def clock(
    project: ProjectOption,
    recording: RecordingsOption = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the first began: '2024-05-18 05:10'.")
    ] = None,
    pattern: Annotated[
        str | None, typer.Option(metavar="CODES", help="The time in each name: '%d%m%y-%H%M'.")
    ] = None,
    shift: Annotated[
        str | None, typer.Option(metavar="TIME", help="What to add: seconds, or such as -1h.")
    ] = None,
    zone: Annotated[
        str | None, typer.Option(metavar="NAME", help="What it was set to: +2 or Europe/Paris.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the files' clocks.")] = False,
) -> None:
    """Put recordings' clocks right, and show when each began."""
    opened = existing_project(project)
    if reset:
        opened.clocks.reset(recording or None)
    if start or pattern or shift or zone:
        opened.clocks.set(
            recording or None, started_at=start, pattern=pattern, shift=shift, zone=zone
        )
    show(opened.recordings[["recording", "started_at", "utc_offset"]])


@app.command()
def undo(
    project: ProjectOption,
    redo: Annotated[bool, typer.Option("--redo", help="Make an undone edit again.")] = False,
) -> None:
    """Take back the last edit of annotations, metadata or clocks."""
    from ..._base.progress import say

    annotations = existing_project(project).annotations
    action = annotations.redo() if redo else annotations.undo()
    say(f"{'Redid' if redo else 'Undid'}: {action}." if action else "There is no such edit.")
