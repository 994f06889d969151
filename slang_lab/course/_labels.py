"""The labels that a lesson learns from: the demo's, the reader's own, or stand-ins."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from .. import datasets, find, spans
from .._base.progress import counted, say
from ..annotations import fields
from ..project import Project
from ._audio import is_demo
from ._project import chorus, is_chorus, project

FEWEST_EXAMPLES = 5
STAND_IN = "stand-in"


def true_labels(opened: Project | None = None) -> pd.DataFrame | None:
    """The true labels of the generated audio.

    Parameters
    ----------
    opened : Project, optional
        One of the notebooks' projects. By default the labels are those of the demo day.

    Returns
    -------
    DataFrame or None
        Spans with a `kind`, or None on your own audio.

    Examples
    --------
    >>> sl.course.use(None)
    >>> tunes = sl.course.true_labels().query("label == 'music'")
    """
    if not is_demo():
        return None
    return (datasets.chorus() if is_chorus(opened) else datasets.demo()).labels


def labels(
    opened: Project, *, demo: Sequence[str] | None = None, kinds: int = 2, most: int | None = 30
) -> pd.DataFrame:
    """Spans for a lesson to learn from, with a remark on where they come from. Stores nothing.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.
    demo : list of str, optional
        Which labels to take on generated audio. By default it takes all.
    kinds : int, default 2
        How many labels, with five examples each, the lesson needs on your own audio.
    most : int or None, default 30
        How many stand-ins to give of each label, the clearest first. None gives them all.

    Returns
    -------
    DataFrame
        On generated audio, its true labels. Otherwise your own annotations if there are enough,
        and until then model-made stand-ins.

    Examples
    --------
    >>> sl.course.use("card/")
    >>> truth = sl.course.labels(project)
    """
    if (truth := true_labels(opened)) is not None:
        return truth if demo is None else truth[truth["label"].isin(demo)]
    own = _frequent(opened.annotations.truth())
    if (have := own["label"].nunique()) >= kinds:
        say(f"Using your own {counted(len(own), 'annotation')} of {counted(have, 'label')}.")
        return own
    say(
        f"This lesson needs {counted(kinds, 'label')} with {FEWEST_EXAMPLES} examples or more, and "
        f"you have {have}. Make some, and run it again from here.\n"
        "Until then, model-made groups of like sounds stand in. They stay out of your project."
    )
    return _stand_ins(opened, kinds, most)


def _frequent(found: pd.DataFrame) -> pd.DataFrame:
    return found[found.groupby("label")["label"].transform("size") >= FEWEST_EXAMPLES]


def _stand_ins(opened: Project, kinds: int, most: int | None) -> pd.DataFrame:
    """The best patterns, or else the unit types or the topics that are heard for longest."""
    found, rank, clarity = _frequent(find.patterns(opened)), "score", "likeness"
    if found["label"].nunique() < kinds:
        found, rank, clarity = find.units(opened), "total_duration", "score"
    if found["label"].nunique() < kinds:
        found = find.topics(opened)
    found = found[found["label"].isin(spans.summary(found).nlargest(2 * kinds, rank).index)]
    found = found.sort_values(clarity, ascending=False).groupby("label").head(most or len(found))
    found = found.sort_index()
    found = found[[each for each in (*spans.COLUMNS, "low", "high") if each in found]]
    return found.assign(label=f"{STAND_IN} " + found["label"], origin=STAND_IN)


def holding(opened: Project, examples: pd.DataFrame, purpose: str) -> Project:
    """A project that holds some rows of `labels`, so that a lesson can add verdicts to them.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.
    examples : DataFrame
        The rows.
    purpose : str
        A word that names the practice project, if one is needed.

    Returns
    -------
    Project
        `opened` if the rows are your own annotations, and otherwise a practice project.

    Examples
    --------
    >>> sl.course.use("card/")
    >>> sl.course.holding(project, sl.course.labels(project), "review") is project
    True
    """
    if not is_demo() and not (examples["origin"] == STAND_IN).any():
        return opened
    practice = (chorus if is_chorus(opened) else project)(purpose)
    rows = fields.checked(fields.as_table(examples))
    # A second run must not put back a label that the reader has corrected.
    said = practice.annotations.said_of(rows)
    own = rows["label"].to_numpy()[said["span"]]
    known = said["span"][(said["label"] == own) | (said["former"] == own)]
    practice.annotations.add(rows.drop(known.unique()).assign(origin="import"))
    return practice
