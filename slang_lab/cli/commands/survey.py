"""`slang-lab survey`: findings from the detections and verdicts that a project holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from ..._base.errors import InputError
from ..application import ProjectOption, app, existing_project, show

if TYPE_CHECKING:
    from ...project import Project
    from ...survey.counting import Thresholds

survey = typer.Typer(
    help="From imported detections to a threshold, rates and a detection history.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(survey, name="survey")

LabelOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Only this label. Repeatable.")
]
ByOption = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Group by this. Repeatable.")
]
ZoneOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The clock to count on: +2 or Europe/Paris.")
]
ThresholdOption = Annotated[float | None, typer.Option(help="The least score that counts.")]
PrecisionOption = Annotated[
    float | None, typer.Option(help="Or the precision whose checked threshold to use.")
]
HeardOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Only this name, folder or pattern was searched. Repeatable."
    ),
]


@survey.command()
def sample(
    project: ProjectOption,
    label: LabelOption = None,
    count: Annotated[int, typer.Option(min=1, help="How many of each label.")] = 50,
) -> None:
    """List unchecked detections across score bands. Fill in `correct`, and import the file."""
    from ...metrics.sampled_precision import across_bands
    from ...survey import detections

    found = detections(existing_project(project), label=label or None)
    found = found[(found["verdict"] == "unchecked") & found["score"].notna()]
    rows = [own.index[across_bands(own)[:count]] for _, own in found.groupby("label")["score"]]
    columns = ["recording", "start", "end", "label", "score", "low", "high"]
    show(found.loc[[row for each in rows for row in each], columns].assign(correct=""))


@survey.command()
def threshold(
    project: ProjectOption,
    precision: Annotated[float, typer.Option(help="The wanted share of right ones.")] = 0.9,
    by: ByOption = None,
    label: LabelOption = None,
    sure: Annotated[bool, typer.Option("--sure", help="The whole interval must reach it.")] = False,
    curve: Annotated[bool, typer.Option("--curve", help="Show precision at every score.")] = False,
) -> None:
    """The lowest score for a wanted precision, from the detections that were checked."""
    from ... import survey

    opened = existing_project(project)
    if curve:
        show(survey.precision(opened, by=by, label=label or None))
    else:
        show(survey.threshold(opened, precision=precision, by=by, label=label or None, sure=sure))


@survey.command()
def rates(
    project: ProjectOption,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A column of the metadata, recording, hour, day, week, night, sunrise or sunset. "
            "Repeatable.",
        ),
    ] = None,
    label: LabelOption = None,
    threshold: ThresholdOption = None,
    precision: PrecisionOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Allow for the checked share of false ones.")
    ] = False,
    step: Annotated[float, typer.Option(help="The hours in a group by sunrise or sunset.")] = 1,
    zone: ZoneOption = None,
    recording: HeardOption = None,
) -> None:
    """Count each label for each hour that was recorded."""
    from ...survey import rates

    opened = existing_project(project)
    table = rates(
        opened,
        by=by,
        label=label or None,
        threshold=least_score(opened, label, threshold, precision),
        corrected=corrected,
        step=step,
        zone=zone,
        recordings=recording or None,
    )
    show(table)


@survey.command()
def history(
    project: ProjectOption,
    label: LabelOption = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="By default site.")] = None,
    occasion: Annotated[str, typer.Option(metavar="NAME", help="day, night or week.")] = "day",
    length: Annotated[int, typer.Option(help="How many of those make an occasion.")] = 1,
    threshold: ThresholdOption = None,
    precision: PrecisionOption = None,
    confirmed: Annotated[bool, typer.Option("--confirmed", help="Only checked events.")] = False,
    zone: ZoneOption = None,
    recording: HeardOption = None,
) -> None:
    """Sites against occasions: 1 for found, 0 for not found, and NA for not recorded."""
    from ...survey._history import history, written_out

    opened = existing_project(project)
    table = history(
        opened,
        label=label or None,
        by=by,
        occasion=occasion,
        length=length,
        threshold=least_score(opened, label, threshold, precision),
        confirmed=confirmed,
        zone=zone,
        recordings=recording or None,
    )
    show(written_out(table))


@survey.command()
def detections(
    project: ProjectOption,
    label: LabelOption = None,
    zone: ZoneOption = None,
    positions: Annotated[bool, typer.Option("--positions", help="Include coordinates.")] = False,
) -> None:
    """Each event once, with its verdict, its clock time and its recording's metadata."""
    from ...survey import detections

    show(detections(existing_project(project), label=label or None, zone=zone, positions=positions))


def least_score(
    project: Project, label: list[str] | None, score: float | None, precision: float | None
) -> Thresholds:
    from ...survey import threshold

    if precision is None:
        return score
    if score is not None:
        raise InputError("Give either --threshold or --precision, not both.")
    return threshold(project, precision=precision, label=label or None)
