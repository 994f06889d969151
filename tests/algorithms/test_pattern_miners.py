"""Each miner against brute force, on inputs small enough to enumerate."""

import itertools
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, poisson

from slang_lab.algorithms.patterns import growth
from slang_lab.algorithms.patterns.contrast import Side, contrasted, evidence, rest_of
from slang_lab.algorithms.patterns.found import FoundPattern, distinct
from slang_lab.algorithms.patterns.gapped import GappedMiner, joined
from slang_lab.algorithms.patterns.itemsets import CELLS, Baskets, shared
from slang_lab.algorithms.patterns.matching import with_closing_symbol
from slang_lab.algorithms.patterns.phrases import Text, recurring, spelled, surprising
from slang_lab.algorithms.patterns.runs import Runs, markov_imitation

SEEDS = st.integers(0, 9999)


def corpus(rng, size, length):
    """Runs in which one motif keeps coming back."""
    motif = rng.permutation(size)[:4]
    parts = [motif if rng.random() < 0.4 else rng.integers(size, size=3) for _ in range(length)]
    return Runs.of(np.array_split(np.concatenate(parts), 3), size).symbols


def among(marked):
    return "[" + "".join(map(str, np.flatnonzero(marked))) + "]"


@given(SEEDS)
def test_a_growth_step_counts_what_a_regular_expression_does(seed):
    rng = np.random.default_rng(seed)
    symbols = corpus(rng, 6, 40)
    text = "".join(map(str, symbols))
    halos = with_closing_symbol((rng.random((6, 6)) < 0.25) | np.eye(6, dtype=bool))
    snip = rng.integers(6)
    found = growth.stretches(symbols, halos[snip])
    expected = [each.span() for each in re.finditer(among(halos[snip]) + "+", text)]
    for _ in range(3):
        assert list(map(tuple, found.tolist())) == expected
        snip = rng.integers(6)
        chosen = halos[snip] & ((rng.random(7) < 0.8) | (np.arange(7) == snip))
        step, longer = re.compile(among(chosen) + among(halos[snip]) + "*"), []
        for first, stop in expected:
            if (match := step.match(text, stop)) and first >= (longer[-1][1] if longer else 0):
                longer.append((first, match.end()))
        found, expected = growth.extended(symbols, found, chosen, halos[snip]), longer


@pytest.mark.parametrize("seed", range(6))
def test_growing_finds_the_peaks_that_enumeration_does(seed):
    size, fewest = 7, 5
    symbols = corpus(np.random.default_rng(seed), size, 400)
    imitation = markov_imitation(symbols, np.random.default_rng(0), forgetting=0)
    onward = np.random.default_rng(seed).uniform(0.05, 0.2, (size, size + 1))
    texts = ["".join(map(str, each)) for each in (symbols, imitation)]

    def places(text, word):  # A prefix's overlaps are dropped before it grows.
        found = [at for at in range(len(text)) if text[at] == word[0]]
        for length in range(2, len(word) + 1):
            found, before = [], found
            for at in before:
                if text.startswith(word[:length], at) and (not found or at >= found[-1] + length):
                    found.append(at)
        return len(found)

    peaks = {}

    def visit(word, expected, best_prefix):
        count = places(texts[0], word)
        score = count * np.log(count / (3 * expected))
        is_peak = len(word) >= 3 and score > max(best_prefix, 0)
        for longer in (word + str(snip) for snip in range(size)):
            if (more := places(texts[0], longer)) >= fewest:
                chance = places(texts[1], longer)
                if chance < 8:
                    chance = max(chance, expected * onward[int(word[-1]), int(longer[-1])])
                is_peak &= more * np.log(more / (3 * chance)) < score
                if len(word) < 3 or more > chance:
                    visit(longer, chance, max(best_prefix, score))
        if is_peak:
            peaks[word] = score

    grown, halos = {}, with_closing_symbol(np.eye(size, dtype=bool))
    for root in range(size):
        visit(str(root), places(texts[0], str(root)), -np.inf)
        scores, words, _ = growth.grow(root, symbols, imitation, halos, onward, fewest, 0.0)
        grown |= {"".join(map(str, w[w >= 0])): s for w, s in zip(words, scores[:, 0], strict=True)}
    assert peaks
    assert grown == pytest.approx(peaks)


@given(st.lists(st.text("012", min_size=1, max_size=30), min_size=1, max_size=4), st.integers(2, 4))
def test_recurring_phrases_are_all_found_and_counted(bouts, min_count):
    text = "".join(bouts)
    continued = ~np.isin(np.arange(len(text)) + 1, np.cumsum(list(map(len, bouts))))
    words = {b[i:j] for b in bouts for i in range(len(b)) for j in range(i + 2, len(b) + 1)}
    counts = {word: sum(bout.count(word) for bout in bouts) for word in words}
    found = Counter(
        text[first : first + length]
        for length, firsts, _ in recurring(np.array(list(map(int, text))), continued, min_count)
        for first in firsts
    )
    assert found == {word: count for word, count in counts.items() if count >= min_count}


def as_text(symbols, names):
    times = np.arange(len(symbols), dtype=float)
    return Text(list(names), np.array(symbols), np.zeros(len(symbols), int), times, times + 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_phrase_is_the_most_surprising_of_all(seed):
    symbols = corpus(np.random.default_rng(seed), 8, 120).astype(int)
    text = "".join(map(str, symbols))

    def score(word):
        chance = len(text) * np.prod([text.count(each) / len(text) for each in word])
        return text.count(word) * np.log(text.count(word) / (3 * chance))

    words = {text[at : at + length] for at in range(len(text)) for length in range(2, 33)}
    best = max((word for word in words if len(word) > 1 and text.count(word) >= 5), key=score)
    first = next(surprising(as_text(symbols, "012345678"), 5))
    assert (first.text, first.score) == (" ".join(best), pytest.approx(score(best)))
    assert first.start.tolist() == [each.start() for each in re.finditer(best, text)]


def test_labels_in_random_order_have_no_phrases():
    symbols = np.random.default_rng(0).integers(10, size=5000)
    assert list(surprising(as_text(symbols, "abcdefghij"), 5)) == []


def test_a_label_stays_one_word():
    words = ["wren", "é", "low voice", "*2", 'a"b', "", "a,b"]
    assert " ".join(map(spelled, words)) == r'wren é "low voice" "*2" "a\"b" "" "a,b"'


def scattered(rng, name, count, seconds=40):
    """Spans of one length on a grid of half seconds, so that many meet a gap's very edge."""
    sequence, start = np.divmod(np.sort(rng.choice(4 * seconds, count, replace=False)), 2 * seconds)
    return FoundPattern(name, 0.0, frozenset([hash(name)]), sequence, start / 2, start / 2 + 0.5)


def rows_of(found):
    return list(zip(found.sequence.tolist(), found.start.tolist(), found.end.tolist(), strict=True))


@given(SEEDS, st.integers(0, 4), st.integers(0, 4))
def test_a_gapped_pair_matches_as_a_search_of_all_pairs_does(seed, least, more):
    rng = np.random.default_rng(seed)
    head, tail, expected = scattered(rng, "a", 30), scattered(rng, "b", 30), []
    for sequence, start, end in rows_of(tail):
        free = expected[-1][2] if expected and expected[-1][0] == sequence else 0
        fitting = [
            began
            for where, began, ended in rows_of(head)
            if where == sequence and began >= free and least <= start - ended <= least + more
        ]
        if fitting:
            expected.append((sequence, max(fitting), end))
    assert rows_of(joined(head, tail, least, least + more)) == expected


@given(SEEDS)
def test_every_gap_is_counted_and_has_its_chance(seed):
    rng = np.random.default_rng(seed)
    head, tail = scattered(rng, "a", 12), scattered(rng, "b", 25)
    joiner = GappedMiner([tail], np.array([41.0, 41.0]), 5)
    counts, chances = joiner.followed(head, np.arange(len(head)), 0)
    gaps = zip(joiner.edges[joiner.lows], joiner.edges[joiner.highs], strict=True)
    for (least, most), count, chance in zip(gaps, counts, chances, strict=True):
        assert count == sum(
            any(at == where and least <= start - end <= most for at, start, _ in rows_of(tail))
            for where, _, end in rows_of(head)
        )
        rates = np.bincount(tail.sequence, minlength=2)[head.sequence] / 41
        assert chance == pytest.approx(poisson.sf(0, rates * (most - least)).sum())


def filled(rng, items=6, lengths=(900, 70, 530)):
    """Baskets in which items 0, 1 and 2 tend to meet, and the cells that they were made from."""
    baskets, cells = Baskets(items, np.array(lengths)), []
    for first, length in zip(baskets.firsts, lengths, strict=False):
        present = rng.random((items, length)) < 0.015
        for at in rng.integers(length - 2, size=length // 40):
            present[[0, 1, 2], at + rng.integers(3, size=3)] = True
        item, cell = present.nonzero()
        baskets.add(item, first + cell, first + cell)
        cells.append(present)
    return baskets, cells


def windows_with(cells, items):
    """For each recording, a mark for each window that holds all the items."""
    return [
        "".join(
            "x" if each[list(items), max(at, 0) : at + CELLS].any(axis=1).all() else "."
            for at in range(1 - CELLS, each.shape[1])
        )
        for each in cells
    ]


@pytest.mark.parametrize("seed", range(3))
def test_sets_are_those_that_enumeration_finds(seed):
    baskets, cells = filled(np.random.default_rng(seed))
    subsets = [each for n in range(1, 7) for each in itertools.combinations(range(6), n)]
    marks = {each: windows_with(cells, each) for each in subsets}
    total = sum(map(len, marks[(0,)]))
    windows = {each: "".join(rows).count("x") for each, rows in marks.items()}
    counts = {each: len(re.findall("x+", ".".join(rows))) for each, rows in marks.items()}

    def nats(items, chance):
        held = windows[items]
        ratio = binom.logpmf(held, total, held / total) - binom.logpmf(held, total, chance)
        return ratio * counts[items] / held if held / total > chance else 0

    expected, luck = {}, 2 * np.log(6) + 3
    for items in subsets[6:]:
        rests = {item: tuple(other for other in items if other != item) for item in items}
        chances = [windows[(item,)] * windows[rest] / total**2 for item, rest in rests.items()]
        if counts[items] >= 3 and all(nats(items, each) > luck for each in chances):
            expected[items] = nats(items, np.prod([windows[(item,)] / total for item in items]))
    mined = baskets.mine(3, np.eye(6, dtype=bool))
    assert {each.items: each.score for each in mined} == pytest.approx(expected)
    assert mined[0].items == (0, 1, 2)
    for item in range(6):
        pairs = [tuple(sorted({item, other})) for other in range(6)]
        found = shared(baskets.bits[item], baskets.bits)
        assert found[0].tolist() == [windows[each] for each in pairs]
        assert found[1].tolist() == [counts[each] for each in pairs]
    assert np.transpose(baskets.occasions((0, 1))).tolist() == [
        [sequence, max(each.start() + 1 - CELLS, 0), each.end()]
        for sequence, row in enumerate(marks[0, 1])
        for each in re.finditer("x+", row)
    ]


@given(SEEDS)
def test_a_contrast_counts_each_side(seed):
    rng = np.random.default_rng(seed)
    pattern, cuts = scattered(rng, "a", 14), np.sort(rng.uniform(0, 40, (2, 2)))
    one = Side("one", np.arange(2), cuts[:, 0], cuts[:, 1])
    sides = [one.in_pieces(), rest_of(one, np.array([40.0, 40.0])).in_pieces()]
    inside = [cuts[at, 0] <= start + 0.25 <= cuts[at, 1] for at, start, _ in rows_of(pattern)]
    minutes = np.diff(cuts).sum() / 60
    rates = {True: sum(inside) / minutes, False: (14 - sum(inside)) / (80 / 60 - minutes)}
    more = rates[True] >= rates[False]
    found = contrasted(pattern, sides, 2)
    if rates[more] < 2 * rates[not more] or inside.count(more) < 2:
        assert found is None
    else:
        facts = {"side": "one" if more else "rest", "rate": rates[more]}
        assert found.columns == pytest.approx(facts | {"other_rate": rates[not more]})
        assert rows_of(found) == [
            row for row, within in zip(rows_of(pattern), inside, strict=True) if within == more
        ]


def test_a_burst_is_less_evidence_than_a_steady_difference():
    seconds, other = [np.full(10, 10.0)] * 2, np.full(10, 1)
    steady = evidence([np.full(10, 5), other], seconds)
    apart = poisson.logpmf([50, 10], [50, 10]).sum() - poisson.logpmf([50, 10], 30).sum()
    assert steady == pytest.approx(apart)
    assert evidence([np.r_[50, np.zeros(9)], other], seconds) < steady / 20


def test_a_pattern_is_dropped_only_where_a_better_one_with_its_symbols_covers_it():
    def found(text, start, end):
        return FoundPattern(
            text, 1, frozenset(map(ord, text)), np.zeros(1, int), *np.c_[[start, end]]
        )

    ranked = [found("ab", 0, 10), found("bc", 4, 14), found("xy", 4, 14), found("ca", 6, 16)]
    assert [each.text for each in distinct(ranked, 9)] == ["ab", "xy", "ca"]
