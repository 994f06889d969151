"""The patterns that tell two labels, or two periods, apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import time

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError, unknown
from ..algorithms.patterns.contrast import Side, contrasted, rest_of
from ..algorithms.patterns.found import FoundPattern, best_first, distinct
from ..algorithms.patterns.growth import stretches
from ..algorithms.patterns.matching import occurrences, with_closing_symbol
from ..algorithms.patterns.mining import roots
from ..algorithms.patterns.phrases import lopsided
from ..algorithms.patterns.runs import Runs
from ..annotations import fields
from ..project import Project
from ..spans.algebra import union
from ._common.corpus import MASSES, SNIP_COLUMNS, Corpus, LabelCorpus, SnipCorpus
from ._common.project_spans import project_spans
from ._where import where

Choice = str | tuple[str | time, str | time] | fields.SpansLike
CANDIDATES_PER_SIDE = 20
"""At least so many patterns are mined on a side, since few prove lopsided."""
MOST_OF_IT = 0.4  # A side this large has about the same patterns as the whole.
SIDE_COLUMNS = {"side": "", "rate": np.nan, "other_rate": np.nan}


def contrasts(
    project: Project,
    first: Choice,
    second: Choice | None = None,
    *,
    of: fields.SpansLike | None = None,
    top: int = 20,
    min_count: int = 5,
    alphabet: str | None = None,
) -> pd.DataFrame:
    """Patterns of snips, or of the labels in `of`, that are far more frequent on one of two sides.

    Parameters
    ----------
    project : Project
        One that has learned.
    first : str, pair of times or pandas.DataFrame
        One side: a label of the annotations, two times of day such as ("05:00", "08:00"), or spans.
    second : str, pair of times or pandas.DataFrame, optional
        The other side, by default all the rest.
    of : pandas.DataFrame, optional
        Spans whose labels are mined in place of snips. Time without one counts as time in which
        nothing happened, so keep both sides to what is labelled.
    top : int, default 20
        The most patterns to return.
    min_count : int, default 5
        The fewest occurrences that one may have, from 2.
    alphabet : str, optional
        The alphabet to mine, by default the first. Not with `of`.

    Returns
    -------
    pandas.DataFrame
        A span for each occurrence on the `side` where its pattern belongs. `label` is "C1", "C2"
        and so on, and `pattern` spells it. `rate` and `other_rate` are occurrences per minute on
        that side and on the other, and the first is at least twice the second. `score` is the
        evidence that they differ, in nats. Patterns of snips also have their `alphabet` and `mass`.

    Examples
    --------
    >>> sl.spans.summary(sl.find.contrasts(project, "wren", "robin", top=3))
    """
    top, min_count = checks.whole("top", top, 1), checks.whole("min_count", min_count, 2)
    corpus: SnipCorpus | LabelCorpus
    if of is None:
        corpus = SnipCorpus(project, alphabet)
    else:
        corpus = LabelCorpus(project, of, alphabet=alphabet)
    one = _side(project, corpus, first, "first")
    if second is None:
        other = rest_of(one, corpus.durations)
        if not len(other.start):
            raise InputError("`first` covers all the sound, which leaves nothing to compare with.")
    else:
        other = _side(project, corpus, second, "second")
    sides = [one.in_pieces(), other.in_pieces()]
    candidates: Iterable[FoundPattern]
    if isinstance(corpus, SnipCorpus):
        candidates = _snip_patterns(corpus, [one, other], max(top, CANDIDATES_PER_SIDE), min_count)
    else:
        candidates = lopsided(corpus.text, sides, min_count)
    judged = [contrasted(each, sides, min_count) for each in candidates]
    least_score = np.log(len(judged) + 1) + 3
    ranked = best_first(each for each in judged if each is not None and each.score > least_score)
    if of is None:  # A lone snip is only of interest where no longer pattern accounts for it.
        ranked = best_first(distinct(sorted(ranked, key=lambda x: " " not in x.text), len(ranked)))
    else:
        ranked = distinct(ranked, top)
    empty = (SNIP_COLUMNS if of is None else {}) | SIDE_COLUMNS
    return corpus.table(ranked[:top], "C", **empty)


def _side(project: Project, corpus: Corpus, choice: Choice, role: str) -> Side:
    if isinstance(choice, str):
        name, rows = choice, project.annotations.table(label=choice)
        if rows.empty:
            raise unknown("annotation", choice, project.annotations.table()["label"].unique())
    elif isinstance(choice, tuple | list) and choice and isinstance(choice[0], str | time):
        name, rows = "-".join(map(str, choice)), where(project, between=choice)
    else:
        name, rows = role, choice
    rows = union(project_spans(project, rows, role))
    rows = rows[rows["recording"].isin(corpus.names)]
    sequence = corpus.names.get_indexer(rows["recording"])
    start = rows["start"].to_numpy(float)
    end = np.minimum(rows["end"].to_numpy(float), corpus.durations[sequence])
    order = np.lexsort((start, sequence))
    order = order[(start < end)[order]]
    if not len(order):
        raise InputError(f"There is no sound in `{role}`" + (f", {name}." if name != role else "."))
    return Side(name, sequence[order], start[order], end[order])


def _snip_patterns(
    snipped: SnipCorpus, sides: Sequence[Side], top: int, min_count: int
) -> Iterator[FoundPattern]:
    """Single halos, and patterns mined in all and on either side, with all their occurrences."""
    runs = Runs.of(snipped.sequences, len(snipped.codebook))
    tables = {mass: with_closing_symbol(snipped.codebook.halos(mass)) for mass in MASSES}
    narrow = min(MASSES)
    for snip in roots(tables[narrow]):
        places = runs.locate(stretches(runs.symbols, tables[narrow][snip]))
        yield snipped.found([snip], narrow, tables[narrow], places)
    # What fills a side is no surprise there, but it is among everything.
    texts, seen = [snipped.sequences], set()
    for side in sides:
        first, stop = snipped.codebook.grid.frame_at([side.start, side.end])
        crops = zip(side.sequence, first, stop, strict=True)
        if (side.end - side.start).sum() < MOST_OF_IT * snipped.durations.sum():
            texts.append([snipped.sequences[at][a:b] for at, a, b in crops])
    for text in texts:
        for snips, each in snipped.mined(text, MASSES, top, min_count):
            if (key := (snips, mass := each.columns["mass"])) not in seen:
                seen.add(key)
                places = runs.locate(occurrences(runs.symbols, snips, tables[mass]))
                yield snipped.found(snips, mass, tables[mass], places)
