"""Balls, the oracle and Guidage against their definitions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import normalized_mutual_info_score

from slang_lab.algorithms.oracle import guidage
from slang_lab.algorithms.oracle.audio_oracle import AudioOracle, rates_by_threshold
from slang_lab.algorithms.oracle.balls import Segmenter
from slang_lab.algorithms.oracle.divergence import as_points, divergence, divergences, paired
from slang_lab.algorithms.oracle.memory import Memory
from slang_lab.features import Grid

SEEDS = st.integers(0, 9999)
BANDS = 40
GRID = Grid("test", 0.02, 0.01, 0, 4000, BANDS)
LETTERS = np.random.default_rng(0).dirichlet(np.full(BANDS, 2), 8)


def spectra(rng, letters, blur):
    shares = LETTERS[list(letters)] * np.exp(rng.normal(0, blur, (len(letters), BANDS)))
    return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)


def symmetrised(p, q):
    return (entropy(p, q) + entropy(q, p)) / 2


def accepts(oracle, word, spelling):
    states = {0}
    for letter in word:
        states = {t for s in states for t in oracle.transitions(s) if spelling[t - 1] == letter}
    return bool(states)


def test_divergences_are_symmetrised_kl():
    points = as_points(LETTERS)
    expected = np.array([[symmetrised(p, q) for q in LETTERS] for p in LETTERS])
    np.testing.assert_allclose(divergences(points, points), expected, atol=1e-5)
    np.testing.assert_allclose(paired(points[1:], points[:-1]), expected.diagonal(1), atol=1e-5)
    assert divergence(points[0], points[1], np.inf) == pytest.approx(expected[0, 1], abs=1e-5)


@given(SEEDS, st.integers(1, 60))
def test_balls_follow_their_definition_in_blocks_of_any_size(seed, block):
    rng = np.random.default_rng(seed)
    shares, balls = spectra(rng, rng.integers(8, size=10).repeat(5), 0.35), []
    for row in shares:
        if not balls or symmetrised(row, np.mean(balls[-1], axis=0)) > 0.1:
            balls.append([])
        balls[-1].append(row)
    segmenter = Segmenter(0.1, BANDS)
    parts = [segmenter.push(as_points(shares[at : at + block])) for at in range(0, 50, block)]
    lengths, centres, information = map(np.concatenate, zip(*parts, segmenter.close(), strict=True))
    assert lengths.tolist() == list(map(len, balls))
    np.testing.assert_allclose(centres[:, 0], [np.mean(each, axis=0) for each in balls], atol=1e-6)
    expected = [np.mean([entropy(row, np.mean(each, axis=0)) for row in each]) for each in balls]
    np.testing.assert_allclose(information, expected, atol=1e-5)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=24))
def test_on_exact_letters_it_is_the_factor_oracle(word):
    """The reference is the offline definition, which needs no suffix links."""
    moves = [{letter: at + 1} for at, letter in enumerate(word)] + [{}]
    shortest = {0: []}
    for state in range(len(word)):
        read = shortest[state]
        for at in range(max(state - len(read), 0), len(word) - len(read)):
            if word[at : at + len(read)] == read:
                moves[state].setdefault(word[at + len(read)], at + len(read) + 1)
        for letter, target in moves[state].items():
            shortest[target] = min(shortest.get(target, [*read, letter]), [*read, letter], key=len)
    oracle = AudioOracle(0.01, BANDS)
    oracle.push(as_points(LETTERS[word]))
    for state, expected in enumerate(moves):
        assert oracle.transitions(state) == sorted(expected.values())
    for first, stop in itertools.combinations(range(len(word) + 1), 2):
        assert accepts(oracle, word[first:stop], word)
    assert not accepts(oracle, [*word, 0], word)


@given(SEEDS, st.floats(0.05, 0.5), st.integers(1, 30))
def test_on_blurred_letters_it_accepts_every_factor_and_its_links_are_true(seed, threshold, block):
    rng = np.random.default_rng(seed)
    points = as_points(spectra(rng, rng.integers(3, size=30), 0.35))
    oracle, at_once = AudioOracle(threshold, BANDS), AudioOracle(threshold, BANDS)
    at_once.push(points)
    for at in range(0, 30, block):
        oracle.push(points[at : at + block])
    assert oracle.links.tolist() == at_once.links.tolist()
    symbols, near = oracle.symbols.tolist(), paired(points[:, None], points) <= threshold
    assert symbols == at_once.symbols.tolist()
    assert all(accepts(oracle, symbols[first:], symbols) for first in range(30))
    for at, (link, length) in enumerate(zip(oracle.links, oracle.lengths, strict=True)):
        assert link < at
        agreeing = itertools.takewhile(bool, (near[at - n, link - n] for n in range(link + 1)))
        assert length == len(list(agreeing))


def test_the_information_rate_of_a_worked_example():
    oracle = AudioOracle(0.01, BANDS)
    oracle.push(as_points(LETTERS[[0, 1, 2, 3, 0, 1, 2, 3, 4]]))
    copied = 2 - np.log2(5) / 4  # Four symbols, and the fifth block, which has four points.
    np.testing.assert_allclose(oracle.information_rate(), [0] * 4 + [copied] * 4 + [0])


@pytest.mark.parametrize("seed", range(3))
def test_the_highest_information_rate_separates_the_letters(seed):
    rng = np.random.default_rng(seed)
    word = rng.permutation(np.arange(32) % 8).reshape(4, 8)[rng.integers(4, size=40)].ravel()
    points = as_points(spectra(rng, word, 0.2))
    thresholds, rates = rates_by_threshold(points)
    oracle = AudioOracle(thresholds[rates.argmax()], BANDS)
    oracle.push(points)
    assert normalized_mutual_info_score(word, oracle.symbols) > 0.85
    shuffled = rates_by_threshold(rng.permutation(points))[1]
    assert rates.max() > 1.5 * shuffled.max()


def small_memory(rng):
    memory = Memory(GRID, -1, 0.08)
    memory.add([spectra(rng, rng.integers(4, size=length), 0.2) for length in (4, 3)])
    query = as_points(spectra(rng, rng.integers(4, size=4), 0.2))
    return memory, query, divergences(query, memory.centres), np.array([0] * 4 + [1] * 3)


@given(SEEDS)
def test_the_best_match_is_the_cheapest_of_all_paths(seed):
    memory, query, costs, stretch = small_memory(np.random.default_rng(seed))
    paths = {}
    for path in itertools.combinations_with_replacement(range(7), 4):
        steps = np.diff(path)
        if stretch[path[0]] == stretch[path[-1]] and steps.max() <= 2 and steps[1]:
            paths[path] = costs[range(4), path].sum() + guidage.BEND * 0.08 * (steps != 1).sum()
    best = min(paths, key=paths.get)
    frames, means = guidage.matches(memory, query, 1)
    assert frames.tolist() == [[best[0], best[-1] + 1]]
    assert means[0] == pytest.approx(paths[best] / 4, abs=1e-5)


@given(SEEDS)
def test_the_pieces_are_the_cheapest_of_all_paths(seed):
    memory, query, costs, stretch = small_memory(np.random.default_rng(seed))
    symbols, moves = memory.oracle.symbols, np.full((7, 7), guidage.FREE_JUMP * 0.08)
    for left, entered in itertools.product(range(7), range(1, 7)):
        if stretch[entered - 1] == stretch[entered] and symbols[left] == symbols[entered - 1]:
            moves[left, entered] = 0 if left == entered - 1 else guidage.LINKED_JUMP * 0.08

    def cost(paths):
        return costs[range(4), paths].sum(axis=1) + moves[paths[:, :-1], paths[:, 1:]].sum(axis=1)

    path = [first + n for _, first, length in guidage.pieces(memory, query) for n in range(length)]
    every = np.array(list(itertools.product(range(7), repeat=4)))
    assert cost(np.array([path]))[0] == pytest.approx(cost(every).min(), abs=1e-5)


def test_a_query_followed_in_parts_is_still_one_piece(monkeypatch):
    monkeypatch.setattr(guidage, "MOST_EXITS", 1)
    rng, memory = np.random.default_rng(0), Memory(GRID, -1, 0.08)
    memory.add([spectra(rng, rng.integers(8, size=400), 0.2)])
    query = as_points(memory.shares[np.r_[100:300, 20:50]])
    assert guidage.pieces(memory, query).tolist() == [[0, 100, 200], [200, 20, 30]]
