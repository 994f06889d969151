"""Scenes: the stretches spent in one place, under the names that a person has given."""

from __future__ import annotations

import math
from collections.abc import Callable

import pandas as pd

from .. import spans
from .._base import checks
from ..algorithms.scenes import timelines, visits
from ..algorithms.scenes.naming import ORIGIN, UNNAMED, named
from ..project import Project, checked_project
from ..project.cache import load_result
from ..project.recording import recording_table
from ..project.version import Arrays

NAME = "scenes-1"
"""Stored results are found by this name, so it must change whenever they would."""
SHORTEST = 20
MOST_ASKED = 100


def scenes(
    project: Project, *, places: int | None = None, shortest: float = SHORTEST
) -> pd.DataFrame:
    """Cut the recordings where the background changes, and label each scene with its place.

    It works on the stored snips, and reads no audio.

    Parameters
    ----------
    project : Project
        A learned project.
    places : int, optional
        At most this many places, up to 100. By default their number is found, up to 20.
    shortest : float, default 20
        Seconds. What lasts less is a passing event. A shorter recording is one scene.

    Returns
    -------
    DataFrame
        Spans. `label` is "place 1", "place 2" and so on until `sl.diary.name` names the place, and
        `inferred` is True where a name was not given to the scene itself, but to its place in
        earlier recordings. `score` is the share of the scene that fits its place best. Rows with
        one `scene` number are one scene that runs on into the next file. `typical` is the second at
        which its most typical five seconds start. `origin` is "place", which no model learns from.

    Examples
    --------
    >>> sl.spans.summary(sl.find.scenes(project))
    """
    return with_names(project, unnamed_scenes(project, places, shortest))


def unnamed_scenes(
    project: Project, places: int | None = None, shortest: float = SHORTEST
) -> pd.DataFrame:
    inputs, make = _recipe(project, places, shortest)
    return _table(project.stored(NAME, inputs, make))


def stored_scenes(project: Project, places: int | None = None) -> pd.DataFrame | None:
    """The `unnamed_scenes`, if they have been found before."""
    arrays = load_result(project.path, NAME, _recipe(project, places, SHORTEST)[0])
    return None if arrays is None else _table(arrays)


def no_scenes() -> pd.DataFrame:
    return visits([], {}, None, SHORTEST).assign(origin=ORIGIN)


def _table(arrays: Arrays) -> pd.DataFrame:
    found = spans.table(**arrays)
    return found.assign(label="place " + found["label"], origin=ORIGIN)


def _recipe(
    project: Project, places: int | None, shortest: float
) -> tuple[object, Callable[[], Arrays]]:
    """What the result is stored under, and what makes it."""
    checked_project(project)
    count = None if places is None else checks.whole("places", places, 1, MOST_ASKED)
    least = math.ceil(checks.seconds("shortest", shortest, 1, 86_400))
    state = project.corpus_key  # Taken first, so that no result is kept under a later state.
    corpus = {each.recording: each for each in project.corpus()}
    heard = [each for each in project.all_recordings() if each.name in corpus]
    sounds = [(each.name, each.key, str(each.clock.started_at)) for each in heard]

    def make() -> Arrays:
        runs = [[corpus[name] for name in run] for run in timelines(recording_table(heard))]
        table = visits(runs, {each.name: each.duration for each in heard}, count, least)
        return {str(k): x.to_numpy(None if x.dtype.kind in "if" else str) for k, x in table.items()}

    return [state, sounds, count, least], make


def stored_names(project: Project) -> pd.DataFrame:
    """The visits that were named, with those that a person has since moved or accepted."""
    table = project.annotations.table()
    was = table["proposed_by"] if "proposed_by" in table else table["origin"]
    table = table[(table["origin"] == ORIGIN) | (was == ORIGIN)]
    return table[(table["label"] != "") & ~table["label"].str.fullmatch(UNNAMED)]


def with_names(project: Project, unnamed: pd.DataFrame) -> pd.DataFrame:
    arrivals = pd.Series({each.name: each.id for each in project.all_recordings()}, dtype=float)
    return named(unnamed, stored_names(project), arrivals)
