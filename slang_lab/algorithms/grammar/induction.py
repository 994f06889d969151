"""Learn rules by rewriting a text, the surest regularity first.

There are three kinds of rule: a sequence, a repeat with the probability of each length, and a
choice between symbols that stand in the same places. Each new symbol can be part of the next rule.
"""

from __future__ import annotations

from collections import Counter

import numpy as np
from scipy.special import xlogy

from ...spans.intervals import true_runs
from .stochastic_grammar import EDGE, Counts, Expansion, pair_counts

MOST_RULES = 300
"""Each rule takes a pass over the text and a table of all pairs."""
BOUND = 0.8
"""Two symbols are a sequence at once if they are together in this share of each one's uses."""
LOOSEST = 0.25
"""Looser pairs are left to the Markov chain."""
REPEATED = 0.1
"""The share of a symbol's uses that must follow itself, and of its runs that may be too short."""
LONGEST_LISTED = 12
"""A repeat that can be longer than this is made recursive."""
RARE_LENGTH = 0.03
"""A length that has less than this share of the runs is not listed."""
STRONG_EVIDENCE = 3.0  # A log Bayes factor. Listed lengths leave no room for a longer run.
ALIKE = 0.85
"""The Bhattacharyya coefficient that the neighbours of a choice must reach, on both sides."""
STANDS_ALONE = 0.1
"""A phrase keeps its own rule if this share of its uses lie outside the rule that extends it."""


def induce(text: np.ndarray, terminals: int, min_count: int) -> tuple[Counts, np.ndarray]:
    """The rules, and `text` reduced by them. It has an `EDGE` at both ends and between bouts."""
    rewriter = _Rewriter(text, terminals, min_count)
    while len(rewriter.rules) < MOST_RULES and rewriter.step():
        pass
    return _flattened(rewriter.rules, rewriter.text, terminals)


class _Rewriter:
    def __init__(self, text: np.ndarray, terminals: int, min_count: int) -> None:
        self.text, self.terminals, self.min_count = text, terminals, min_count
        self.rules: Counts = {}
        self._repeated: list[int] = []

    @property
    def _fresh(self) -> int:
        return self.terminals + 1 + len(self.rules)

    def step(self) -> bool:
        """Add one rule, if the text still holds one."""
        pairs = pair_counts(self.text, self._fresh)
        uses = np.maximum(pairs.sum(axis=1), 1)
        frequent = np.where(pairs >= self.min_count, pairs, 0)
        frequent[EDGE] = frequent[:, EDGE] = 0
        repeats = frequent.diagonal() * (frequent.diagonal() >= REPEATED * uses)
        repeats[self._repeated] = 0
        np.fill_diagonal(frequent, 0)
        # A rule must save more than it costs to name its two parts and its probability.
        cost = 2 * np.log(np.count_nonzero(pairs.any(axis=1))) + np.log(len(self.text)) / 2
        saved = xlogy(frequent, frequent * (len(self.text) / np.outer(uses, uses)))
        strength = (saved > cost) * frequent / np.maximum.outer(uses, uses)
        if repeats.any():
            self._repeat(int(repeats.argmax()))
        elif strength.max() < BOUND and (alike := _alike(pairs, self.min_count)):
            self._choice(*alike)
        elif strength.max() >= LOOSEST:
            self._sequence(*divmod(int(strength.argmax()), len(pairs)))
        else:
            return False
        return True

    def _sequence(self, first: int, second: int) -> None:
        places = np.flatnonzero((self.text[:-1] == first) & (self.text[1:] == second))
        self._replace(places, np.full(len(places), 2), {(first, second): len(places)})

    def _choice(self, one: int, other: int) -> None:
        places = np.flatnonzero((self.text == one) | (self.text == other))
        counts: dict[Expansion, int] = Counter((each,) for each in self.text[places].tolist())
        self._replace(places, np.ones(len(places), int), dict(counts))

    def _repeat(self, symbol: int) -> None:
        self._repeated.append(symbol)
        edges = true_runs(self.text == symbol)
        places, lengths = edges[:, 0], edges[:, 1] - edges[:, 0]
        # Runs of a rare length are more often a missed or a stray unit than a part of the rule.
        shortest = int(np.quantile(lengths, REPEATED, method="higher"))
        kept = lengths >= shortest
        extra = lengths[kept] - shortest
        if _is_geometric(extra, shortest):
            counts = {(symbol,) * shortest: len(extra), (symbol, self._fresh): int(extra.sum())}
        else:
            kept &= np.bincount(lengths)[lengths] >= min(RARE_LENGTH * len(lengths), self.min_count)
            counts = {(symbol,) * n: count for n, count in Counter(lengths[kept].tolist()).items()}
        if np.count_nonzero(lengths[kept] > 1) >= self.min_count:
            self._replace(places[kept], lengths[kept], counts)

    def _replace(self, places: np.ndarray, lengths: np.ndarray, counts: dict) -> None:
        covered = np.zeros(len(self.text) + 1, int)
        covered[places + 1] += 1
        covered[places + lengths] -= 1
        text = self.text.copy()
        text[places] = self._fresh
        self.text = text[covered.cumsum()[:-1] == 0]
        self.rules[self._fresh] = counts


def _is_geometric(extra: np.ndarray, shortest: int) -> bool:
    """Whether one probability of going on explains the lengths as well as one for each, by BIC."""
    counts, runs, more = np.bincount(extra), len(extra), extra.sum()
    if len(counts) < 3 or shortest + extra.max() > LONGEST_LISTED:
        return len(counts) >= 3
    listed = xlogy(counts, counts / runs).sum() - extra.max() * np.log(runs) / 2
    geometric = xlogy(runs, runs / (runs + more)) + xlogy(more, more / (runs + more))
    return bool(listed - (geometric - np.log(runs) / 2) < STRONG_EVIDENCE)


def _alike(pairs: np.ndarray, min_count: int) -> tuple[int, int] | None:
    """The commonest two symbols with the same neighbours, as far as the counts can tell."""
    uses = pairs.sum(axis=1)
    # Whole bouts all have the same neighbours, and the chain already chooses among those.
    inner = np.minimum(pairs[EDGE], pairs[:, EDGE]) < uses / 2
    symbols = np.flatnonzero((uses >= min_count) & inner & (np.arange(len(pairs)) != EDGE))
    sides = pairs[symbols], pairs.T[symbols]
    roots = [np.sqrt(side / uses[symbols, None]) for side in sides]
    ones, others = np.triu(np.minimum(*(each @ each.T for each in roots)) >= ALIKE, 1).nonzero()
    order = np.argsort(-np.minimum(uses[symbols[ones]], uses[symbols[others]]), kind="stable")
    for rows in np.c_[ones, others][order]:
        if all(_is_one_distribution(side[rows]) for side in sides):
            return int(symbols[rows[0]]), int(symbols[rows[1]])
    return None


def _is_one_distribution(counts: np.ndarray) -> bool:
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    gain = xlogy(counts, counts / expected).sum()
    return bool(gain <= max(counts.shape[1] - 1, 1) * np.log(counts.sum()) / 2)


def _flattened(rules: Counts, text: np.ndarray, terminals: int) -> tuple[Counts, np.ndarray]:
    """Rules grow by one part at a time. This splices each stage into the rule that it grew into."""
    height = dict.fromkeys(range(terminals + 1), 0)
    parents = Counter(part for rule in rules.values() for part in set().union(*rule))
    alone, spliced = np.bincount(text, minlength=terminals + len(rules) + 1), {}

    def is_stage(part: int) -> bool:
        uses = sum(rules.get(part, {}).values())
        return parents[part] == 1 and alone[part] < STANDS_ALONE * uses

    for symbol, rule in rules.items():
        parts = set().union(*rule) - {symbol}
        tallest = max(height[part] for part in parts)
        height[symbol] = tallest + (len(rule) > 1)
        if len(rule) == 1:
            ((expansion, count),) = rule.items()
            for part in parts:
                if is_stage(part) and len(rules[part]) == 1 and height[part] == tallest:
                    spliced[part] = next(iter(rules[part]))
            rules[symbol] = {_spelled(expansion, spliced): count}
        elif _is_choice(rule):
            for part in parts:
                if is_stage(part) and _is_choice(rules[part]) and not alone[part]:
                    del rule[part,]
                    rule |= rules[part]
                    spliced[part] = ()
    kept = [symbol for symbol in rules if symbol not in spliced]
    number = np.arange(len(alone))
    number[kept] = terminals + 1 + np.arange(len(kept))
    renumbered = {
        int(number[symbol]): {tuple(number[list(e)].tolist()): n for e, n in rules[symbol].items()}
        for symbol in kept
    }
    return renumbered, number[list(_spelled(tuple(text.tolist()), spliced))]


def _is_choice(rule: dict[Expansion, int]) -> bool:
    return all(len(each) == 1 for each in rule)


def _spelled(symbols: Expansion, spliced: dict[int, Expansion]) -> Expansion:
    return tuple(part for each in symbols for part in spliced.get(each, (each,)))
