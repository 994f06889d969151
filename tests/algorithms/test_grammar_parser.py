"""The parser against every derivation, listed one by one."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from slang_lab.algorithms.grammar.induction import induce
from slang_lab.algorithms.grammar.parsing import Parser
from slang_lab.algorithms.grammar.stochastic_grammar import EDGE, StochasticGrammar

TERMINALS = 2


def random_model(seed):
    """Ambiguous rules, some of which end in themselves."""
    rng, counts = np.random.default_rng(seed), {}
    for symbol in range(TERMINALS + 1, TERMINALS + 4):
        expansions = [tuple(rng.integers(1, symbol, rng.integers(1, 4)).tolist()) for _ in range(2)]
        expansions += [(int(rng.integers(1, symbol)), symbol)] * (rng.random() < 0.5)
        counts[symbol] = {each: int(rng.integers(1, 9)) for each in expansions}
    text, top = (np.r_[0, rng.integers(0, size, 40), 0] for size in (TERMINALS + 1, symbol + 1))
    return StochasticGrammar.estimate(TERMINALS, counts, text, top)


def derivations(model, symbols, text, at):
    """(probability, stop, nodes) for each way in which `symbols` read on from `at`."""
    if not symbols:
        yield 1.0, at, ()
    elif at < len(text):
        for chance, stop, nodes in expansions(model, symbols[0], text, at):
            for more, end, rest in derivations(model, symbols[1:], text, stop):
                yield chance * more, end, nodes + rest


def expansions(model, symbol, text, at):
    if text[at] == symbol:
        yield 1.0, at + 1, ((symbol, at, at + 1),)
    for expansion, chance in model.rules.get(symbol, {}).items():
        for below, stop, nodes in derivations(model, expansion, text, at):
            others = (node for node in nodes if node[0] != symbol)
            yield chance * below, stop, ((symbol, at, stop), *others)


def parses(model, text, before=EDGE, at=0):
    if at == len(text):
        yield model.following[before, EDGE], ()
        return
    for phrase in range(1, len(model.following)):
        for chance, stop, nodes in expansions(model, phrase, text, at):
            for more, rest in parses(model, text, phrase, stop):
                yield model.following[before, phrase] * chance * more, nodes + rest


@pytest.mark.parametrize("seed", range(12))
def test_probabilities_and_best_trees_match_brute_force(seed):
    model = random_model(seed)
    parser = Parser(model)
    for length in range(1, 6):
        for text in itertools.product((1, 2), repeat=length):
            every = list(parses(model, text))
            assert 2 ** -sum(parser.surprise(text)) == pytest.approx(sum(p for p, _ in every))
            best, tree = max(p for p, _ in every), tuple(node[:3] for node in parser.tree(text))
            assert tree in [nodes for p, nodes in every if math.isclose(p, best)]


@pytest.mark.parametrize("seed", range(4))
def test_what_may_come_next_adds_up_to_one(seed):
    parser = Parser(random_model(seed))
    for text in itertools.product((1, 2), repeat=4):
        bits = [parser.surprise(text)[4], *(parser.surprise((*text, t))[4] for t in (1, 2))]
        assert sum(2**-each for each in bits) == pytest.approx(1)


def test_samples_come_as_often_as_the_parser_says():
    model, rng = random_model(1), np.random.default_rng(0)
    for text, count in Counter(tuple(model.sample(rng)) for _ in range(3000)).most_common(4):
        expected = 3000 * 2 ** -sum(Parser(model).surprise(text))
        assert abs(count - expected) < 4 * math.sqrt(expected)


@pytest.mark.parametrize("seed", range(30))
def test_induced_rules_account_for_every_symbol(seed):
    rng = np.random.default_rng(seed)
    words = [rng.integers(1, 7, rng.integers(1, 5)) for _ in range(5)]
    bouts = [[words[each] for each in rng.integers(5, size=rng.integers(1, 6))] for _ in range(80)]
    text = np.r_[0, np.concatenate([np.r_[np.concatenate(bout), 0] for bout in bouts])]
    counts, top = induce(text, 6, 3)
    made = Counter(top.tolist())
    for rule in counts.values():
        for expansion, count in rule.items():
            made.update(expansion * count)
    assert counts
    assert made == Counter(text.tolist()) + Counter({s: sum(r.values()) for s, r in counts.items()})
    model = StochasticGrammar.estimate(6, counts, text, top)
    assert np.allclose(model.following.sum(axis=1), 1)
