from functools import cache

import numpy as np

from slang_lab.algorithms.search import ranking
from slang_lab.algorithms.search.counts import HALVING_DECIBELS, LOUDNESS, HaloCounter, arrays
from slang_lab.algorithms.search.dtw import BEND, QuerySequence
from slang_lab.algorithms.search.kind import _sweep
from slang_lab.algorithms.search.stretches import apart, places, shortlist


def weights(snips):
    return 2 ** (snips.levels.astype(float) / HALVING_DECIBELS)


def test_shares_are_weighted_counts_spread_by_confusion(learned):
    snips = learned.snips("a.wav", 2, 4)
    (shares,) = HaloCounter(learned.snipper).shares([snips])
    for at, book in enumerate(learned.snipper.codebooks):
        counts = np.bincount(snips[at], weights(snips), len(book))
        expected = counts / counts.sum() @ book.confusion
        np.testing.assert_allclose(shares[at, : len(book)], expected, atol=1e-6)


def test_the_sweep_is_a_weighted_mean_over_each_window(learned):
    snips = learned.snips("a.wav", 0, 1.1)
    table = np.random.default_rng(0).random(HaloCounter(snips.snipper).usual.shape, np.float32)
    evidence = table[np.arange(len(table)), snips.codes].sum(axis=1)
    for step, blocks in [(1, 1), (3, 6), (7, 5), (20, 6)]:
        starts = range(0, max(len(snips) - step * (blocks - 1), 1), step)
        windows = [slice(at, at + step * blocks) for at in starts]
        expected = [np.average(evidence[each], weights=weights(snips)[each]) for each in windows]
        found = _sweep(*arrays(snips), LOUDNESS, table, step, blocks)
        np.testing.assert_allclose(found, expected, rtol=1e-4)


def best_alignments(gains, bend):
    @cache
    def total(block, part):
        if part == -1:
            return 0.0
        if block < 0 or part < -1:
            return -np.inf
        steady, slow = total(block - 1, part - 1), total(block - 2, part - 1) - bend
        fast = total(block - 1, part - 2) + gains[block, part - 1] - bend if part else -np.inf
        return gains[block, part] + max(steady, slow, fast)

    return [total(block, gains.shape[1] - 1) for block in range(len(gains))]


def test_alignment_agrees_with_the_recurrence_and_its_path_earns_its_score(learned):
    rng, whole = np.random.default_rng(0), learned.snips("a.wav")
    for _ in range(25):
        first, other = rng.integers(800, size=2)
        asked = whole.part(first, first + rng.integers(1, 30))
        searched = whole.part(other, other + rng.integers(1, 90))
        template = QuerySequence([asked], [], HaloCounter(whole.snipper), int(rng.integers(1, 12)))
        frames = template.evidence[np.arange(asked.codes.shape[1]), searched.codes].sum(axis=1)
        blocks = np.split(frames, range(template.pool, len(frames), template.pool))
        gains, bend = np.array([each.mean(axis=0) for each in blocks]), BEND / template.parts
        expected = best_alignments(gains, bend)
        np.testing.assert_allclose(template.sweep(searched), expected, atol=1e-4)
        score, path = template.align(searched)
        if np.isfinite(max(expected)):
            path //= template.pool
            earned = gains[path, np.arange(len(path))].sum() - bend * (np.diff(path) != 1).sum()
            np.testing.assert_allclose([score, earned], max(expected), atol=1e-4)


def test_the_shortlist_is_the_best_of_all_arrays():
    rng = np.random.default_rng(0)
    for count in (1, 7, 60, 5000):
        scores = [rng.normal(size=rng.integers(40)) for _ in range(50)] + [np.array([-np.inf])]
        found = [scores[part][at] for part, at in zip(*shortlist(scores, count), strict=True)]
        assert found == sorted(np.concatenate(scores[:-1]), reverse=True)[:count]


def test_places_are_chosen_greedily_without_overlap():
    rng = np.random.default_rng(0)
    first, scores = rng.integers(60, size=200), rng.random(200)
    rows = places(rng.integers(3, size=200), first, first + rng.integers(1, 9, 200))
    taken, expected = set(), []
    for at in np.argsort(-scores):
        part, begin, stop = rows[at]
        if not taken & (frames := {(part, each) for each in range(begin, stop)}):
            taken |= frames
            expected.append(at)
    assert apart(rows, scores, 200).tolist() == expected
    assert apart(rows, scores, 5).tolist() == expected[:5]


def test_diffusion_favours_the_family_of_good_matches_and_keeps_a_copy_first():
    family = np.repeat([0, 1], 15)
    between = np.where(family[:, None] == family, 0.8, 0.05)
    likeness = np.where(family == 0, 0.6, 0.3)
    likeness[[1, 28, 29]] = 0.35, 0.45, 0.99
    order = np.argsort(-ranking.diffused(ranking.closeness(likeness), between))
    assert order[0] == 29
    assert order.tolist().index(1) < order.tolist().index(20)
