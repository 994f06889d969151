"""Rules that give meaning: where these snips or labels occur together, there is that label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ... import spans as span_tables
from ...annotations import derivation
from ...annotations.ontology import Ontology
from ...snips import Snips
from ...spans.algebra import centred_in, durations, times
from ...spans.intervals import cut, to_mask

MOST_CANDIDATES = 10
"""Labels that are tried in all pairs."""
MOST_SNIP_RULES = 1000
"""For one label, the commonest first."""
MOST_FRAMES = 2_000_000
"""Reviewed frames are sampled down to this many, which bounds the memory."""
BRIDGED_FRAMES, FEWEST_FRAMES = 12, 4
"""Frames that a rule marks are one span across this many others, and count from this many."""
MARKED_SHARE = 0.15
"""A span also needs as many marked frames as this share of the label's median length."""


@dataclass(frozen=True)
class Derivation:
    label: str
    parts: tuple[str, ...]
    within: float
    probability: float
    count: int
    snips: tuple[tuple[int, int], ...] = ()
    """For a rule on snips, each part's alphabet and snip."""
    fewest_frames: float = 0


@dataclass(frozen=True, eq=False)
class RuleTarget:
    """A label's spans, the regions in which all of them are known, and what a rule must reach."""

    label: str
    events: pd.DataFrame
    reviewed: pd.DataFrame
    within: float
    min_count: int
    min_probability: float

    def holds(self, right: np.ndarray, count: np.ndarray) -> np.ndarray:
        """One imagined failure keeps a rule from resting on a few lucky cases."""
        return (right >= self.min_count) & (right / (count + 1) >= self.min_probability)


def from_labels(target: RuleTarget, spans: pd.DataFrame, ontology: Ontology) -> list[Derivation]:
    """Rules of one part, and of two where neither is enough. Each is tried as it would be used."""
    spans = spans[~spans["label"].isin(ontology.expand(target.label))]
    inside = spans["label"][centred_in(spans, target.events)].value_counts()
    share = inside / spans["label"][centred_in(spans, target.reviewed)].value_counts()
    ranked = share[inside.index[inside >= target.min_count]].sort_values(ascending=False).index

    def tried(*parts: str) -> list[Derivation]:
        rule = Derivation(target.label, tuple(sorted(parts)), target.within, 1, 0)
        found = apply_to_labels(
            [rule], spans[spans["label"].isin(ontology.expand(parts))], ontology
        )
        found = found[centred_in(found, target.reviewed)]
        right = centred_in(found, target.events).sum()
        if not target.holds(right, np.array(len(found))):
            return []
        return [Derivation(rule.label, rule.parts, rule.within, right / len(found), len(found))]

    rules = [
        rule for part in ranked[share[ranked] >= target.min_probability] for rule in tried(part)
    ]
    rest = [part for part in ranked if all(rule.parts != (part,) for rule in rules)]
    return rules + [rule for two in combinations(rest[:MOST_CANDIDATES], 2) for rule in tried(*two)]


def apply_to_labels(
    rules: Sequence[Derivation], spans: pd.DataFrame, ontology: Ontology
) -> pd.DataFrame:
    """What the ontology would derive if these were its rules, scored by their probabilities."""
    own, probabilities = Ontology.from_json(ontology.to_json()), {}
    own.rules = []
    for rule in rules:
        own.add_rule(rule.label, rule.parts, within=rule.within)
        probabilities[str(own.rules[-1])] = rule.probability
    found = derivation.derive(spans, own)
    return found.assign(score=found["rule"].map(probabilities).astype(float))


def from_snips(target: RuleTarget, corpus: Sequence[Snips]) -> list[Derivation]:
    """Rules of one snip, and of two in the same frame where neither is enough."""
    codes, inside = _reviewed_frames(target, corpus)
    snipper, rules = corpus[0].snipper, []
    lengths = np.diff(times(target.events)) / snipper.grid.hop
    fewest = max(FEWEST_FRAMES, MARKED_SHARE * float(np.median(lengths)))
    settled = np.zeros(codes.shape, bool)
    columns = range(codes.shape[1])
    for chosen in [*combinations(columns, 1), *combinations(columns, 2)]:
        rows = np.flatnonzero(~settled[:, chosen].any(axis=1))
        keys = _keys(codes[rows], chosen)
        _, first, which, count = np.unique(keys, True, True, True)
        right = np.bincount(which, inside[rows], len(count))
        good = target.holds(right, count) & (right > inside.mean() * count)
        if len(chosen) == 1:
            settled[rows, chosen[0]] = good[which]
        for each in np.flatnonzero(good):
            snips = tuple((column, int(codes[rows[first[each]], column])) for column in chosen)
            parts = tuple(
                f"{snipper.codebooks[column].name}:{snipper.codebooks[column].letters[snip]}"
                for column, snip in snips
            )
            probability, seen = right[each] / count[each], int(count[each])
            rule = Derivation(target.label, parts, target.within, probability, seen, snips, fewest)
            rules.append(rule)
    return sorted(rules, key=lambda rule: -rule.count)[:MOST_SNIP_RULES]


def apply_to_snips(rules: Sequence[Derivation], corpus: Sequence[Snips]) -> pd.DataFrame:
    """The stretches that the rules of one label mark, scored by their mean probability."""
    lookups = {}
    for chosen in {tuple(column for column, _ in rule.snips) for rule in rules}:
        own = [rule for rule in rules if tuple(column for column, _ in rule.snips) == chosen]
        keys = _keys(
            np.array([[snip for _, snip in rule.snips] for rule in own]), range(len(chosen))
        )
        lookups[chosen] = pd.Index(keys), np.array([*(rule.probability for rule in own), 0])
    found = []
    for snips in corpus:
        grid, probabilities = snips.snipper.grid, np.zeros(len(snips))
        for chosen, (known, values) in lookups.items():
            np.maximum(
                probabilities,
                values[known.get_indexer(_keys(snips.codes, chosen))],
                out=probabilities,
            )
        runs = cut(probabilities, 0, gap=max(rules[0].within / grid.hop, BRIDGED_FRAMES))
        frames = np.flatnonzero(probabilities)
        first, stop = np.searchsorted(frames, runs.T)
        sizes = stop - first
        edges = grid.seconds(snips.first + runs)
        scores = np.add.reduceat(probabilities[frames], first) / sizes
        enough = sizes >= rules[0].fewest_frames
        found += [(snips.recording, *row) for row in np.c_[edges, scores][enough]]
    table = pd.DataFrame(found, columns=["recording", "start", "end", "score"])
    label = rules[0].label
    return span_tables.table(
        **table, label=label, origin=derivation.ORIGIN, rule=f"snips -> {label}"
    )


def _keys(codes: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    return (codes[:, columns[0]].astype(np.int64) << 32) + codes[:, columns[-1]]


def _reviewed_frames(target: RuleTarget, corpus: Sequence[Snips]) -> tuple[np.ndarray, np.ndarray]:
    """An even sample of the reviewed frames, and whether each lies in an event."""
    seconds = durations(target.reviewed.assign(label="")).sum()
    stride = 1 + int(seconds / corpus[0].snipper.grid.hop) // MOST_FRAMES
    tables = [dict(list(each.groupby("recording"))) for each in (target.reviewed, target.events)]
    codes, inside = [corpus[0].codes[:0]], [np.zeros(0, bool)]
    for snips in corpus:
        if snips.recording in tables[0]:
            known, marked = (_mask(snips, each.get(snips.recording)) for each in tables)
            frames = np.flatnonzero(known)[::stride]
            codes.append(snips.codes[frames])
            inside.append(marked[frames])
    return np.concatenate(codes), np.concatenate(inside)


def _mask(snips: Snips, spans: pd.DataFrame | None) -> np.ndarray:
    edges = np.empty((0, 2)) if spans is None else times(spans)
    return to_mask(snips.snipper.grid.frame_at(edges), len(snips))
