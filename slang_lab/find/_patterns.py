"""What recurs in a project: whole sounds, sequences of snips, or sequences of labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.checks import DAY
from .._base.errors import InputError
from .._base.parallel import Client
from ..algorithms.patterns.automaton import Automaton
from ..algorithms.patterns.found import FoundPattern, best_first, distinct
from ..algorithms.patterns.gapped import GappedMiner
from ..algorithms.patterns.phrases import surprising
from ..algorithms.patterns.syntax import LONGEST_GAP, MOST_STEPS, parse
from ..algorithms.recurrence import recurring_sounds
from ..annotations.fields import SpansLike
from ..project import Project, checked_project
from ..project.version import Arrays
from ..snips import Snips
from ._common.corpus import MASSES, SNIP_COLUMNS, LabelCorpus, SnipCorpus

NAME = "patterns-4"
"""Change this when the method changes, so that stored sounds are found again."""
PARTS = 30
"""The best patterns without gaps, which are tried in all pairs."""
SHORTEST_GAP = 0.001
MIN_COUNT = 5


def patterns(
    project: Project,
    *,
    of: SpansLike | None = None,
    gaps: float | None = None,
    top: int = 20,
    min_count: int = MIN_COUNT,
    alphabet: str | None = None,
    mass: float | None = None,
    pause: float | None = None,
    client: Client | None = None,
) -> pd.DataFrame:
    """The whole sounds that keep coming back, such as songs and calls, the best first.

    With `alphabet`, `mass` or `gaps`, or in a project that has no staves, the patterns are instead
    sequences of snips that recur far more often than chance. With `of`, they are of labels.

    Parameters
    ----------
    project : Project
        One that has learned.
    of : pandas.DataFrame, optional
        Spans whose labels are mined in place of snips, such as units or annotations. They are read
        in order of their starts, so pass one level of nested labels at a time.
    gaps : float, optional
        Find the patterns that have gaps of up to this many seconds, in which anything may happen.
        Among snips the limit is 60.
    top : int, default 20
        The most patterns to return.
    min_count : int, default 5
        The fewest occurrences that one may have, from 2.
    alphabet : str, optional
        The alphabet in which to mine sequences of snips, such as "timbre". Not with `of`.
    mass : float, optional
        The size of the halos that snips are matched through, from 0 to 1. By default both 0.99 and
        0.8 are tried. Not with `of`.
    pause : float, optional
        With `of`, a silence of more than this many seconds ends a pattern. By default it is eight
        times the usual time from one span to the next.
    client : distributed.Client, optional
        A dask cluster, whose workers share the search for whole sounds.

    Returns
    -------
    pandas.DataFrame
        A span for each occurrence. `label` is "P1", "P2" and so on, `pattern` spells the snips or
        labels, and `alphabet` and `mass` are what `where` needs to match those snips. For a
        sequence, `score` is its surprise in nats. For a whole sound, it grows with how alike,
        clear, large and widespread the occurrences are. A whole sound also has its band in `low`
        and `high`, in hertz, and each occurrence has a `likeness`. Its `pattern` is only its
        most telling snips. The table is empty if nothing recurs more than chance allows.

    Examples
    --------
    >>> sl.spans.summary(sl.find.patterns(project, top=5))
    >>> sl.find.patterns(project, of=project.annotations.table(), gaps=5)
    """
    top, min_count = checks.whole("top", top, 1), checks.whole("min_count", min_count, 2)
    if gaps is not None:
        gaps = checks.seconds("gaps", gaps, SHORTEST_GAP, LONGEST_GAP if of is None else DAY)
    if of is not None:
        pause = None if pause is None else checks.seconds("pause", pause, 0, DAY)
        labelled = LabelCorpus(project, of, alphabet=alphabet, mass=mass)
        found = distinct(surprising(labelled.text, min_count, pause), PARTS if gaps else top)
        if gaps:
            words = [each for each in labelled.text.words()[: 2 * PARTS] if len(each) >= min_count]
            found = distinct(
                GappedMiner(found + words, labelled.durations, gaps).mine(min_count), top
            )
        return labelled.table(found, "P")
    if pause is not None:
        raise InputError("`pause` is for the spans in `of`, and there are none.")
    checked_project(project)
    if alphabet is None and mass is None and gaps is None and project.snipper.staves is not None:
        return whole_sounds(project, project.corpus(), top, min_count, client)
    snipped = SnipCorpus(project, alphabet)
    masses = MASSES if mass is None else (mass,)
    if gaps:
        found = distinct(best_first(_gapped(snipped, masses, gaps, min_count, top)), top)
    else:
        found = [each for _, each in snipped.mined(snipped.sequences, masses, top, min_count)]
    return snipped.table(found, "P", **SNIP_COLUMNS)


def whole_sounds(
    project: Project,
    corpus: Sequence[Snips],
    top: int,
    min_count: int = MIN_COUNT,
    client: Client | None = None,
) -> pd.DataFrame:
    """The patterns of `corpus`, which holds some or all of the project's recordings."""
    snipper, names = project.snipper_of(corpus), [each.recording for each in corpus]
    keys = {each.name: each.key for each in project.all_recordings()}
    inputs = [project.corpus_key, [(name, keys.get(name)) for name in names], top, min_count]

    def found() -> Arrays:
        assert snipper.staves is not None
        tables = [spans.table().assign(pattern="", **SNIP_COLUMNS, low=0.0, high=0.0, likeness=0.0)]
        sounds = recurring_sounds(snipper.staves, corpus, top, min_count, client)
        for rank, each in enumerate(sounds, 1):
            (alphabet, snips, mass), (low, high) = each.spelling, each.band
            text = " ".join(snipper.codebook(alphabet).letters[list(snips)])
            start, end = snipper.grid.seconds(each.frames).T
            columns = {
                "pattern": text,
                "alphabet": alphabet,
                "mass": mass,
                "low": low,
                "high": high,
            }
            table = spans.table(np.array(names)[each.part], start, end, f"P{rank}", each.score)
            tables.append(table.assign(**columns, likeness=each.likeness.astype(float)))
        every = pd.concat(tables[1:] or tables).items()
        return {str(name): x.to_numpy(float if x.dtype == float else str) for name, x in every}

    return spans.table(**project.stored(NAME, inputs, found))


def _gapped(
    snipped: SnipCorpus, masses: Sequence[float], gaps: float, min_count: int, top: int
) -> Iterator[FoundPattern]:
    """Chains of mined patterns, with the occurrences that a search for their text gives."""
    chains = []
    for mass in masses:
        parts = [each for _, each in snipped.mined(snipped.sequences, [mass], PARTS, min_count)]
        chains += GappedMiner(parts, snipped.durations, gaps).mine(min_count)
    typable = (
        each for each in chains if len(each.text.split()) - each.text.count("*") <= MOST_STEPS
    )
    book = snipped.codebook
    for each in distinct(best_first(typable), 2 * top):
        automaton = Automaton(parse(each.text, book, mass=each.columns["mass"]))
        frames = [automaton.find(sequence) for sequence in snipped.sequences]
        start, end = book.grid.seconds(np.concatenate(frames)).T
        if len(start) >= min_count:
            sequence = np.repeat(np.arange(len(frames)), list(map(len, frames)))
            score = each.score * len(start) / len(each)
            yield replace(each, score=score, sequence=sequence, start=start, end=end)
