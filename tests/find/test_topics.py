import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sounds import RATE, noise

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.algorithms import topics
from slang_lab.algorithms.common import plsa
from slang_lab.algorithms.common.plsa import fit, fold_in
from slang_lab.algorithms.topics import TopicWindows


@given(st.integers(0, 999))
def test_a_step_is_the_textbook_em_step(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(1, (7, 9)) + np.eye(7, 9)
    topics, mixtures = rng.dirichlet(np.ones(9), 3).T.copy(), rng.dirichlet(np.ones(3), 7)
    joint = mixtures[:, None] * topics
    shared = counts[..., None] * joint / joint.sum(axis=2, keepdims=True)
    likelihood, new = plsa.step(csr_array(counts), topics, mixtures)
    assert likelihood == pytest.approx((counts * np.log(joint.sum(axis=2))).sum())
    tallies = shared.sum(axis=0) + plsa.UNSEEN
    np.testing.assert_allclose(new, tallies / tallies.sum(axis=0))
    np.testing.assert_allclose(mixtures, shared.sum(axis=1) / counts.sum(axis=1)[:, None])


def test_planted_topics_and_their_mixtures_are_recovered():
    rng = np.random.default_rng(0)
    topics, mixtures = rng.dirichlet(np.full(80, 0.1), 4), rng.dirichlet(np.full(4, 0.3), 300)
    counts = csr_array(rng.multinomial(400, mixtures @ topics).astype(float))
    found = fit(counts, 4)
    order = np.abs(topics[:, :, None] - found).sum(axis=1).argmin(axis=1)
    assert np.abs(found.T[order] - topics).sum(axis=1).max() < 0.1
    assert np.abs(fold_in(counts, found)[:, order] - mixtures).mean() < 0.025


def test_windows_count_every_snip_of_every_alphabet(learned, monkeypatch):
    monkeypatch.setattr(topics, "BLOCK_FRAMES", 250)
    corpus = learned.corpus()
    cut, expected = TopicWindows(corpus, 100), []
    for snips in corpus:
        edges = cut.edges(snips)
        assert (edges[0], edges[-1]) == (0, len(snips))
        own = [
            np.concatenate(
                [np.bincount(snips[b.name][i:j], minlength=len(b)) for b in snips.snipper.codebooks]
            )
            for i, j in itertools.pairwise(edges)
        ]
        np.testing.assert_array_equal(
            np.vstack([x.toarray() for x in cut.blocks(snips, edges)]), own
        )
        expected += own
    np.testing.assert_array_equal(cut.sample(1000).toarray(), expected)
    assert cut.sample(5).shape[0] == 5


@pytest.mark.parametrize(("window", "least"), [(None, 0.8), (20, 0.9)])
def test_the_topics_of_the_demo_are_its_places(day, truth, window, least):
    found = sl.find.topics(day, window=window)
    pairs = found.merge(truth[truth.kind == "place"], on="recording", suffixes=("", "_"))
    pairs["shared"] = (
        np.minimum(pairs.end, pairs.end_) - np.maximum(pairs.start, pairs.start_)
    ).clip(0)
    table = pairs.pivot_table("shared", "label", "label_", "sum")
    assert table.max(axis=1).sum() / table.sum().sum() > least
    assert table.max(axis=0).sum() / table.sum().sum() > least - 0.1


def test_topics_tile_the_recordings_and_can_be_heard(day):
    found = sl.find.topics(day, 5)
    names = [f"T{rank}" for rank in range(1, 6)]
    assert list(found) == [*sl.spans.COLUMNS, *names]
    for _, rows in found.groupby("recording"):
        np.testing.assert_array_equal(rows.start[1:], rows.end[:-1])
        assert rows.start.min() < 0.05 < 119.95 < rows.end.max()
    np.testing.assert_allclose(found[names].sum(axis=1), 1)
    assert found.score.tolist() == [getattr(row, row.label) for row in found.itertuples()]
    assert sl.spans.summary(found).total_duration[names].is_monotonic_decreasing
    assert sl.hear(day, found[found.label == "T2"], most=2).duration > 1
    pd.testing.assert_frame_equal(sl.find.topics(day, 5), found)


def test_a_project_with_fewer_windows_than_topics(tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(noise(3), sample_rate=RATE)
    project.add(noise(0.01), sample_rate=RATE, name="click")
    project.learn(size=8)
    found = sl.find.topics(project)
    assert sorted(found.recording) == sorted(project.recordings.recording)


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"k": 65}, {"window": 0.01}])
def test_bad_options_are_refused(learned, options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must be"):
        sl.find.topics(learned, **options)
