"""`slang-lab find`: search a project, or mine it. Each sub-command prints a table of spans."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ... import find
from ..application import (
    EmbeddingOption,
    ProjectOption,
    SchedulerOption,
    connected,
    existing_project,
    finding,
    show,
)

if TYPE_CHECKING:
    import pandas as pd

QueryArgument = Annotated[
    str, typer.Argument(metavar="QUERY", help="A file, or a recording of the project.")
]
Start = Annotated[float | None, typer.Option(metavar="SECONDS", help="Where the query begins.")]
End = Annotated[float | None, typer.Option(metavar="SECONDS", help="Where the query ends.")]
Top = Annotated[int, typer.Option("--top", "-k", metavar="N", help="How many to give.")]
LabelsOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="This label or its kinds. Repeatable.")
]
OnlyRecordings = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this recording. Repeatable.")
]
Loud = Annotated[bool | None, typer.Option("--loud/--not-loud", help="Well above the usual level.")]
Tonal = Annotated[bool | None, typer.Option("--tonal/--not-tonal", help="With a clear pitch.")]
Level = Annotated[
    tuple[float, float] | None, typer.Option(metavar="LEAST MOST", help="In dB of full scale.")
]
Frequency = Annotated[
    tuple[float, float] | None, typer.Option(metavar="LEAST MOST", help="Of the sound, in hertz.")
]
Between = Annotated[
    tuple[str, str] | None, typer.Option(metavar="FROM TO", help="Times of day, like 05:00 07:00.")
]
MarksFile = Annotated[
    Path | None, typer.Option(metavar="CSV", help="Rows of an earlier result, marked so.")
]
MinCount = Annotated[int, typer.Option(metavar="N", help="The fewest occurrences.")]
Alphabet = Annotated[str | None, typer.Option(metavar="NAME", help="By default, timbre.")]
Mass = Annotated[float | None, typer.Option(metavar="0-1", help="The size of the halos.")]


@finding.command()
def similar(
    query: QueryArgument,
    project: ProjectOption,
    start: Start = None,
    end: End = None,
    band: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="The query's, in hertz.")
    ] = None,
    top: Top = 20,
    sense: Annotated[
        str, typer.Option(metavar="NAME", help="auto, shape, kind, sequence or embedding.")
    ] = "auto",
    right: MarksFile = None,
    wrong: MarksFile = None,
    label: LabelsOption = None,
    loud: Loud = None,
    tonal: Tonal = None,
    level: Level = None,
    frequency: Frequency = None,
    between: Between = None,
    recording: OnlyRecordings = None,
    embedding: EmbeddingOption = True,
) -> None:
    """Stretches that sound like a query, where the conditions hold."""
    opened = existing_project(project)
    example = as_query(query, start, end, band)
    conditions = _given(
        label=label,
        loud=loud,
        tonal=tonal,
        level=level,
        frequency=frequency,
        between=between,
        recording=recording,
    )
    within = find.where(opened, **conditions) if conditions else None
    marks = {name: _marks(path) for name, path in _given(right=right, wrong=wrong).items()}
    show(
        find.similar(opened, example, top, sense=sense, within=within, embedding=embedding, **marks)
    )


@finding.command()
def where(
    project: ProjectOption,
    pattern: Annotated[
        str | None, typer.Argument(metavar="[PATTERN]", help="Snips, such as 'k3 ? m *0.5 p1'.")
    ] = None,
    label: LabelsOption = None,
    loud: Loud = None,
    tonal: Tonal = None,
    level: Level = None,
    frequency: Frequency = None,
    duration: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LEAST MOST", help="In seconds.")
    ] = None,
    between: Between = None,
    recording: OnlyRecordings = None,
    alphabet: Alphabet = None,
    mass: Mass = None,
) -> None:
    """Spans that match a typed pattern, a label and conditions, in any combination."""
    conditions = _given(
        label=label,
        loud=loud,
        tonal=tonal,
        level=level,
        frequency=frequency,
        duration=duration,
        between=between,
        recording=recording,
        alphabet=alphabet,
        mass=mass,
    )
    show(find.where(existing_project(project), pattern, **conditions))


@finding.command()
def labels(
    query: QueryArgument, project: ProjectOption, start: Start = None, end: End = None, top: Top = 5
) -> None:
    """The labels whose annotations sound most like a query."""
    opened = existing_project(project)
    show(find.likely_labels(opened, as_query(query, start, end), top))


@finding.command()
def patterns(
    project: ProjectOption,
    top: Top = 20,
    min_count: MinCount = 5,
    alphabet: Alphabet = None,
    mass: Mass = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Every occurrence of the whole sounds that recur, or of an alphabet's snip sequences."""
    opened = existing_project(project)
    with connected(scheduler) as client:
        show(
            find.patterns(
                opened, top=top, min_count=min_count, alphabet=alphabet, mass=mass, client=client
            )
        )


@finding.command()
def anomalies(
    project: ProjectOption,
    top: Top = 20,
    normal: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A normal recording. Repeatable.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time over which sound is judged.")
    ] = None,
    among: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rank these spans, such as the events.")
    ] = None,
    embedding: EmbeddingOption = True,
) -> None:
    """The stretches that are least like the normal recordings, or like the rest."""
    opened, given = existing_project(project), among and spans_in(among)
    show(
        find.anomalies(
            opened, normal or None, k=top, duration=duration, among=given, embedding=embedding
        )
    )


@finding.command()
def topics(
    project: ProjectOption,
    count: Annotated[int, typer.Option("--count", "-k", metavar="N", help="How many topics.")] = 8,
    window: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Short for sounds, long for places.")
    ] = None,
) -> None:
    """Stretches that keep to one mix of snips."""
    show(find.topics(existing_project(project), count, window=window))


@finding.command()
def events(project: ProjectOption, scheduler: SchedulerOption = None) -> None:
    """Every sound that stands out from its background, with its band."""
    with connected(scheduler) as client:
        show(find.events(existing_project(project), client=client))


@finding.command()
def units(
    project: ProjectOption, min_count: MinCount = 5, scheduler: SchedulerOption = None
) -> None:
    """Sounds that recur, grouped into types without labels."""
    with connected(scheduler) as client:
        show(find.units(existing_project(project), min_count=min_count, client=client))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, [])}


def as_query(
    name: str, start: float | None, end: float | None, band: tuple[float, float] | None = None
) -> dict[str, Any]:
    path = name if Path(name).expanduser().is_file() else None
    low, high = band or (None, None)
    span = {"recording": name, "start": start or 0, "end": end}
    return span | {"low": low, "high": high, "path": path}


def spans_in(path: Path) -> pd.DataFrame:
    """The events in a file of labels, or in the result of a command."""
    from ...annotations.fields import checked
    from ...annotations.formats import read_labels

    marks = read_labels(path)
    events = marks.spans if marks.is_reviewed is None else marks.spans[~marks.is_reviewed]
    return checked(events, marks.where)


def _marks(path: Path) -> pd.DataFrame:
    return spans_in(path)[["recording", "start", "end"]]
