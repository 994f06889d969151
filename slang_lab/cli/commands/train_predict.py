"""`slang-lab train` and `slang-lab predict`."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..._base import checks
from ..._base.errors import InputError
from ..application import (
    EmbeddingOption,
    GroupsOption,
    ProjectOption,
    SchedulerOption,
    app,
    connected,
    existing_project,
    show,
    write_out,
)

if TYPE_CHECKING:
    import pandas as pd

    from ...project import Project

KINDS = ("detector", "classifier")


@app.command()
def train(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model file to write.")],
    project: ProjectOption,
    kind: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="detector or classifier. By default a classifier if only whole recordings have "
            "labels, else a detector.",
        ),
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Only this label. Repeatable.")
    ] = None,
    complete: Annotated[
        bool, typer.Option("--complete", help="Every event in the project is labelled.")
    ] = False,
    evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Also cross-validate, and show the scores.")
    ] = False,
    groups: GroupsOption = None,
    embedding: EmbeddingOption = True,
) -> None:
    """Learn from a project's annotations, and save a model that needs no project."""
    from ..._base.progress import say
    from ...algorithms.common.model_file import check_writable

    if kind is not None:
        checks.choice("kind of model", kind, KINDS)
    check_writable(model)
    opened = existing_project(project)
    opened.learn()
    if (kind or _likely_kind(opened, label or None)) == "classifier":
        from ...models._classifier import Classifier

        fitted: Any = Classifier(label or None, embedding=embedding)
    else:
        from ...models._detector import Detector

        fitted = Detector(label or None, embedding=embedding)
    fitted.fit(opened, complete=complete).save(model)
    say(f"Wrote {model}: {repr(fitted).strip('<>')}")
    if evaluate:
        evaluation = fitted.cross_validate(opened, complete=complete, groups=groups)
        if sys.stdout.isatty():
            print(evaluation)
        else:
            say(f"Each of {evaluation.held_out} was held out whole.")
            ends = [getattr(evaluation, end).add_suffix(f"_{end}") for end in ("low", "high")]
            _print(evaluation.scores.join(ends).reset_index())


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")],
    audio: Annotated[list[str], typer.Argument(metavar="AUDIO...", help="Files, folders or URLs.")],
    output: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A file, or FOLDER/ for one per recording. Else stdout."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="csv, raven, audacity, textgrid, rttm or dcase."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The least score to report, in place of the model's.")
    ] = None,
    channel: Annotated[
        int | None, typer.Option(help="Use this channel, from 0, and not the mix of all.")
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help="Vouch for a type in a model's estimator. Repeatable."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    full_paths: Annotated[
        bool, typer.Option("--full-paths", help="Write each file's absolute path.")
    ] = False,
    heard: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="For piped output: list the files that were heard here. It ends in heard.json.",
        ),
    ] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run a saved model on audio. A file that cannot be read is named, and the rest go on.

    The files that it heard are listed beside --output, where `import` finds the list.
    """
    from ..._base.files import written_atomically
    from ..._base.progress import counted, say
    from ...algorithms.common.model_file import model_kind
    from ...annotations import runs
    from ...annotations.formats import format_of
    from ...models._common.loading import EVENT_KINDS, load_model
    from ...project.annotations.context import with_clock_time

    # A mistake in the options should fail before the long work.
    chosen = format_of(Path(output or ""), format or (None if output else "csv"))
    _check_output(output, chosen, model, audio, overwrite)
    if heard and not runs.is_list(heard):
        raise InputError(
            f"The name of --heard must end in .{runs.ENDING}, for `import` to know it."
        )
    if threshold is not None:
        checks.number("--threshold", threshold, 0, 1)
    kind, loaded = model_kind(model), load_model(model, trusted=trust or ())
    options: dict[str, Any] = {"channel": channel}
    if kind in EVENT_KINDS:
        options["threshold"] = threshold
    elif kind == "classifier":
        options["all_labels"] = threshold is not None and loaded.multi_label
    elif scheduler:
        raise InputError("A transcriber runs on this machine only. Leave out --scheduler.")
    with connected(scheduler) as client:
        found = loaded.predict(audio, **options, **({"client": client} if client else {}))
    if threshold and kind not in EVENT_KINDS:
        found = found[found["score"] >= threshold]
    for name, reason in found.attrs["skipped"].items():
        say(f"Skipped {name}: {reason}")
    if heard:
        with written_atomically(heard) as file:
            folder = None if full_paths else heard.absolute().parent
            file.write(runs.list_text(runs.runs_of(found), folder).encode())
    if output or chosen != "csv":
        _export(found, output, format=chosen, overwrite=overwrite, full_paths=full_paths)
    elif sys.stdout.isatty() and not format:
        show(found.drop(columns=["path", "fingerprint"], errors="ignore"))
    else:
        _print(with_clock_time(found), full_paths)
    say(f"Heard {counted(len(found.attrs['heard']), 'file')}.")


def _likely_kind(project: Project, labels: list[str] | None) -> str:
    from ...models._common import training_set

    known = training_set.gather(project, None, labels)
    return "classifier" if known.events.empty else "detector"


def _check_output(
    output: str | None, format: str, model: Path, audio: list[str], overwrite: bool
) -> None:
    from ...annotations.formats import ENDINGS, ONE_RECORDING
    from ...audio import discover

    target, files = Path(output or "").expanduser(), [each.path for each in discover(audio)]
    if output and (target.is_dir() or output.endswith(("/", os.sep))):
        taken = next(target.rglob(f"*{ENDINGS[format]}"), None)
    else:
        if format in ONE_RECORDING and len(files) > 1:
            raise InputError(f"One {format} file holds one recording. Give --output FOLDER/.")
        taken = target if target.is_file() else None
        on_disk = [each for each in (model, *files) if isinstance(each, Path)]
        if taken and any(each.is_file() and each.samefile(taken) for each in on_disk):
            raise InputError(f"{output} is one of the inputs, so it cannot take the result.")
    if taken and not overwrite:
        raise InputError(f"{taken} exists. Name another output, or give --overwrite.")


def _print(table: pd.DataFrame, full_paths: bool = False) -> None:
    from ...annotations.formats import csv_text

    write_out(csv_text(table, full_paths=full_paths).encode())


def _export(found: pd.DataFrame, output: str | None, **options: Any) -> None:
    """Spans with a `path` can leave through any project, so an empty one serves."""
    from ...project import Project

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        piped = Path(scratch, "piped")
        exporter = Project(Path(scratch, "project")).annotations
        exporter.write(output or piped, found, **options)
        if not output:
            write_out(piped.read_bytes())
