"""The parts of template matching against brute force."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from slang_lab.algorithms.common import patches
from slang_lab.algorithms.common.pictures import band_of, contrast
from slang_lab.algorithms.templates import alignment
from slang_lab.algorithms.templates.adaptation import Adapted, Hits, unrivalled
from slang_lab.algorithms.templates.calibration import calibrate

seeds = st.integers(0, 10_000)


def noise(rng, *shape):
    return rng.normal(0, 2, shape).astype(np.float32)


@given(seeds)
def test_a_contrast_is_a_value_less_its_surroundings(seed):
    picture = noise(np.random.default_rng(seed), 1 + seed % 30, 1 + seed % 17)
    expected = picture - ndimage.uniform_filter(picture, (11, 9), mode="constant")
    np.testing.assert_allclose(contrast(picture), expected, atol=1e-5)


@settings(max_examples=6)
@given(seeds, st.sampled_from([7, 11, 16]))
def test_parts_take_the_best_chain_of_places(seed, rows):
    rng, play, low, high = np.random.default_rng(seed), 1, 4, 9
    window, template = noise(rng, 32, 13), noise(rng, rows, 13)
    parts, top = alignment.parts_of(rows), 16 - rows // 2
    edges = np.arange(parts + 1) * rows // parts
    pieces = [template[a:b, low:high] for a, b in pairwise(edges)]
    says = np.sqrt([np.linalg.norm(each) for each in pieces])

    def score(part, slip, shift):
        piece, first = pieces[part], top + edges[part] + slip
        seen = window[first : first + len(piece)]
        heard = np.square(seen[:, low:high]).sum() + alignment.FLOOR * piece.size
        cosine = (piece * seen[:, low + shift : high + shift]).sum() / np.linalg.norm(piece)
        return (
            says[part]
            / says.sum()
            * cosine
            * (1 - alignment.SHIFT_COST * abs(shift))
            / np.sqrt(heard)
        )

    places = list(product(range(-2, 3), range(-4, 5)))
    table = [{place: score(part, *place) for place in places} for part in range(parts)]
    best, chain = max(
        (sum(table[part][place] for part, place in enumerate(chain)), chain)
        for chain in product(places, repeat=parts)
        if abs(chain[parts // 2][0]) <= play
        and all(abs(a - c) <= 1 and abs(b - d) <= 1 for (a, b), (c, d) in pairwise(chain))
    )
    scores, slips = alignment.aligner(template, low, high, play)(window[None])
    assert scores[0] == pytest.approx(best, abs=1e-4)
    assert slips[0].tolist() == [chain[0][0], chain[-1][0]]


@given(seeds, st.integers(0, 9))
def test_a_match_stays_unless_a_better_one_is_near(seed, apart):
    rng = np.random.default_rng(seed)
    middles, evidence = np.cumsum(rng.integers(1, 8, 30)), rng.random(30)
    rivals = (abs(middles[:, None] - middles) <= apart) & (evidence[:, None] < evidence)
    np.testing.assert_array_equal(unrivalled(middles, evidence, apart), ~rivals.any(axis=1))


def test_a_sound_s_band_holds_its_energy():
    picture = np.zeros((9, 128))
    assert band_of(picture) == (0, 128)
    picture[:, 40:50], picture[:, 100] = 20, 3
    assert band_of(picture) == (35, 55)


@settings(max_examples=5)
@given(seeds)
def test_a_patch_s_best_match_is_its_highest_correlation(seed):
    rng = np.random.default_rng(seed)
    sound, picture = (noise(rng, rows, 48).clip(0) * 3 for rows in (30, 60))
    dictionary = patches.PatchDictionary.drawn([sound], np.ones(1), 3, rng)
    contrasts, expected = np.rint(2 * contrast(picture)), []
    for kind in dictionary.kinds:
        for patch, height in zip(kind.values, kind.heights, strict=True):
            seen = np.lib.stride_tricks.sliding_window_view(contrasts, patch.shape)
            top = 20 - len(patch) // 2
            seen = seen[top : top + 9, max(height - kind.shift, 0) : height + kind.shift + 1]
            norms = np.sqrt(np.square(seen).sum(axis=(2, 3)) + 4 * patches.FLOOR * patch.size)
            expected.append(((seen * patch).sum(axis=(2, 3)) / norms).max() / patches.PATCH_STEPS)
    found = dictionary.best(picture, np.array([[20, 29], [15, 40]]))
    np.testing.assert_allclose(found[0], np.clip(expected, 0, None), rtol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_even_odds_lie_between_a_sound_and_a_heap_of_its_rival(seed):
    rng = np.random.default_rng(seed)
    own, rival = rng.normal(1, 0.03, 40), rng.normal(0.7, 0.05, 150)
    evidence = np.r_[own, rival, rng.exponential(0.12, 400).clip(max=0.7)]
    hits = Hits(*[evidence] * 4, np.ones(len(evidence)), evidence)
    adapted = Adapted(None, hits, np.array([0.98, 1, 1.02]), np.empty(0), None, None, None, [])
    slope, offset = calibrate(adapted, np.zeros(len(evidence), bool))
    assert np.quantile(rival, 0.98) < -offset / slope < own.min()
