"""`slang-lab compare`."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from ..application import EmbeddingOption, GroupsOption, ProjectOption, app, existing_project, show


@app.command()
def compare(
    project: ProjectOption,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this method. Repeatable.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Only this label. Repeatable.")
    ] = None,
    folds: Annotated[int, typer.Option(help="The recordings are dealt into this many.")] = 5,
    complete: Annotated[
        bool, typer.Option("--complete", help="Every event in the project is labelled.")
    ] = False,
    groups: GroupsOption = None,
    embedding: EmbeddingOption = True,
) -> None:
    """Cross-validate every way to classify the project's labelled clips, on the same folds."""
    from ...models import _compare

    opened = existing_project(project)
    opened.learn()
    chosen: dict[str, Any] = {"methods": method or None, "labels": label or None, "groups": groups}
    table = _compare.compare(opened, folds=folds, complete=complete, embedding=embedding, **chosen)
    show(table.reset_index())
