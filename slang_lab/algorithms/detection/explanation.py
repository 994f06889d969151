"""Which snips made a detector decide, and which of its examples a sound is like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ... import spans
from ...audio import Source
from ...snips import Snips
from ...spans.frames import to_frames
from ...spans.intervals import run_starts, true_runs
from .format1.model import Format1Model
from .model import DetectorModel
from .pattern import PatternModel

MOST_FRAMES = 4096  # Of a longer span, the start is explained.
SHOWN_SNIPS, SHOWN_PATTERNS, LONGEST_PATTERN = 40, 5, 8


@dataclass(frozen=True, eq=False, repr=False)
class Why:
    """Three tables of spans, each with the strongest first."""

    snips: pd.DataFrame
    """Runs of one snip, with its `alphabet`. `score` is what it adds to the log-odds."""
    patterns: pd.DataFrame
    """Consecutive snips that all speak for the label, spelled in `pattern`."""
    examples: pd.DataFrame
    """The nearest training examples. `score` is their similarity, up to 1."""

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{table.head()}" for name, table in vars(self).items())

    def _repr_html_(self) -> str:
        shown = (
            f"<h4>{name.title()}</h4>"
            + table.head().drop(columns=["path", "fingerprint"], errors="ignore").to_html()
            for name, table in vars(self).items()
        )
        return "".join(shown)


def explain(
    model: DetectorModel | Format1Model | PatternModel,
    source: Source,
    span: pd.Series,
    examples: int,
) -> Why:
    grid, name = model.snipper.grid, span["recording"]
    count = grid.count(source.length, source.sample_rate)
    first, stop = to_frames(grid, [span["start"], span["end"]], count).tolist()
    stop = min(stop, first + MOST_FRAMES)
    if isinstance(model, PatternModel):
        snips = model.snipper.join(model.snipper.blocks(source, first, stop), recording=name)
        return _matched(model, snips, span)
    around = model.surroundings
    blocks = model.snipper.blocks(source, max(first - around, 0), stop + around)
    snips = model.snipper.join(blocks, recording=name)
    inside = slice(first - snips.first, stop - snips.first)
    shares, nearest = model.explain(snips, inside, model.labels.index(span["label"]))
    # A run that goes on into the surroundings is shown only as far as it counted.
    counted = np.r_[inside.start, inside.stop - 1, np.flatnonzero(shares.any(axis=1))]
    since, until = counted.min(), counted.max() + 1
    snips, shares = snips.part(since, until), shares[since:until]
    names = model.snipper.names
    tables = [_scored_runs(snips, *each) for each in zip(shares.T, names, strict=True)]
    patterns = pd.concat(map(_patterns, tables))
    return Why(
        _strongest(pd.concat(tables).query("score > 0"), SHOWN_SNIPS),
        _strongest(patterns, SHOWN_PATTERNS),
        _strongest(nearest, examples),
    )


def _scored_runs(snips: Snips, shares: np.ndarray, alphabet: str) -> pd.DataFrame:
    scores = np.add.reduceat(shares, run_starts(snips[alphabet]))
    return snips.runs(alphabet).assign(score=scores, alphabet=alphabet)


def _patterns(table: pd.DataFrame) -> pd.DataFrame:
    """In each stretch of supporting runs, the few in a row that add the most."""
    scores, rows = table["score"].to_numpy(), []
    for first, stop in true_runs(scores > 0):
        if (length := min(stop - first, LONGEST_PATTERN)) > 1:
            totals = np.convolve(scores[first:stop], np.ones(length), "valid")
            part = table.iloc[first + totals.argmax() :][:length]
            rows.append(
                (part["start"].min(), part["end"].max(), " ".join(part["label"]), totals.max())
            )
    start, end, text, score = zip(*rows, strict=True) if rows else ((),) * 4
    recording, alphabet = table[["recording", "alphabet"]].iloc[0]
    return spans.table(recording, start, end, text, score, pattern=text, alphabet=alphabet)


def _matched(model: PatternModel, snips: Snips, span: pd.Series) -> Why:
    """A pattern's snips count alike: 1 for each run that a step accepts."""
    tables, patterns = [], []
    for rule, steps in zip(model.rules, model.steps, strict=True):
        if rule.label == span["label"]:
            symbols = snips[rule.alphabet]
            accepted = np.any([step.accepts for step in steps], axis=0)[
                symbols[run_starts(symbols)]
            ]
            tables.append(
                snips.runs(rule.alphabet).assign(score=1.0, alphabet=rule.alphabet)[accepted]
            )
            place = spans.table(span["recording"], span["start"], span["end"], rule.pattern, 1.0)
            patterns.append(place.assign(pattern=rule.pattern, alphabet=rule.alphabet))
    accepted_runs, matches = (pd.concat(each, ignore_index=True) for each in (tables, patterns))
    return Why(accepted_runs, matches, spans.table())


def _strongest(table: pd.DataFrame, count: int) -> pd.DataFrame:
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True).head(count)
