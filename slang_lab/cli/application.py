"""What all commands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._base.errors import InputError, ProjectError, WriteError
from .._base.files import cause

if TYPE_CHECKING:
    import pandas as pd

    from .._base.parallel import Client
    from ..project import Project

app = typer.Typer(
    help="Turn sound into a language.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

finding = typer.Typer(
    help="Search a project by example, pattern, label or condition, or mine it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(finding, name="find")

ProjectOption = Annotated[
    Path, typer.Option("--project", metavar="DIR", help="The project's folder.")
]
GroupsOption = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="What to hold out. By default the widest known grouping."),
]
EmbeddingOption = Annotated[
    bool, typer.Option(help="Whether the project's pretrained model helps, if it has one.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this dask scheduler's cluster.")
]


def existing_project(path: Path) -> Project:
    """Open a project without creating one where a name was mistyped."""
    from ..project import Project

    if not path.exists():
        raise ProjectError(f"There is no project at {path}. `slang-lab analyze` makes one.")
    return Project(path)


@contextmanager
def connected(scheduler: str | None) -> Iterator[Client | None]:
    """The client that `--scheduler` asks for, if it does."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs dask: pip install 'slang-lab[cluster]'") from error
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {scheduler}: {error}") from error
    with client:
        yield client


def write_out(content: bytes) -> None:
    """Write to stdout, which may be a file on a full disk, or a pipe that `head` has closed."""
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Or Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise WriteError(f"The output cannot be written: {cause(error)}.") from error


def show(table: pd.DataFrame) -> None:
    """Print a table: aligned on a terminal, and as CSV when piped."""
    from ..annotations.formats import csv_text

    if not sys.stdout.isatty():
        write_out(csv_text(table).encode())
    elif table.empty:
        print("Found nothing.")
    else:
        print(table.dropna(axis=1, how="all").round(3).to_string(index=False))
