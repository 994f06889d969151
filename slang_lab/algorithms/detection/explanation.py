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
from .likeness import profiles
from .model import LearnedModel
from .pattern import PatternModel

MOST_FRAMES = 4096  # Of a longer span, the start is explained.
SHOWN_SNIPS, SHOWN_PATTERNS, LONGEST_PATTERN = 40, 5, 8
PATH_STEPS = 8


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
    model: LearnedModel | PatternModel, source: Source, span: pd.Series, examples: int
) -> Why:
    grid, name = model.snipper.grid, span["recording"]
    count = grid.count(source.length, source.sample_rate)
    first, stop = to_frames(grid, [span["start"], span["end"]], count).tolist()
    stop = min(stop, first + MOST_FRAMES)
    if isinstance(model, PatternModel):
        snips = model.snipper.join(model.snipper.blocks(source, first, stop), recording=name)
        return _matched(model, snips, span)
    before, after = model.scorer.edges[[0, -1]].tolist()
    blocks = model.snipper.blocks(source, max(first + before, 0), stop + after)
    snips = model.snipper.join(blocks, recording=name)
    inside = slice(first - snips.first, stop - snips.first)
    shares = contributions(model, snips.codes, inside, model.labels.index(span["label"]))
    tables = [_scored_runs(snips, shares[:, at], at) for at in range(shares.shape[1])]
    patterns = pd.concat(map(_patterns, tables))
    cosines = model.likeness.profiles @ profiles(model.scorer.ledger, [snips.codes[inside]])[0]
    return Why(
        _strongest(pd.concat(tables).query("score > 0"), SHOWN_SNIPS),
        _strongest(patterns, SHOWN_PATTERNS),
        _strongest(model.examples.assign(score=cosines), examples),
    )


def contributions(model: LearnedModel, codes: np.ndarray, inside: slice, label: int) -> np.ndarray:
    """What each snip adds to the mean log-odds `inside`, over an average snip in its place.

    These are integrated gradients, so they add up to about the whole difference.
    """
    scorer, edges = model.scorer, model.scorer.edges
    counts = np.zeros(scorer.table.shape[:2])
    for row, codebook in zip(counts, model.snipper.codebooks, strict=True):
        row[: len(codebook)] = codebook.count / codebook.count.sum()
    average = np.einsum("as,ask->ak", counts, scorer.table)
    evidence = scorer.table[np.arange(codes.shape[1]), codes] - average
    frames = np.arange(len(codes))[inside]
    slopes = np.zeros((len(codes), average.shape[1]))
    for share in (np.arange(PATH_STEPS) + 0.5) / PATH_STEPS:
        entries = np.rint(average.sum(axis=0) + share * evidence.sum(axis=1))
        aggregates = scorer.aggregator().push(entries.clip(0, 255), last=True)[inside]
        active = (scorer.activity(aggregates) > 0) * scorer.output[:, label]
        windows = (active @ scorer.hidden.T).reshape(len(frames), len(edges) - 1, -1)
        changes = np.zeros((len(codes) + 1, windows.shape[2]))
        for at, width in enumerate(np.diff(edges)):
            for edge, sign in ((edges[at], 1), (edges[at + 1], -1)):
                np.add.at(
                    changes, np.clip(frames + edge, 0, len(codes)), sign * windows[:, at] / width
                )
        slopes += changes.cumsum(axis=0)[:-1] * (entries > 0)
    return np.einsum("fak,fk->fa", evidence, slopes) * scorer.unit / (PATH_STEPS * len(frames))


def _scored_runs(snips: Snips, shares: np.ndarray, column: int) -> pd.DataFrame:
    alphabet = snips.snipper.alphabets[column]
    scores = np.add.reduceat(shares, run_starts(snips[column]))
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
