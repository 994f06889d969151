from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import slang_lab as sl
from slang_lab.algorithms.common.event_ridge import fit_ridge
from slang_lab.algorithms.common.kernel_ridge import gaussian_kernel
from slang_lab.algorithms.detection.format1.likeness import OPENING, Openings, profiles
from slang_lab.algorithms.detection.format1.scorer import Ledger
from slang_lab.algorithms.detection.stages import Aggregator
from slang_lab.algorithms.detection.trained import calibration, network, training
from slang_lab.algorithms.detection.trained.proposals import Group, Proposer
from slang_lab.algorithms.detection.trained.self_training import self_trained
from slang_lab.algorithms.detection.trigger import Timing, Trigger
from slang_lab.spans.intervals import true_runs

seeds = st.integers(0, 10_000)


def in_blocks(stage, rows, rng):
    edges = [0, *np.sort(rng.integers(0, len(rows) + 1, rng.integers(12))), len(rows)]
    return [*(stage.push(rows[a:b]) for a, b in pairwise(edges)), stage.push(rows[:0], last=True)]


def timing(classes, smoothing=0, bridge=2, brief=8):
    return Timing(smoothing, np.full(classes, bridge), np.full(classes, brief))


def triggered(*tracks):
    """Events from tracks of (first, stop, probability), one list of them for each class."""
    probabilities = np.zeros((100, len(tracks)))
    for label, track in enumerate(tracks):
        for first, stop, probability in track:
            probabilities[first:stop, label] = probability
    return sorted(each[:3] for each in Trigger(timing(len(tracks))).push(probabilities, last=True))


def test_the_ledger_adds_up_its_alphabets_within_its_range():
    rng = np.random.default_rng(0)
    table, codes = rng.integers(-200, 200, (3, 10, 5), np.int16), rng.integers(10, size=(50, 3))
    expected = table[np.arange(3), codes].sum(axis=1).clip(0, 255)
    np.testing.assert_array_equal(Ledger(table)(codes), expected)
    with pytest.raises(sl.SlangError, match="alphabets"):
        Ledger(table)(codes + 1)


@given(seeds, st.integers(1, 60))
def test_the_aggregator_gives_window_means_in_any_blocks(seed, length):
    rng, edges = np.random.default_rng(seed), [-9, -2, 0, 1, 6]
    rows = rng.integers(256, size=(length, 3))
    padded = np.pad(rows, ((9, 6), (0, 0)), "edge")
    expected = [
        np.concatenate([padded[9 + at + a : 9 + at + b].mean(axis=0) for a, b in pairwise(edges)])
        for at in range(length)
    ]
    found = np.vstack(in_blocks(Aggregator(edges), rows, rng))
    np.testing.assert_allclose(found, expected, atol=0.501)


@given(seeds, st.integers(0, 2), st.integers(0, 5))
def test_the_trigger_gives_the_same_events_in_any_blocks(seed, smoothing, bridge):
    rng = np.random.default_rng(seed)
    probabilities = np.repeat(rng.random((80, 3)) ** 3, rng.integers(1, 9, 80), axis=0)
    rules = timing(3, smoothing, bridge)
    whole = Trigger(rules).push(probabilities, last=True)
    parts = in_blocks(Trigger(rules), probabilities, rng)
    assert whole
    assert sorted(event for part in parts for event in part) == sorted(whole)


def test_the_trigger_joins_what_is_one_sound_and_no_more():
    assert triggered([(10, 20, 0.9), (22, 30, 0.9), (40, 100, 0.9)]) == [(10, 30, 0), (40, 100, 0)]
    assert triggered([(10, 15, 0.6)], [(15, 40, 0.9)]) == [(10, 40, 1)]
    assert triggered([(10, 25, 0.9)], [(25, 40, 0.9)]) == [(10, 25, 0), (25, 40, 1)]
    assert triggered([(10, 90, 0.9)], [(30, 40, 0.9)]) == [(10, 90, 0), (30, 40, 1)]


def test_a_threshold_rises_for_a_clear_gain_or_at_no_cost():
    scores, right = np.repeat([0.6, 0.95], 30), np.repeat([0.0, 1.0], 30)
    assert 0.6 < calibration.threshold(scores, right, 30, 0.5) < 0.95
    assert calibration.threshold(np.linspace(0.55, 1, 30), right[30:], 30, 0.5) == 0.5
    assert calibration.threshold(np.full(30, 0.999), right[30:], 30, 0.5) == 0.9
    assert calibration.threshold(np.full(5, 0.999), right[-5:], 5, 0.5) == 0.5


def test_a_profile_is_the_mean_and_spread_of_an_opening():
    rng = np.random.default_rng(0)
    ledger = Ledger(rng.integers(-50, 130, (2, 9, 5), np.int16))
    sounds = [rng.integers(9, size=(frames, 2)) for frames in (1, 3, OPENING + 50)]
    for codes, profile in zip(sounds, profiles(ledger, sounds), strict=True):
        entries = ledger(codes[:OPENING])
        expected = np.r_[entries.mean(axis=0), 2 * entries.std(axis=0)]
        np.testing.assert_allclose(profile, expected / np.linalg.norm(expected), atol=1e-6)


@given(st.lists(st.integers(0, 400), max_size=30), st.integers(0, 900))
def test_an_opening_outlasts_any_blocks_in_flat_memory(sizes, start):
    codes, openings, frame = np.arange(sum(sizes))[:, None], Openings(1, 20), 0
    for size in sizes:
        openings.push(codes[frame : frame + size])
        frame += size
        if known := [start] * (start < frame - 20):
            np.testing.assert_array_equal(openings.at(start), codes[start:frame][:OPENING])
        openings.keep_only(known)
        assert len(openings._recent) <= OPENING + 20


def test_gradients_match_finite_differences(monkeypatch):
    monkeypatch.setattr(network, "_rounded", lambda values: np.maximum(values, 0))
    rng = np.random.default_rng(0)
    layers, picture = training._initial(32, 2, rng), rng.gamma(1, 5, (80, 32)).astype(np.float32)
    entries = rng.normal(0, 0.3, (80, network.WIDTH)).astype(np.float32)
    masks = np.float32(rng.random((80, 5 * network.WIDTH)) > 0.2)
    errors = rng.normal(0, 1, (80, 2)).astype(np.float32)

    def loss():
        return (network.forward(layers, picture, entries, masks).logits * errors).sum(dtype=float)

    trace = network.forward(layers, picture, entries, masks)
    gradients, of_entries = network.backward(layers, trace, errors, masks)
    for weights, gradient in zip([*layers, entries], [*gradients, of_entries], strict=True):
        step = 1e-3 * gradient / np.linalg.norm(gradient)
        weights += step
        above = loss()
        weights -= 2 * step
        assert (above - loss()) / 2e-3 == pytest.approx(np.linalg.norm(gradient), rel=0.05)
        weights += step


def test_the_ridge_s_held_out_outputs_are_those_of_a_fit_without_the_group():
    rng = np.random.default_rng(0)
    points, keys = rng.integers(-64, 64, (50, 4)) / 64, rng.integers(5, size=50)
    kernel = np.exp(-np.square(points[:, None] - points[:40]).sum(axis=2)).astype(np.float32)
    targets = np.eye(3)[rng.integers(3, size=40)]
    ridges = rng.uniform(0.05, 2, 40)
    _, outputs, _ = fit_ridge(points, targets, keys, ridges)
    for key in range(5):
        rest = np.flatnonzero(keys[:40] != key)
        fit = np.linalg.solve(kernel[np.ix_(rest, rest)] + np.diag(ridges[rest]), targets[rest])
        np.testing.assert_allclose(
            outputs[keys == key], kernel[keys == key][:, rest] @ fit, atol=1e-3
        )


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    evidence, labels = rng.normal(0, 0.3, (6000, 7)), rng.integers(2, size=6000)
    evidence[:, -1] = 1
    true = expit(evidence @ [4, 2, 1, 1, 3, 7, 0.5] - labels)
    claims = calibration.LabelEvidence(np.arange(6000), labels, evidence)
    weights = calibration.calibrate(claims, rng.random(6000) < true, 2, calibration.USUAL)
    assert np.abs(claims.scores(weights) - true).mean() < 0.02


def test_self_training_takes_the_sounds_near_the_examples_and_leaves_the_others():
    rng = np.random.default_rng(0)
    examples, others = rng.normal(0, 0.1, (5, 8)), rng.normal(0, 0.1, (10, 8)) + 2 * np.eye(8)[0]
    alike = rng.normal(0, 0.1, (20, 8)) + 0.2 * np.eye(8)[1]
    strangers = rng.normal(0, 0.1, (30, 8)) + 1.2 * np.eye(8)[2]
    points = np.vstack([examples, others, alike, strangers])
    known = np.repeat([[1.0], [0.0]], [5, 10], axis=0)
    targets, _ = self_trained(gaussian_kernel(points, points), known, 0.07)
    assert (targets[15:35] > 0).all()
    assert not targets[35:].any()


@given(seeds)
def test_a_faint_sound_is_proposed_once_and_never_over_a_clear_one(seed):
    rng, timing = np.random.default_rng(seed), Timing(0, np.zeros(1, int), np.ones(1))
    curve = rng.choice([0.0, 0.2, 0.9], 60, p=[0.4, 0.45, 0.15])
    proposer = Proposer([Group(np.zeros(1, int), timing, edge=0.6, faint=0.1)])
    found = [each for block in in_blocks(proposer, np.c_[curve, curve], rng) for each in block]
    faint = [[a, b] for a, b in true_runs(curve > 0.1).tolist() if curve[a:b].max() < 0.6]
    expected = sorted(true_runs(curve > 0.6).tolist() + faint)
    assert sorted([each.first, each.stop] for each in found) == expected
