"""Rules with probabilities, under a Markov chain that strings their phrases into bouts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

EDGE = 0
"""The symbol before and after a bout. Terminals are numbered from 1, and rules follow them."""

Expansion = tuple[int, ...]
Counts = dict[int, dict[Expansion, int]]
"""How often each rule took each expansion. A rule uses only lower symbols, and itself last."""


@dataclass(frozen=True, eq=False)
class StochasticGrammar:
    rules: dict[int, dict[Expansion, float]]
    following: np.ndarray
    """Row `x`: the probability of each phrase, or of the edge, after phrase `x`."""

    @classmethod
    def estimate(
        cls, terminals: int, counts: Counts, text: np.ndarray, top: np.ndarray
    ) -> StochasticGrammar:
        """From a `text` of terminals, and the `top` symbols that the rules reduce it to.

        Where few phrases were seen after another, the chain falls back on what follows its last
        terminal. So every bout has some probability, also one that breaks off within a rule.
        """
        rules = {
            symbol: {each: count / sum(seen.values()) for each, count in seen.items()}
            for symbol, seen in counts.items()
        }
        size = max(rules, default=terminals) + 1
        first, last = (_outer_terminals(rules, terminals, size, side) for side in (0, -1))
        seen = np.bincount(text[1:], minlength=terminals + 1) + 0.5
        bigram = _interpolated(pair_counts(text, terminals + 1), seen / seen.sum())
        opens = first.T * (np.bincount(top, minlength=size) + 0.5)
        opens /= opens.sum(axis=1, keepdims=True)
        following = _interpolated(pair_counts(top, size), last @ bigram @ opens)
        following[EDGE, EDGE] = 0
        return cls(rules, following / np.maximum(following.sum(axis=1, keepdims=True), 1e-300))

    def sample(self, rng: np.random.Generator, symbol: int = EDGE) -> list[int]:
        """The terminals of a random expansion of `symbol`, or by default of a random bout."""
        waiting, terminals = [symbol], []
        if symbol == EDGE:
            while phrase := int(rng.choice(len(self.following), p=self.following[waiting[-1]])):
                waiting.append(phrase)
            waiting = waiting[:0:-1]
        while waiting:
            if (symbol := waiting.pop()) in self.rules:
                expansions, probabilities = zip(*self.rules[symbol].items(), strict=True)
                waiting += expansions[rng.choice(len(probabilities), p=probabilities)][::-1]
            else:
                terminals.append(symbol)
        return terminals

    def likeliest(self, symbol: int) -> Iterator[int]:
        """The terminals of `symbol` when every rule takes its likeliest expansion that ends."""
        if symbol not in self.rules:
            yield symbol
            return
        probabilities = self.rules[symbol]
        for child in max(probabilities, key=lambda each: (symbol not in each, probabilities[each])):
            yield from self.likeliest(child)


def pair_counts(text: np.ndarray, size: int) -> np.ndarray:
    """How often each symbol (row) is followed by each (column)."""
    return np.bincount(text[:-1] * size + text[1:], minlength=size * size).reshape(size, size)


def _interpolated(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Witten and Bell's estimate: the more kinds of follower, the likelier a new one is."""
    kinds = np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
    return (counts + kinds * fallback) / (counts.sum(axis=1, keepdims=True) + kinds)


def _outer_terminals(
    rules: dict[int, dict[Expansion, float]], terminals: int, size: int, side: int
) -> np.ndarray:
    """Row `x`: the probability of each terminal at one `side` of symbol `x`."""
    probabilities = np.eye(size, terminals + 1)
    for symbol, expansions in sorted(rules.items()):
        # Its own row is still zero, so a recursion adds nothing and the rest is scaled up.
        row = sum(
            probability * probabilities[each[side]] for each, probability in expansions.items()
        )
        probabilities[symbol] = row / np.sum(row)
    return probabilities
