"""What the snips under spans say about them."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from ..._base import checks
from ..._base.errors import AudioError, InputError, SlangWarning
from ...annotations import aggregates, fields, qualities, suggestions
from ...annotations.ontology import Ontology
from ...snips import Codebook, Snips
from ...spans.algebra import times
from ...spans.frames import to_frames
from ..acoustics import measurements
from ..recording import Recording
from ..span_audio import Recordings

SnipsOf = Callable[[str], Snips]
SHORTEST_WINDOW = 0.1
MOST_WINDOWS = 2_000_000


def in_snips(snips_of: SnipsOf, spans: pd.DataFrame) -> pd.DataFrame:
    edges = np.full((len(spans), 2), np.nan)
    for _, rows, first, stop in _located(snips_of, spans):
        edges[rows] = np.c_[first, stop - 1]
    numbers = pd.DataFrame(edges, spans.index, ["first_snip", "last_snip"]).astype("Int64")
    return spans.assign(**dict(numbers.items()))


def features(snips_of: SnipsOf, within: Recordings, spans: pd.DataFrame) -> pd.DataFrame:
    """A snip describes its whole frame, so only the audio can give the frequency inside a box."""
    measured = _measured(snips_of, spans).assign(frequency=np.nan)
    if len(heard := spans[measured["level"].notna()]):
        grid = snips_of(heard["recording"].iloc[0]).snipper.grid
        measured["frequency"] = measurements(within, heard, grid)["peak_frequency"]
    return spans.assign(**{name: measured[name] for name in aggregates.FEATURES})


def notable(snips_of: SnipsOf, spans: pd.DataFrame, recordings: list[Recording]) -> pd.DataFrame:
    """All the `recordings` set what is loud or quiet."""
    snips_of, levels, silence = cache(snips_of), [], 0.0
    for each in recordings:
        with suppress(AudioError):
            snips = snips_of(each.name)
            levels.append(snips.levels)
            silence = snips.snipper.grid.silence
    limits = qualities.quiet_and_loud(levels, silence)
    return aggregates.notable(spans, _measured(snips_of, spans), *limits)


def windows(recordings: list[Recording], seconds: float) -> pd.DataFrame:
    seconds = checks.seconds("window", seconds, SHORTEST_WINDOW)
    if sum(each.duration for each in recordings) / seconds > MOST_WINDOWS:
        raise InputError(f"That would be more than {MOST_WINDOWS:,} windows. Make them longer.")
    rows = [
        (each.name, start, min(start + seconds, each.duration))
        for each in recordings
        for start in np.arange(0, each.duration, seconds).tolist()
    ]
    return pd.DataFrame(rows, columns=["recording", "start", "end"])


def suggest_links(
    snips_of: SnipsOf, spans: pd.DataFrame, ontology: Ontology, seconds: float
) -> pd.DataFrame:
    counts: defaultdict[str, np.ndarray | int] = defaultdict(int)
    labels, books = spans["label"].to_numpy(), tuple[Codebook, ...]()
    for snips, rows, firsts, stops in _located(snips_of, spans):
        books = snips.snipper.codebooks
        offsets = np.cumsum([0, *map(len, books)])
        for label, first, stop in zip(labels[rows], firsts, stops, strict=True):
            codes = (snips.codes[first:stop] + offsets[:-1]).ravel()
            counts[label] = counts[label] + np.bincount(codes, minlength=offsets[-1])
    similarity = pd.DataFrame()
    if counts:
        parts = np.split(np.array(list(counts.values())), offsets[1:-1], axis=1)
        alphabets = [(part, b.count, b.confusion) for part, b in zip(parts, books, strict=True)]
        similarity = pd.DataFrame(suggestions.similarity(alphabets), list(counts), list(counts))
    return suggestions.suggest(spans, similarity, ontology, seconds)


def _measured(snips_of: SnipsOf, spans: pd.DataFrame) -> pd.DataFrame:
    values, centroids = (
        np.full((len(spans), len(aggregates.Measures._fields)), np.nan),
        cache(_octaves),
    )
    for snips, rows, firsts, stops in _located(snips_of, spans):
        by_snip, hop = centroids(snips.snipper.codebook()), snips.snipper.grid.hop
        for row, first, stop in zip(rows, firsts, stops, strict=True):
            octaves = by_snip[snips[None][first:stop]]
            values[row] = aggregates.measure(snips.levels[first:stop], octaves, hop)
    return pd.DataFrame(values, spans.index, list(aggregates.Measures._fields))


def _octaves(codebook: Codebook) -> np.ndarray:
    return aggregates.centroids(codebook.spectrum, codebook.grid.frequencies)


def _located(
    snips_of: SnipsOf, spans: pd.DataFrame
) -> Iterator[tuple[Snips, np.ndarray, np.ndarray, np.ndarray]]:
    """For each recording: its snips, its rows, and their frames, of which each has at least one."""
    fields.refuse(
        fields.outside(spans) != "",
        fields.row_number,
        lambda _: "its audio is outside the project, and so has no snips",
    )
    edges = times(spans)
    for name, rows in spans.groupby("recording", sort=False).indices.items():
        try:
            snips = snips_of(str(name))
        except AudioError as error:
            warnings.warn(f"Left out {error}.", SlangWarning, stacklevel=4)
            continue
        first, stop = to_frames(snips.snipper.grid, edges[rows], len(snips)).T
        yield snips, rows, first, stop
