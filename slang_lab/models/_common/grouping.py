"""What a cross-validation holds out: the widest grouping of recordings that the project knows."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from itertools import chain

import networkx as nx
import pandas as pd

from ..._base.errors import InputError, SlangWarning
from ...algorithms.scenes import shared_backgrounds, timelines
from ...annotations.deployments import column_name
from ...metrics.evaluation import Grouping, Groups
from ...metrics.folds import assign_folds
from ...project import Project
from ...project.effort import Effort, unit_columns

LABEL_COLUMNS = ("fold", "group")


def groups_to_hold_out(
    project: Project, groups: Groups | str, examples: pd.DataFrame, folds: int
) -> Groups:
    """The `groups` that were asked for, which may name a column, or else the widest that leave
    every label of the `examples` on both sides of a split."""
    if groups is not None and not isinstance(groups, str):
        return groups
    effort = Effort(project)
    known = dict(_stated(project, effort))
    if groups is not None:
        name = column_name(groups)
        if name not in known:
            known[name] = effort.recordings.set_index(effort.names)[
                effort.grouping(name)[0]
            ].dropna()
        return _joined(effort, name, known[name], is_stated=name != "recording")
    counts, labelled = (
        pd.crosstab(examples["recording"], examples["label"]),
        set(examples["recording"]),
    )
    order = sorted(known, key=lambda name: (name not in LABEL_COLUMNS, known[name].nunique()))
    stated = (
        _joined(effort, name, known[name], is_stated=True)
        for name in order
        if labelled <= set(known[name].index)
    )
    for grouping in chain(stated, _guessed(project, effort, labelled)):
        try:
            assign_folds(counts, folds, grouping)
        except InputError:
            continue
        return grouping
    name = (
        "file" if len({each.fingerprint for each in effort.all}) < len(effort.all) else "recording"
    )
    return _joined(effort, name, pd.Series(effort.names, effort.names), is_stated=False)


def _stated(project: Project, effort: Effort) -> Iterator[tuple[str, pd.Series]]:
    """Columns of the labels, then of the metadata, as values by recording."""
    labels = project.annotations.truth().set_index("recording")
    own = {column_name(name): values.dropna() for name, values in labels.items()}
    table = effort.recordings.set_index(effort.names)
    for name in [*LABEL_COLUMNS, *unit_columns(effort.columns)]:
        if name in own:
            yield name, own[name]
        elif name in effort.columns:
            yield name, table[name].dropna()


def _guessed(project: Project, effort: Effort, labelled: set[str]) -> Iterator[Grouping]:
    """Recordings that were made back to back or share a background, and then the former alone."""
    runs = pd.Series({name: run[0] for run in timelines(effort.recordings) for name in run})
    by_clock = _joined(effort, "unbroken run", runs, is_stated=False)
    if project.is_learned:
        with warnings.catch_warnings(action="ignore", category=SlangWarning):
            sounds = shared_backgrounds(project.corpus())
        both = _joined(effort, "background", pd.concat([runs, sounds]), is_stated=False)
        sizes = pd.Series([both[name] for name in labelled]).value_counts()
        is_wider = len(sizes) < len({by_clock[name] for name in labelled})
        # Where most have one background, holding that out would leave little to learn from.
        if is_wider and sizes.max() <= len(labelled) / 2:
            yield both
    if runs.duplicated().any():
        yield by_clock


def _joined(effort: Effort, name: str, values: pd.Series, is_stated: bool) -> Grouping:
    """Recordings that share a value are one group, and so are the channels of one file."""
    links = nx.Graph((recording, ("value", str(value))) for recording, value in values.items())
    links.add_edges_from(
        (it.name, ("file", it.fingerprint)) for it in effort.all if it.name in links
    )
    parts = (
        sorted(it for it in part if isinstance(it, str)) for part in nx.connected_components(links)
    )
    return Grouping({each: part[0] for part in parts for each in part}, name, is_stated)
