"""Search a project by typed pattern, by label and by conditions."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import time
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from .. import spans
from .._base.errors import InputError, SlangWarning, unknown
from .._base.progress import counted
from ..algorithms.patterns import PATTERN_MASS
from ..algorithms.patterns.automaton import Automaton
from ..algorithms.patterns.syntax import parse
from ..algorithms.search import conditions
from ..algorithms.search.times_of_day import daily
from ..annotations.fields import SpansLike, as_labels
from ..project import Project, checked_project
from ..project.recording import recording_table
from ..spans.algebra import intersection, mostly_inside
from ._common.project_spans import project_spans

OpenLimits = Sequence[float | None]


def where(
    project: Project,
    pattern: str | None = None,
    *,
    label: str | Iterable[str] | None = None,
    loud: bool | None = None,
    tonal: bool | None = None,
    level: OpenLimits | None = None,
    frequency: OpenLimits | None = None,
    duration: OpenLimits | None = None,
    between: Sequence[str | time] | None = None,
    recording: str | Iterable[str] | None = None,
    metadata: Mapping[str, Any] | None = None,
    within: SpansLike | None = None,
    alphabet: str | None = None,
    mass: float = PATTERN_MASS,
) -> pd.DataFrame:
    """The spans that meet every condition, in order of time.

    With a `pattern` they are its matches. Else with a `label` they are its annotations. Either must
    lie at least half where the other conditions hold. With neither, they are the stretches in which
    the conditions hold.

    Parameters
    ----------
    project : Project
        It must have learned for a pattern, or for a condition on the sound.
    pattern : str, optional
        Snips in order, as in `k3 m1|m2 *0.5 p`: `|` gives a choice, `*0.5` a gap of up to half a
        second, and a letter alone any snip of its family.
    label : str or list of str, optional
        Labels of the annotations, with their synonyms and kinds.
    loud : bool, optional
        Whether the sound is loud for this project, or is not.
    tonal : bool, optional
        Whether the sound has a clear pitch, or has none.
    level : (float, float), optional
        The least and the most, in dB of full scale. In each pair, None means no limit.
    frequency : (float, float), optional
        Limits of the sound's main frequency, in hertz.
    duration : (float, float), optional
        Limits of a span's length, in seconds.
    between : (str, str), optional
        Two times of day on the recorder's clock, such as ("22:00", "05:30").
    recording : str or list of str, optional
        Search only these recordings.
    metadata : dict, optional
        Search only the recordings with these values, as in ``{"site": ["wood", "stream"]}``.
    within : pandas.DataFrame, optional
        Search only these spans.
    alphabet : str, optional
        The alphabet that `pattern` is written in, by default the first.
    mass : float, default 0.99
        The size of the halos that `pattern` is matched through, from 0 to 1.

    Returns
    -------
    pandas.DataFrame
        Spans. Matches have their `pattern`, and annotations keep all their columns.

    Examples
    --------
    >>> sl.find.where(project, "k3 m1|m2 *0.5 p", between=("05:00", "07:00"))
    >>> sl.find.where(project, label="wren", loud=True, frequency=(2000, None))
    """
    checked_project(project)
    sounds: dict[str, Any] = {
        "loud": _flag("loud", loud),
        "tonal": _flag("tonal", tonal),
        "level": _limits("level", level),
        "frequency": _limits("frequency", frequency),
    }
    listens = any(each is not None for each in sounds.values())
    if (hertz := sounds["frequency"]) and hertz[1] < (grid := project.snipper.grid).low:
        raise InputError(f"frequency is in hertz, and {hertz[1]:g} is below the band ({grid}).")
    lengths = _limits("duration", duration) or (0, math.inf)
    if pattern is None and (alphabet is not None or mass != PATTERN_MASS):
        raise InputError("`alphabet` and `mass` say how to match a `pattern`, and there is none.")
    recordings = recording_table(
        project.all_recordings()
        if recording is None
        else [project.recording(each) for each in as_labels(recording)]
    )
    if metadata is not None:
        recordings = recordings[recordings["recording"].isin(project.metadata.having(metadata))]
    names = pd.Index(recordings["recording"])
    corpus = project.corpus() if listens or pattern is not None else []
    searched = [each for each in corpus if each.recording in names]

    tables = []
    if pattern is not None:
        codebook = project.snipper_of(corpus).codebook(alphabet)
        automaton = Automaton(parse(pattern, codebook, mass=mass))
        matches = [automaton.find(each[alphabet]) for each in searched]
        tables.append(conditions.as_spans(searched, matches, pattern=" ".join(pattern.split())))
    if label is not None:
        labelled = _labelled(project, as_labels(label))
        tables.append(labelled[labelled["recording"].isin(names)])
    if not tables:
        tables.append(spans.table(names, np.zeros(len(names)), recordings["duration"].to_numpy()))
    if within is not None:
        tables.append(project_spans(project, within, "within"))
    if between is not None:
        tables.append(_at_times_of_day(recordings, between))
    if listens:
        tables.append(conditions.stretches(corpus, searched, **sounds))

    if pattern is None and label is None:
        found = reduce(intersection, tables)
    else:
        found = reduce(lambda rows, each: rows[mostly_inside(rows, each)], tables)
    lasts = (found["end"] - found["start"]).round(9)
    return found[lasts.between(*lengths)].reset_index(drop=True)


def _labelled(project: Project, labels: list[str]) -> pd.DataFrame:
    found = project.annotations.table(label=labels)
    if found.empty and labels:
        hint = unknown("annotation", labels[0], project.annotations.table()["label"].unique())
        warnings.warn(str(hint), SlangWarning, stacklevel=3)
    return found


def _at_times_of_day(recordings: pd.DataFrame, between: Sequence[str | time]) -> pd.DataFrame:
    if not isinstance(between, tuple | list) or len(between) != 2:
        raise InputError(f"between is two times of day, like ('05:00', '07:00'), not {between!r}.")
    unclocked = recordings.loc[recordings["started_at"].isna(), "recording"]
    found = daily(recordings.drop(unclocked.index), *between)
    if len(unclocked):
        message = (
            f"`between` misses {counted(len(unclocked), 'recording')} with no clock time in the "
            f"metadata or the name, such as {unclocked.iloc[0]}."
        )
        if len(unclocked) == len(recordings):
            raise InputError(f"{message} That leaves none to search.")
        warnings.warn(message, SlangWarning, stacklevel=3)
    return found


def _flag(name: str, value: bool | None) -> bool | None:
    if value is not None and not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is True, False or None, not {value!r}.")
    return value


def _limits(name: str, limits: OpenLimits | None) -> tuple[float, float] | None:
    if limits is None:
        return None
    try:
        least, most = () if isinstance(limits, str) else limits
        pair = (
            float(-math.inf if least is None else least),
            float(math.inf if most is None else most),
        )
    except (TypeError, ValueError):
        pair = math.nan, math.nan
    if not pair[0] <= pair[1]:
        raise InputError(f"{name} is (least, most), with None for no limit, not {limits!r}.")
    return pair
