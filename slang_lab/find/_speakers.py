"""Who spoke when."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import SlangWarning, unknown
from .._base.parallel import Client
from .._base.progress import counted, say
from ..algorithms.speakers import diarization
from ..algorithms.speakers.cepstra import CEPSTRA
from ..algorithms.speakers.roster import FEWEST_FRAMES, Roster
from ..annotations.fields import as_labels
from ..project import Project, checked_project
from ..spans.algebra import union
from ._common.project_spans import project_spans
from ._speech import speech

KIND = "speaker"


def speakers(
    project: Project,
    *,
    names: str | Iterable[str] = (),
    within: pd.DataFrame | None = None,
    embedding: bool = True,
    client: Client | None = None,
) -> pd.DataFrame:
    """Turns, labelled with a name that a person gave the voice, or else "speaker 1" and so on.

    A true annotation names a voice if its `kind` is "speaker", as that of these turns is, or if its
    label is among `names`. A name is a hint for browsing, and no proof of who spoke.

    Parameters
    ----------
    project : Project
        It need not have learned.
    names : str or list of str, default ()
        Further labels of the annotations that name a voice.
    within : pandas.DataFrame, optional
        The spans that hold speech, by default those of `speech(project)`.
    embedding : bool, default True
        Whether the project's embedding, if it has one, helps to tell voices apart. It counts as far
        as it proves to follow the voices in each recording.
    client : distributed.Client, optional
        A dask cluster, whose workers share the decoding. What is measured is stored for later
        calls.

    Returns
    -------
    pandas.DataFrame
        A span for each turn, with `kind` "speaker" and `origin` "speakers". `label` is a name,
        "speaker 1" and so on, or "unknown speaker" for a voice that is heard too briefly or a turn
        that is in doubt. A named turn has a `score` from 0.5 to 1, and the others have none. Where
        the evidence for a name is weak, that name is only in the column `resembles`.

    Examples
    --------
    >>> turns = sl.find.speakers(project)
    >>> project.annotations.accept(turns[turns.label == "speaker 1"].assign(label="chair"))
    """
    checked_project(project)
    checks.instance("embedding", embedding, bool)
    is_embedded = project.is_learned and project.snipper_with(embedding).pretrained
    named = _named(project, as_labels(names))
    talk = (
        speech(project, client=client)
        if within is None
        else project_spans(project, within, "within")
    )
    labels, rejected = set(named["label"]), project.annotations.rejections()
    spoken = _by_recording(union(talk))
    given, denied = _by_recording(named), _by_recording(rejected[rejected["label"].isin(labels)])
    roster = Roster(_known(project, given, client), labels)
    nothing = spans.table()
    found = [
        (each.name, start, min(end, each.duration), *verdict)
        for each, rows in project.measured(CEPSTRA, list(spoken), client=client)
        for start, end, *verdict in diarization.turns(
            each.name,
            rows,
            roster,
            spoken[each.name],
            given.get(each.name, nothing),
            denied.get(each.name, nothing),
            project.snips(each.name).windows.over if is_embedded else None,
        )
    ]
    *columns, resembles = zip(*found, strict=True) if found else [()]
    turns = spans.table(*columns, kind=KIND, origin="speakers", resembles=list(resembles))
    if weak := turns["resembles"].count():
        say(
            f"Gave no name to {counted(weak, 'turn')} where the evidence is weak. The column "
            "`resembles` has the likeliest one."
        )
    return turns


def _named(project: Project, names: list[str]) -> pd.DataFrame:
    truth = project.annotations.truth()
    if missing := set(names) - set(truth["label"]):
        raise unknown("true annotation labelled", min(missing), truth["label"].unique())
    # A name that is a speaker's once is that speaker's in the spans drawn later, too.
    marked = truth["label"][truth.reindex(columns=["kind"])["kind"].isin([KIND])]
    return truth[truth["label"].isin({*names, *marked})]


def _by_recording(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(iter(table.groupby("recording")))


def _known(
    project: Project, given: dict[str, pd.DataFrame], client: Client | None
) -> dict[str, list[np.ndarray]]:
    known = defaultdict(list)
    for recording, rows in project.measured(CEPSTRA, list(given), client=client):
        for name, moments in diarization.samples(rows, given[recording.name]):
            known[name].append(moments)
    names = {name for named in given.values() for name in named["label"]}
    if short := {name for name in names if sum(each[0, 0] for each in known[name]) < FEWEST_FRAMES}:
        message = (
            f"Too little is heard of {', '.join(map(repr, sorted(short)))} to know the voice "
            "elsewhere. Name a few seconds more in which nobody else speaks."
        )
        warnings.warn(message, SlangWarning, stacklevel=3)
    return {name: samples for name, samples in known.items() if name not in short}
