"""Each method's arithmetic, against brute force or a case with a known answer."""

from functools import cache
from itertools import combinations, pairwise, product

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC
from sounds import RATE, melody

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.algorithms.classification.methods import gmm_histogram, gmm_hmm, plsa, svm, tdsn
from slang_lab.algorithms.classification.methods.stacking import hidden_layer
from slang_lab.algorithms.common.cepstra import Cepstra
from slang_lab.algorithms.common.mixtures import log_joint
from slang_lab.algorithms.transcription import decoder, ngrams
from slang_lab.features import PRESETS, extract
from slang_lab.metrics.transcripts import word_errors
from slang_lab.snips import Rows


def as_clip(rows):
    return Rows(Cepstra(PRESETS["general"], False), rows, np.zeros(len(rows)))


def test_plain_cepstra_are_the_mfcc_feature():
    sound = sl.audio.Sound.of(melody(1), RATE)
    heard = Cepstra(PRESETS["general"], False).snip(sound)
    assert np.array_equal(heard.codes, extract(sound, "mfcc"))


def test_normalising_takes_out_gain_and_in_speech_a_microphones_colour():
    samples = melody(2) + np.random.default_rng(1).normal(0, 0.1, 2 * RATE)
    coloured = np.convolve(samples, [1, 0.6], "same")

    def change(preset, other):
        cepstra = Cepstra(PRESETS[preset], True)
        first, second = (cepstra.snip(sl.audio.Sound.of(each, RATE)) for each in (samples, other))
        return np.abs(first.codes - second.codes).mean(axis=0).max()

    assert change("general", samples / 10) < 0.01
    assert change("speech", coloured) < 1 < 10 < change("general", coloured)


def test_mixture_densities_are_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(60, 4))
    fitted = GaussianMixture(3, covariance_type="diag", random_state=0).fit(rows)
    joint = log_joint(rows, fitted.weights_, fitted.means_, fitted.covariances_)
    assert np.allclose(np.exp(joint).sum(axis=1), np.exp(fitted.score_samples(rows)))


def test_the_stored_svm_ranks_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    rows = np.sqrt(rng.dirichlet(np.ones(5), 80))
    truth = (rows[:60, :1] + rng.normal(0, 0.1, (60, 1)) > 0.4).astype(float)
    ours = svm.Svm.fit(rows[:60], truth, True)
    theirs = SVC(C=svm.COST, gamma=float(0.5 / ours.width)).fit(rows[:60], truth[:, 0])
    scores = ours.scores(rows[60:], True)[:, 0]
    logits = np.log(scores / (1 - scores))
    assert np.corrcoef(logits, theirs.decision_function(rows[60:]))[0, 1] > 0.9999


def test_histograms_count_sounds_and_topics_find_those_that_go_together(monkeypatch):
    monkeypatch.setattr(gmm_histogram, "COMPONENTS", 4)
    monkeypatch.setattr(plsa, "TOPICS", 2)
    rng, sounds = np.random.default_rng(0), 50 * np.eye(20)[1:5]
    counts = [[60, 20, 0, 0], [0, 0, 40, 40], [45, 15, 10, 10]]
    clips = [as_clip(sounds.repeat(each, axis=0) + rng.normal(size=(80, 20))) for each in counts]
    _, roots = gmm_histogram.Histograms.fit(clips, np.eye(3))
    assert np.allclose(np.sort(roots**2), np.sort(counts) / 80)
    _, roots = plsa.Topics.fit(clips, np.eye(3))
    mixtures = roots[:, np.argsort(-roots[0])] ** 2
    assert np.allclose(mixtures, [[1, 0], [0, 1], [0.75, 0.25]], atol=0.02)


def best_path(emissions, stay):
    """By trying every way to cut the frames among the states."""
    frames, states = emissions.shape
    paths = [
        np.repeat(np.arange(states), np.diff([0, *cuts, frames]))
        for cuts in combinations(range(1, frames), states - 1)
    ]
    scores = [
        (emissions[np.arange(frames), path] + np.log(stay[path])).sum()
        + np.log((1 - stay) / stay).sum()
        for path in paths
    ]
    return max(zip(scores, map(list, paths), strict=True), default=(-np.inf, []))


@given(st.integers(0, 999), st.integers(1, 4))
def test_alignment_finds_the_best_of_all_paths(seed, states):
    rng = np.random.default_rng(seed)
    emissions, stay = rng.normal(size=(7, states)), rng.uniform(0.1, 0.9, states)
    (score, path), expected = gmm_hmm.align(emissions, stay), best_path(emissions, stay)
    assert (score, list(path)) == (pytest.approx(expected[0]), expected[1])


def test_training_recovers_a_chains_means_and_durations(monkeypatch):
    monkeypatch.setattr(gmm_hmm, "MOST_STATES", 3)
    rng, means, stay = np.random.default_rng(0), np.array([-6.0, 0, 6]), np.array([0.9, 0.8, 0.95])
    runs = [means.repeat(rng.geometric(1 - stay))[:, None] for _ in range(300)]
    runs = [each + rng.normal(0, 0.5, each.shape) for each in runs]
    chains = gmm_hmm.GmmHmm.trained([runs], runs)
    assert np.allclose((chains.weights * chains.means[..., 0]).sum(axis=0)[:3], means, atol=0.1)
    assert np.allclose(chains.stay[:3], stay, atol=0.03)


def test_a_trigram_knows_what_a_bigram_cannot():
    def chance(order, run):
        model, history = ngrams.Ngrams.fit([[0, 1, 2, 3, 1, 4] * 20], 5, order), 0
        assert np.allclose(np.exp(model.log_chances).sum(axis=1), 1)
        for word in run[:-1]:
            history = model.following[history, word]
            assert model.last[history] == word
        return np.exp(model.log_chances[history, run[-1]])

    unigram = (20 + 5 / 5) / (120 + 5)
    bigram = (20 + 2 * unigram) / (40 + 2)
    trigram = (20 + bigram) / (20 + 1)
    assert [chance(n, [0, 1, 2]) for n in (1, 2, 3)] == pytest.approx([unigram, bigram, trigram])
    assert 0 < chance(3, [3, 1, 2]) < 0.03


@given(st.integers(0, 999), st.integers(1, 3))
def test_the_decoder_finds_the_best_of_all_runs(seed, order):
    rng, frames, bounds = np.random.default_rng(seed), 8, np.array([0, 2, 3, 4])
    emissions, stay = rng.normal(0, 2, (frames, 4)).astype(np.float32), rng.uniform(0.2, 0.8, 4)
    model = ngrams.Ngrams.fit(rng.integers(2, size=(3, 4)).tolist(), 2, order)

    @cache
    def best_from(first, history):
        if first == frames:
            return 0.0, []
        score, words = best_from(first + 1, history)
        choices = [(score + float(emissions[first, -1]), words)]
        for word, stop in product(range(2), range(first + 1, frames + 1)):
            own, reached = slice(*bounds[word : word + 2]), model.following[history, word]
            score, words = best_from(stop, reached)
            score += best_path(emissions[first:stop, own], stay[own])[0]
            choices += [
                (score + model.log_chances[history, word], [(first, stop, reached), *words])
            ]
        return max(choices)

    def spelled(words):
        """Repeats of a one-state word can be cut anywhere at the same score."""
        return [each[2] for each in words], {at for a, b, _ in words for at in range(a, b)}

    found = decoder.decode(emissions, 0, bounds, stay, *vars(model).values())
    assert spelled(found) == spelled(best_from(0, 0)[1])
    assert all(before[1] <= after[0] for before, after in pairwise(found))


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_word_errors_are_the_fewest_edits(truth, found):
    @cache
    def fewest(a, b):
        if not (a and b):
            return len(a + b)
        swapped = fewest(a[1:], b[1:]) + (a[0] != b[0])
        return min(swapped, fewest(a[1:], b) + 1, fewest(a, b[1:]) + 1)

    errors = word_errors(truth, found)
    assert sum(errors.values()) == fewest(truth, found)
    assert min(errors.values()) >= 0
    assert errors["insertions"] - errors["deletions"] == len(found) - len(truth)


def test_word_errors_tell_the_kinds_apart():
    assert word_errors("abcdefg", "xbdefgyz") == {
        "substitutions": 1,
        "deletions": 1,
        "insertions": 2,
    }


@pytest.mark.parametrize("first", [3, 5], ids=["tensor", "plain"])
def test_the_networks_gradient_matches_finite_differences(first):
    """The reference solves for the upper weights anew at every step, in float64."""
    rng, decay = np.random.default_rng(0), 0.03
    lower, inputs, targets = (rng.normal(size=shape) for shape in ((4, 5), (30, 4), (30, 2)))

    def loss(weights):
        hidden = hidden_layer(inputs, weights, first)
        tall = np.vstack([hidden, np.sqrt(tdsn.RIDGE) * np.eye(hidden.shape[1])])
        residuals = np.linalg.lstsq(tall, np.pad(targets, ((0, hidden.shape[1]), (0, 0))))[1]
        return residuals.sum() + decay * np.square(weights).sum()

    steps = 1e-5 * np.eye(lower.size).reshape(-1, *lower.shape)
    expected = [(loss(lower + step) - loss(lower - step)) / 2e-5 for step in steps]
    with jax.default_matmul_precision("float32"):
        (value, _), gradient = tdsn.loss_and_gradient(lower, inputs, targets, decay, first=first)
    assert value == pytest.approx(loss(lower), rel=1e-4)
    assert np.allclose(np.ravel(gradient), expected, atol=2e-3)
    assert np.abs(expected).max() > 0.5


def test_one_unit_in_each_layer_solves_exclusive_or_and_one_plain_unit_cannot():
    rows = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    rows += 0.3 * np.sign(rows)
    labels = np.where(rows.prod(axis=1) > 0, "same", "other")
    network = sl.models.TensorStackingClassifier(blocks=1, hidden=(1, 1), steps=100)
    assert clone(network).fit(rows[:300], labels[:300]).score(rows[300:], labels[300:]) > 0.97
    assert network.set_params(hidden=(1, 0)).fit(rows, labels).score(rows, labels) < 0.85


def test_a_block_builds_on_the_outputs_of_those_below():
    rows = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    inside = np.hypot(*rows.T) < 0.75
    one, six = (
        sl.models.TensorStackingClassifier(blocks=blocks, hidden=(2, 0), steps=50).fit(rows, inside)
        for blocks in (1, 6)
    )
    assert six.score(rows, inside) > one.score(rows, inside) + 0.1


@pytest.mark.parametrize(
    "bad", [{"blocks": 0}, {"hidden": 8}, {"hidden": (100, 100)}, {"steps": 1.5}, {"decay": -1}]
)
def test_a_network_that_makes_no_sense_is_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        sl.models.TensorStackingClassifier(**bad).fit(np.eye(2), [0, 1])
