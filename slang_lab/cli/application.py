"""What all commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import ProjectError

if TYPE_CHECKING:
    from ..project import Project

app = typer.Typer(
    help="Turn sound into a language.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

ProjectOption = Annotated[
    Path, typer.Option("--project", metavar="DIR", help="The project's folder.")
]


def existing_project(path: Path) -> Project:
    """Open a project without creating one where a name was mistyped."""
    from ..project import Project

    if not path.exists():
        raise ProjectError(f"There is no project at {path}. `slang-lab analyze` makes one.")
    return Project(path)
