"""Frequent sets in a project: what is heard together, in any order."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from .._base import checks
from .._base.checks import DAY
from .._base.errors import InputError
from ..algorithms.patterns.found import FoundPattern, distinct, on_axis
from ..algorithms.patterns.itemsets import CELLS, Baskets, ItemSet
from ..algorithms.patterns.phrases import Text, spelled
from ..annotations.fields import SpansLike
from ..project import Project
from ..snips import SILENCE
from ._common.corpus import LabelCorpus, SnipCorpus

USUAL_FRAMES = 64
"""The default window among snips: 1.4 s in the general preset."""
USUAL_STEPS = 4
"""The default window among spans, in usual steps from one to the next."""
MOST_BITS = 2**31
"""One for each item and window: 256 MB."""
MOST_LABELS = 2000

Occasions = tuple[np.ndarray, np.ndarray, np.ndarray]


def sets(
    project: Project,
    *,
    of: SpansLike | None = None,
    window: float | None = None,
    top: int = 20,
    min_count: int = 5,
    alphabet: str | None = None,
) -> pd.DataFrame:
    """Snips, or the labels of the spans in `of`, that keep sounding within one `window` of seconds.

    Parameters
    ----------
    project : Project
        One that has learned.
    of : pandas.DataFrame, optional
        Spans, with up to 2,000 labels, that are mined in place of snips.
    window : float, optional
        The seconds within which all members sound. By default 64 frames for snips, and four times
        the usual time from one span to the next for spans.
    top : int, default 20
        The most patterns to return.
    min_count : int, default 5
        The fewest occurrences that one may have, from 2.
    alphabet : str, optional
        The alphabet to mine, by default the first. Not with `of`.

    Returns
    -------
    pandas.DataFrame
        A span for each occasion: a stretch of windows that hold the whole set. `label` is "S1",
        "S2" and so on, `pattern` lists the two to eight members, and `score` is the evidence
        against their meeting by chance, in nats. Sets of snips also have their `alphabet`.

    Examples
    --------
    >>> sl.spans.summary(sl.find.sets(project, of=project.annotations.table(), window=30))
    """
    top, min_count = checks.whole("top", top, 1), checks.whole("min_count", min_count, 2)
    if of is None:
        return _of_snips(SnipCorpus(project, alphabet), window, top, min_count)
    return _of_spans(LabelCorpus(project, of, alphabet=alphabet), window, top, min_count)


def _of_snips(snipped: SnipCorpus, window: float | None, top: int, min_count: int) -> pd.DataFrame:
    book, frames = snipped.codebook, USUAL_FRAMES // CELLS
    if window is not None:
        least = CELLS * book.grid.hop
        frames = round(checks.seconds("window", window, least, DAY) / least)
    lengths = np.array([len(each) for each in snipped.sequences], int)
    baskets = _baskets(len(book), -(-lengths // frames))
    for first, sequence in zip(baskets.firsts, snipped.sequences, strict=False):
        for at in range(0, len(sequence), 1 << 18):
            block = np.array(sequence[at : at + (1 << 18)])
            cells = first + (at + np.arange(len(block))) // frames
            baskets.add(block, cells, cells)
    baskets.bits[SILENCE] = 0

    def placed(items: tuple[int, ...]) -> Occasions:
        sequence, first, stop = baskets.occasions(items)
        stop = np.minimum(stop * frames, lengths[sequence])
        return sequence, book.grid.seconds(first * frames), book.grid.seconds(stop)

    halos = book.halos()
    alike = halos | halos.T
    mined = _found(baskets.mine(min_count, alike), list(book.letters), alike, placed)
    return snipped.table(distinct(mined, top), "S").assign(alphabet=book.name)


def _of_spans(
    labelled: LabelCorpus, window: float | None, top: int, min_count: int
) -> pd.DataFrame:
    text = labelled.text
    if len(text.names) > MOST_LABELS:
        raise InputError(f"Sets take up to {MOST_LABELS:,} labels, not {len(text.names):,}.")
    if window is None:
        window = max(USUAL_STEPS * text.usual_step(), 0.001) if text.usual_step() else 1.0
    cell = checks.seconds("window", window, 0.001, DAY) / CELLS
    lengths = (labelled.durations // cell).astype(int) + 1
    # Recordings with no span may never have been labelled, so they say nothing about chance.
    lengths[~np.isin(np.arange(len(lengths)), text.sequence)] = 1 - CELLS
    baskets = _baskets(len(text.names), lengths)
    first, last = (
        baskets.firsts[text.sequence]
        + np.minimum(x // cell, lengths[text.sequence] - 1).astype(int)
        for x in (text.start, text.end)
    )
    baskets.add(text.symbols, first, last)

    def placed(items: tuple[int, ...]) -> Occasions:
        sequence, first, stop = baskets.occasions(items)
        return _trimmed(text, items, sequence, first * cell, stop * cell)

    alike = np.eye(len(text.names), dtype=bool)
    mined = _found(baskets.mine(min_count, alike), list(map(spelled, text.names)), alike, placed)
    return labelled.table(distinct(mined, top), "S")


def _baskets(items: int, lengths: np.ndarray) -> Baskets:
    if items * int(lengths.sum()) > MOST_BITS:
        factor = int(np.ceil(items * int(lengths.sum()) / MOST_BITS))
        raise InputError(
            f"That is too many windows. Make `window` at least {factor} times as long."
        )
    return Baskets(items, lengths)


def _found(
    mined: list[ItemSet],
    names: list[str],
    alike: np.ndarray,
    placed: Callable[[tuple[int, ...]], Occasions],
) -> Iterator[FoundPattern]:
    for each in mined:
        words = frozenset(np.flatnonzero(alike[list(each.items)].any(axis=0)).tolist())
        text = "{" + ", ".join(names[item] for item in each.items) + "}"
        yield FoundPattern(text, each.score, words, *placed(each.items))


def _trimmed(
    text: Text, items: tuple[int, ...], sequence: np.ndarray, start: np.ndarray, end: np.ndarray
) -> Occasions:
    """Each occasion without the time before its first member and after its last."""
    rows = np.isin(text.symbols, items)
    starts = on_axis(text.sequence[rows], text.start[rows])
    reached = np.maximum.accumulate(on_axis(text.sequence[rows], text.end[rows]))
    first = np.searchsorted(reached, on_axis(sequence, start)).clip(0, len(starts) - 1)
    last = np.searchsorted(starts, on_axis(sequence, end)) - 1
    start = np.clip(starts[first].imag, start, end)
    return sequence, start, np.clip(reached[last].imag, start, end)
