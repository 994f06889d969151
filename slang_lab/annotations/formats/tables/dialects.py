"""How each tool's table departs from a plain one. To read another tool's, add a row."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...fields import MODEL


@dataclass(frozen=True)
class Dialect:
    """Headers are written as `columns.parsed` gives them: letters and digits, in lower case."""

    name: str = ""
    marks: tuple[str, ...] = ()
    """A table with all the headers of one of these groups is in this dialect."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The only header for a field, where the usual names would give none or another."""
    units: Mapping[str, str] = field(default_factory=dict)
    """A field's unit, where its header states none."""
    model: str = MODEL
    """The origin of the rows that no person has filled in."""
    always_detects: bool = False
    """Its rows are detections whatever their scores."""
    gives_labels: bool = True
    """If not, any label in its table is a person's."""
    lists_labels: bool = False
    """Every comma in a label's cell separates two labels."""
    no_event: tuple[str, ...] = ()
    """Labels that say that nothing was there."""
    has_points: bool = False
    """A row without an end is a point in time."""
    time_format: str = ""
    """The header of a column that says "decimal", or the rate at which times count samples."""


BIRDNET = "BirdNET"
LABEL_STUDIO = Dialect("label-studio", ("annotationid annotator",))
DIALECTS = (
    Dialect(
        "birdnet",
        ("confidence commonname", "confidence scientificname"),
        model=BIRDNET,
        always_detects=True,
        no_event=("nocall",),
    ),
    Dialect(
        "kaleidoscope",
        ("infile autoid", "infile fc", "autoid manualid"),
        columns={"score": "matchratio", "duration": "duration"},
        units={"low": "khz", "high": "khz"},
        model="Kaleidoscope",
        lists_labels=True,
    ),
    Dialect(
        "kaleidoscope",
        ("infile top1match", "infile manualid", "autoid"),
        model="Kaleidoscope",
        lists_labels=True,
    ),
    Dialect(
        "batdetect2",
        ("detprob classprob",),
        columns={"score": "classprob"},
        model="BatDetect2",
        always_detects=True,
    ),
    Dialect(
        "raven", ("begintime occupancy",), model="Raven", always_detects=True, gives_labels=False
    ),
    Dialect("audition", ("start timeformat",), {"label": "name"}, time_format="timeformat"),
    Dialect("reaper", ("# name start",), {"label": "name"}, has_points=True),
    Dialect("dcase", ("eventlabels",), lists_labels=True),
    Dialect("dcase", ("eventlabel",)),
    LABEL_STUDIO,
)


def dialect_of(names: Collection[str]) -> Dialect:
    """The first dialect that fits a table's headers, or else the plain one."""
    fitting = (
        each
        for each in DIALECTS
        if any(all(name in names for name in group.split()) for group in each.marks)
    )
    return next(fitting, Dialect())
