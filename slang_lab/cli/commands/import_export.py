"""`slang-lab import` and `slang-lab export`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..._base.errors import InputError
from ..application import ProjectOption, app, existing_project

FLAGS = {
    "recording=": "--recording NAME",
    "columns=": "--column FIELD=HEADER, or FIELD= for None",
    "label=": "--label TEXT",
    "origin=": "--origin NAME",
    "decimal=": "--decimal MARK",
    "encoding=": "--encoding NAME",
    "sheet=": "--sheet NAME",
    "time_of_day=": "--time-of-day or --elapsed",
    "file_times=": "--file-times or --true-times",
    "by_name=": "--by-name",
    "searched=": "--searched NAME",
    "overwrite=": "--overwrite",
}


def _option(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


@app.command("import")
def import_labels(
    project: ProjectOption,
    files: Annotated[list[Path] | None, typer.Argument(help="Label files or folders.")] = None,
    recording: Annotated[str | None, _option("NAME", "For rows that name no recording.")] = None,
    label: Annotated[str | None, _option("TEXT", "For rows that have no label.")] = None,
    complete: Annotated[
        bool, typer.Option("--complete", help="Every event of the files' labels is listed.")
    ] = False,
    complete_for: Annotated[
        list[str] | None, _option("LABEL", "Every event of this label is listed. Repeatable.")
    ] = None,
    folders: Annotated[
        bool, typer.Option("--folders", help="Label each recording with its folder's name.")
    ] = False,
    origin: Annotated[str | None, _option("NAME", '"import", or the model that made them.')] = None,
    replace: Annotated[
        bool | None,
        typer.Option(
            "--replace/--keep",
            help="Drop all that files of the same name gave before, or drop nothing. By default a "
            "file is followed on the recordings that it names.",
        ),
    ] = None,
    column: Annotated[
        list[str] | None, _option("FIELD=HEADER", "Such as label=Species. Repeatable.")
    ] = None,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark, . or ,")] = None,
    encoding: Annotated[str | None, _option("NAME", "Such as cp1252, if not Unicode.")] = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook.")] = None,
    time_of_day: Annotated[
        bool | None, typer.Option("--time-of-day/--elapsed", help="What a time like 5:12 means.")
    ] = None,
    file_times: Annotated[
        bool | None,
        typer.Option("--file-times/--true-times", help="For triggered or time-expanded audio."),
    ] = None,
    by_name: Annotated[
        bool, typer.Option("--by-name", help="Match recordings by name, whatever their folders.")
    ] = False,
    searched: Annotated[
        list[str] | None,
        _option("NAME", "A name, folder or pattern that the model heard, or '*'. Repeatable."),
    ] = None,
) -> None:
    """Read the labels of Raven, Audacity, BirdNET and other tools, or tables, into a project."""
    if bool(files) == folders:
        raise InputError("Give either label files or --folders.")
    if complete and complete_for:
        raise InputError("Give either --complete or --complete-for.")
    if wrong := [each for each in column or [] if "=" not in each]:
        raise InputError(f"--column takes FIELD=HEADER, not {wrong[0]!r}.")
    annotations = existing_project(project).annotations
    if not files:
        if any((recording, label, origin, replace, column, decimal, encoding, sheet, time_of_day)):
            raise InputError("--folders goes only with --complete or --complete-for.")
        annotations.read_folders(complete=complete_for or complete)
        return
    pairs = (each.partition("=") for each in column or [])
    with _options_as_flags():
        annotations.read(
            files,
            recording=recording,
            complete=complete_for or complete,
            label=label,
            origin=origin,
            replace=replace,
            columns={field: header or None for field, _, header in pairs},
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
            time_of_day=time_of_day,
            file_times=file_times,
            by_name=by_name,
            searched=searched or None,
        )


@app.command("export")
def export_labels(
    project: ProjectOption,
    output: Annotated[
        str | None, typer.Argument(help="A file, or FOLDER/ for one per recording. Else stdout.")
    ] = None,
    format: Annotated[
        str | None, _option("NAME", "csv, raven, audacity, textgrid, rttm or dcase.")
    ] = None,
    recording: Annotated[str | None, _option("NAME", "Only this recording.")] = None,
    label: Annotated[
        list[str] | None, _option("TEXT", "Only this label and its kinds. Repeatable.")
    ] = None,
    origin: Annotated[
        list[str] | None, _option("NAME", "Only from this origin, such as BirdNET. Repeatable.")
    ] = None,
    clips: Annotated[Path | None, _option("DIR", "Write each span's audio here.")] = None,
    padding: Annotated[float, _option("SECONDS", "Sound to keep round each clip.")] = 0.0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that are not earlier exports.")
    ] = False,
    full_paths: Annotated[
        bool, typer.Option("--full-paths", help="State where the audio is on this computer.")
    ] = False,
    positions: Annotated[bool, typer.Option("--positions", help="Include coordinates.")] = False,
) -> None:
    """Write a project's annotations as label files, or as clips of audio."""
    annotations = existing_project(project).annotations
    chosen: dict[str, Any] = {"recording": recording, "label": label or None}
    chosen["origin"] = origin or None
    stated: dict[str, Any] = {"full_paths": full_paths, "positions": positions}
    with _options_as_flags():
        if output:
            annotations.write(output, format=format, overwrite=overwrite, **stated, **chosen)
        if clips:
            annotations.write_clips(clips, padding=padding, overwrite=overwrite, **chosen)
        if not output and not clips:
            sys.stdout.buffer.write(
                annotations.text(format=format or "csv", **stated, **chosen).encode()
            )


@contextmanager
def _options_as_flags() -> Iterator[None]:
    """Errors suggest Python's options, so add how those are typed here."""
    try:
        yield
    except InputError as error:
        if flags := [flag for option, flag in FLAGS.items() if option in str(error)]:
            raise InputError(f"{error} On the command line: {', '.join(flags)}.") from None
        raise
