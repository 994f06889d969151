from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from slang_lab._base.errors import InputError
from slang_lab.algorithms.patterns.automaton import Automaton
from slang_lab.algorithms.patterns.syntax import PatternStep, parse
from slang_lab.spans.intervals import run_starts

SIZE = 4


def random_steps(rng):
    def step(at):
        gap = tuple(np.sort(rng.integers(0, 9, 2))) if at and rng.random() < 0.35 else None
        return PatternStep(
            rng.random(SIZE) < 0.45, rng.random() < 0.7, int(rng.random() < 0.7), gap
        )

    return [step(at) for at in range(rng.integers(1, 6))]


def brute_force(steps, snips):
    starts = run_starts(snips)
    edges, runs = np.r_[starts, len(snips)], snips[starts]

    def may_follow(step, earlier, run):
        if step.gap:
            return step.gap[0] <= edges[run] - edges[earlier + 1] <= step.gap[1]
        return run - earlier - 1 <= step.strays

    @cache
    def reaches(first, k, run):
        if not steps[k].accepts[runs[run]]:
            return False
        return (k == 0 and run == first) or any(
            (steps[k].repeats and run - earlier <= 2 and reaches(first, k, earlier))
            or (k and may_follow(steps[k], earlier, run) and reaches(first, k - 1, earlier))
            for earlier in range(first, run)
        )

    found, floor = [], 0
    for run in range(len(runs)):
        firsts = [first for first in range(floor, run + 1) if reaches(first, len(steps) - 1, run)]
        if firsts:
            found.append([edges[max(firsts)], edges[run + 1]])
            floor = run + 1
    return found


def test_the_automaton_agrees_with_brute_force_in_blocks_of_any_size():
    rng, matches = np.random.default_rng(0), 0
    for _ in range(400):
        steps = random_steps(rng)
        automaton = Automaton(steps)
        for _ in range(2):  # The second recording shows that `close` forgets the first.
            snips = np.repeat(rng.integers(SIZE, size=30), rng.integers(1, 4, 30))
            blocks = np.split(snips, np.sort(rng.integers(len(snips), size=rng.integers(12))))
            found = np.concatenate([*map(automaton.push, blocks), automaton.close()])
            assert found.tolist() == brute_force(steps, snips)
            matches += len(found)
    assert matches > 2000


@pytest.mark.parametrize(
    ("pattern", "frames", "expected"),
    [
        ("=a0 =b0", "a0 a0 b0 b0 c0", [[0, 4]]),
        ("=a0 =b0", "a0 c0 b0", [[0, 3]]),
        ("=a0 =b0", "a0 c0 d0 b0", []),
        ("=a0 ? =b0", "a0 b0", []),
        ("=a0 ? =b0", "a0 c0 c0 b0", [[0, 4]]),
        ("=a0 ? =b0", "a0 c0 d0 b0", []),
        ("=a0|=c0 b", "c0 b1 _ _ a0 b0", [[0, 2], [4, 6]]),
        ("=a0 * =b0", "a0 " + "c0 d0 " * 20 + "b0", [[0, 42]]),
        ("=a0 * =b0", "a0 " + "c0 d0 " * 30 + "b0", []),
        ("=a0 *0.1-0.2s =b0", "a0 c0 b0 c0 c0 c0 c0 b0", [[0, 8]]),
        ("=_", "a0 _ _ a0", [[1, 3]]),
    ],
)
def test_the_words_of_a_pattern(learned, pattern, frames, expected):
    codebook = learned.codebook()
    snips = np.array([codebook.index(each) for each in frames.split()])
    assert Automaton(parse(pattern, codebook)).find(snips).tolist() == expected


def test_a_snip_stands_for_its_halo(learned):
    codebook = learned.codebook()
    (step,) = parse("k0", codebook, mass=0.9)
    assert set(codebook.letters[step.accepts]) == set(codebook.halo("k0", 0.9).index) > {"k0"}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("", "1 to 64 snips, not 0"),
        ("a0 " * 65, "1 to 64 snips, not 65"),
        ("a0|" * 10**6, "2,000 characters"),
        ("a0 k99", "Word 2 .* no timbre snip 'k99'"),
        ("a0|", "no timbre snip ''"),
        ("* a0", "between two snips"),
        ("a0 *", "between two snips"),
        ("a0 * * b0", "between two snips"),
        ("a0 *x b0", "is written"),
        ("a0 *2-1 b0", "shorter to its longer"),
        ("a0 *61 b0", "up to 60 s"),
        (["a0"], "is text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_pattern_is_refused_with_its_cause(learned, pattern, cause):
    with pytest.raises(InputError, match=cause):
        parse(pattern, learned.codebook())


PIECES = st.sampled_from([*"ak_?*|=-.019s\t\0", " ", " ", " a0 ", " k1 ", "1e9", "nan"])


@settings(max_examples=400)
@given(st.lists(PIECES, max_size=12).map("".join) | st.text(max_size=12))
@example("a0 *" + "9" * 400 + " a0")
@example("a0 *0 a0 *60-60 a0")
def test_any_text_is_refused_or_runs(learned, text):
    snips = learned.snips("a.wav")[None]
    with suppress(InputError):
        edges = Automaton(parse(text, learned.codebook())).find(snips).ravel()
        assert (np.diff(np.r_[0, edges, len(snips)]) >= 0).all()
