"""Parse from left to right, in time that grows in step with a bout's length.

No rule is left-recursive, so a partial parse is its top phrase and a bounded stack of symbols still
to come. Summing over those states gives each terminal's probability, and the best gives the tree.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from .stochastic_grammar import EDGE, Expansion, StochasticGrammar

MOST_STATES = 500
"""Past this many partial parses, the least likely are dropped."""

State = tuple[int, Expansion]
START: State = (EDGE, ())


class Move(NamedTuple):
    """One way to read a terminal, with the expansions that it opens from the top down."""

    state: State
    probability: float
    opened: tuple[Expansion, ...]


class Node(NamedTuple):
    symbol: int
    first: int
    stop: int
    parent: int
    """The place of the node above in the list, or -1 for a top phrase."""


class Parser:
    def __init__(self, model: StochasticGrammar) -> None:
        self.model = model
        self._descents = cache(self._find_descents)
        self._moves = lru_cache(1 << 16)(self._find_moves)

    def surprise(self, bout: Sequence[int]) -> list[float]:
        """Bits for each terminal given those before it, and last for ending there."""
        states, bits = {START: 1.0}, []
        for terminal in bout:
            reached: defaultdict[State, float] = defaultdict(float)
            for state, weight in states.items():
                for target, probability, _ in self._moves(state, terminal):
                    reached[target] += weight * probability
            total = sum(reached.values())
            bits.append(-math.log2(total))
            states = _pruned(reached, total)
        return [*bits, -math.log2(sum(self._endings(states).values()))]

    def tree(self, bout: Sequence[int]) -> list[Node]:
        """The likeliest parse, with parents before their children."""
        states, trail = {START: 1.0}, []
        for terminal in bout:
            reached: dict[State, float] = {}
            came = {}
            for state, weight in states.items():
                for move in self._moves(state, terminal):
                    if weight * move.probability > reached.get(move.state, -1):
                        reached[move.state], came[move.state] = (
                            weight * move.probability,
                            (state, move),
                        )
            states = _pruned(reached, max(reached.values()))
            trail.append(came)
        endings = self._endings(states)
        state, moves = max(endings, key=endings.__getitem__), []
        for came in reversed(trail):
            state, move = came[state]
            moves.append(move)
        return _nodes(moves[::-1])

    def _endings(self, states: dict[State, float]) -> dict[State, float]:
        ends = self.model.following[:, EDGE]
        return {state: weight * ends[state[0]] for state, weight in states.items() if not state[1]}

    def _find_moves(self, state: State, terminal: int) -> list[Move]:
        top, stack = state
        if stack:
            return [
                Move((top, rest + stack[1:]), probability, opened)
                for rest, probability, opened in self._descents(stack[0], terminal)
            ]
        following = self.model.following[top]
        return [
            Move((phrase, rest), float(following[phrase]) * probability, opened)
            for phrase in (terminal, *self.model.rules)
            for rest, probability, opened in self._descents(phrase, terminal)
        ]

    def _find_descents(
        self, symbol: int, terminal: int
    ) -> list[tuple[Expansion, float, tuple[Expansion, ...]]]:
        """The ways in which `symbol` begins with `terminal`, each with what is then left of it."""
        if symbol not in self.model.rules:
            return [((), 1.0, ())] if symbol == terminal else []
        return [
            (rest + expansion[1:], probability * below, (expansion, *opened))
            for expansion, probability in self.model.rules[symbol].items()
            for rest, below, opened in self._descents(expansion[0], terminal)
        ]


def _pruned(states: dict[State, float], scale: float) -> dict[State, float]:
    """States between phrases always stay, because only they can read anything."""
    least = sorted(states.values())[-MOST_STATES] if len(states) > MOST_STATES else -1
    return {
        state: max(weight / scale, 1e-200)
        for state, weight in states.items()
        if weight > least or not state[1]
    }


def _nodes(moves: list[Move]) -> list[Node]:
    """A rule that ends in itself is drawn as one node, however often it goes on."""
    nodes: list[Node] = []
    waiting: list[tuple[int, int]] = []
    for place, move in enumerate(moves):
        symbol, parent = waiting.pop() if waiting else (move.state[0], -1)
        for expansion in (*move.opened, ()):
            if parent < 0 or nodes[parent].symbol != symbol:
                nodes.append(Node(symbol, place, place + 1, parent))
                parent = len(nodes) - 1
            if expansion:
                waiting += [(each, parent) for each in expansion[:0:-1]]
                symbol = expansion[0]
        for above in _lineage(nodes, parent):
            nodes[above] = nodes[above]._replace(stop=place + 1)
    return nodes


def _lineage(nodes: list[Node], place: int) -> Iterator[int]:
    while place >= 0:
        yield place
        place = nodes[place].parent
