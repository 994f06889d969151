import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, noise, sweep

import slang_lab as sl
from slang_lab.algorithms.patterns import mine, mining
from slang_lab.algorithms.patterns.matching import occurrences, with_closing_symbol
from slang_lab.algorithms.patterns.runs import Runs, markov_imitation

SIZE = 40
# Symbols 2k and 2k + 1 may stand for each other.
PAIRS = np.arange(SIZE)[:, None] // 2 == np.arange(SIZE) // 2


@given(
    sequences=st.lists(st.lists(st.integers(0, 5), max_size=25), min_size=1, max_size=3),
    pattern=st.lists(st.integers(0, 5), min_size=1, max_size=4),
    seed=st.integers(0, 99),
)
def test_matching_agrees_with_a_regular_expression(sequences, pattern, seed):
    halos = (np.random.default_rng(seed).random((6, 6)) < 0.2) | np.eye(6, dtype=bool)
    symbols = Runs.of([np.array(each, int) for each in sequences], 6).symbols
    text = "".join(map(str, symbols))
    steps = ["[" + "".join(map(str, np.flatnonzero(halos[snip]))) + "]" for snip in pattern]
    expression = re.compile("[^6]?".join(f"{step}(?:[^6]?{step})*" for step in steps))
    expected, earliest = [], 0
    for stop in range(1, len(text) + 1):
        if starts := [at for at in range(earliest, stop) if expression.fullmatch(text, at, stop)]:
            expected.append([max(starts), stop])
            earliest = stop
    assert occurrences(symbols, pattern, with_closing_symbol(halos)).tolist() == expected


def test_the_imitation_keeps_what_follows_what():
    rng = np.random.default_rng(0)
    symbols = Runs.of([rng.choice(4, 40_000, p=[0.6, 0.2, 0.15, 0.05])], 4).symbols
    real, made = (
        pd.crosstab(each[:-2], each[1:-1], normalize=True).iloc[:4, :4]
        for each in (symbols, markov_imitation(symbols, rng, forgetting=0))
    )
    np.testing.assert_allclose(real, made, atol=0.01)


@pytest.mark.parametrize(("seed", "grown"), [*((n, 1 << 22) for n in range(5)), (0, 8192)])
def test_planted_patterns_come_first_and_once(seed, grown, monkeypatch):
    monkeypatch.setattr(mining, "MOST_GROWN_RUNS", grown)  # The last is under half of the corpus.
    rng = np.random.default_rng(seed)
    motifs = [2 * rng.permutation(np.arange(1, SIZE // 2))[:length] for length in (9, 7)]
    sequences, planted = [], [set(), set()]
    for index in range(30):
        parts = []
        for which in (0, 1, 0):
            parts.append(rng.integers(SIZE, size=200))
            spoken = motifs[which] + rng.integers(2, size=len(motifs[which]))
            parts.append(np.repeat(spoken, rng.integers(1, 4, len(spoken))))
            planted[which].add((index, sum(map(len, parts)) - len(parts[-1]) // 2))
        sequences.append(np.concatenate(parts))
    found = mine(sequences, [PAIRS])
    for pattern, motif, middles in zip(found[:2], motifs, planted, strict=True):
        assert [snip // 2 for snip in pattern.snips] == list(motif // 2)
        stretches = list(zip(pattern.sequence, pattern.first, pattern.stop, strict=True))
        assert len(stretches) == len(middles)
        assert all(any(s == at and a <= m < b for s, a, b in stretches) for at, m in middles)
    assert all(each.score < found[1].score / 10 for each in found[2:])


def test_a_sound_that_never_varies_is_a_pattern():
    rng, song = np.random.default_rng(0), np.arange(20, SIZE, 2)
    text = np.concatenate([np.r_[rng.integers(20, size=50), song] for _ in range(24)])
    best = mine([text], [PAIRS])[0]
    assert (list(best.snips), len(best.first)) == (list(song), 24)


@pytest.mark.parametrize("alphabet", [None, "timbre"])
def test_a_clean_song_is_found_once_per_rendition(tmp_path, alphabet):
    rng = np.random.default_rng(0)
    song = np.r_[sweep(0.2, 800, 2000), sweep(0.15, 4000, 3000), sweep(0.25, 1500, 1500)]
    sound = np.concatenate([np.r_[song, np.zeros(rng.integers(RATE, 2 * RATE))] for _ in range(24)])
    project = sl.Project(tmp_path / "p")
    project.add(sound + noise(len(sound) / RATE), sample_rate=RATE)
    project.learn("general", size=32)
    best = sl.spans.summary(sl.find.patterns(project, alphabet=alphabet)).iloc[0]
    assert 20 <= best["count"] <= 24
    assert 0.3 < best.median_duration < 0.8


def test_noise_has_only_faint_patterns_even_where_it_changes():
    rng = np.random.default_rng(0)
    places = [rng.choice(rng.permutation(SIZE)[:12], 3000) for _ in range(20)]
    assert max((each.score for each in mine([np.concatenate(places)], [PAIRS])), default=0) < 50
    assert mine([], [PAIRS]) == []


def test_the_top_patterns_of_a_finch_are_parts_of_its_song(real_data, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "finch-a")
    project.learn("birdsong")
    found = sl.find.patterns(project, top=3, alphabet="timbre")
    truth = dict(list(pd.read_csv(real_data / "finch-a/labels.csv").groupby("recording")))
    assert found.label.unique().tolist() == ["P1", "P2", "P3"]
    for _, rows in found.groupby("label"):
        sung = Counter(
            "".join(t.label[(t.end > row.start + 0.012) & (t.start < row.end - 0.012)])
            for row in rows.itertuples()
            for t in [truth[row.recording]]
        )
        ((syllables, count),) = sung.most_common(1)
        assert len(syllables) >= 2
        assert count > max(0.6 * len(rows), 50)


def test_asking_for_one_pattern_gives_the_best_of_several(real_data, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "forest-day")
    project.learn()
    several, one = (sl.find.patterns(project, top=top, alphabet="timbre") for top in (5, 1))
    assert one.pattern.unique().tolist() == [several.pattern[0]]
