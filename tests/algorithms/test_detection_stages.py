from itertools import pairwise

import numpy as np
import pytest
from events import RATE, heard, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import slang_lab as sl
from slang_lab.algorithms.detection import Aggregator, Ledger, Trigger, calibration
from slang_lab.algorithms.detection import network as training
from slang_lab.algorithms.detection.training_set import ABSENT, DOUBTFUL, PRESENT, UNKNOWN
from slang_lab.algorithms.detection.trigger import FrameEvent, Timing
from slang_lab.features.background import BLOCK, BLOCKS, background

seeds = st.integers(0, 10_000)


def in_blocks(stage, rows, rng):
    edges = [0, *np.sort(rng.integers(0, len(rows) + 1, rng.integers(12))), len(rows)]
    return [*(stage.push(rows[a:b]) for a, b in pairwise(edges)), stage.push(rows[:0], last=True)]


def timing(classes, smoothing=0, bridge=2, brief=8):
    return Timing(smoothing, np.full(classes, bridge), np.full(classes, brief))


def triggered(*tracks):
    """Events from tracks of (first, stop, chance), one list of them for each class."""
    chances = np.zeros((100, len(tracks)))
    for label, track in enumerate(tracks):
        for first, stop, chance in track:
            chances[first:stop, label] = chance
    return sorted(each[:3] for each in Trigger(timing(len(tracks))).push(chances, last=True))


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
    chances = np.repeat(rng.random((80, 3)) ** 3, rng.integers(1, 9, 80), axis=0)
    rules = timing(3, smoothing, bridge)
    whole = Trigger(rules).push(chances, last=True)
    parts = in_blocks(Trigger(rules), chances, rng)
    assert whole
    assert sorted(event for part in parts for event in part) == sorted(whole)


def test_the_trigger_joins_what_is_one_sound_and_no_more():
    assert triggered([(10, 20, 0.9), (22, 30, 0.9), (40, 100, 0.9)]) == [(10, 30, 0), (40, 100, 0)]
    assert triggered([(10, 15, 0.6)], [(15, 40, 0.9)]) == [(10, 40, 1)]
    assert triggered([(10, 25, 0.9)], [(25, 40, 0.9)]) == [(10, 25, 0), (25, 40, 1)]
    assert triggered([(10, 90, 0.9)], [(30, 40, 0.9)]) == [(10, 90, 0), (30, 40, 1)]


@pytest.mark.parametrize("length", [5, 100, 700])
def test_the_background_is_the_lower_quartile_of_recent_blocks(length):
    mel = np.random.default_rng(0).random((length, 16), np.float32)
    means = np.array([mel[at : at + BLOCK].mean(axis=0) for at in range(0, length, BLOCK)])
    for frame, found in enumerate(background(mel)):
        recent = means[max(frame // BLOCK - BLOCKS, 0) : max(frame // BLOCK, BLOCKS)]
        expected = np.sort(recent, axis=0)[max(len(recent) // 4 - 1, 0)]
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 900), st.integers(1, 400))
def test_a_part_of_a_recording_gets_the_snips_of_the_whole(detector, first, length):
    snipper, sound = detector.snipper, heard(scene(20)[0])
    part = snipper.join(snipper.blocks(sound, first, first + length))
    assert part.first == first
    np.testing.assert_array_equal(part, snipper.snip(sound).codes[first : first + length])


def test_gradients_match_finite_differences(detector):
    rng, codes = np.random.default_rng(0), detector.snipper.snip(heard(scene(10)[0])).codes
    network, frames = training.Network(detector.snipper, 2, rng), rng.integers(100, 300, 64)
    known = rng.choice([ABSENT, PRESENT, UNKNOWN, DOUBTFUL], (64, 2))
    mask = np.ones((64, len(network.weights[2])), np.float32)

    def loss():
        chances = network.judged(codes, frames, mask, np.random.default_rng(1))[0].astype(float)
        likelihoods = [1 - chances, chances, 1 - training.LABELLED_SHARE * chances]
        states = [known == ABSENT, known == PRESENT, known == UNKNOWN]
        return -np.log(np.select(states, likelihoods, 1)).sum() / len(frames)

    slopes = network.slopes(codes, frames, known, mask, np.random.default_rng(1))
    for weights, slope in zip(network.weights, slopes, strict=True):
        step = 1e-3 * slope / np.linalg.norm(slope)
        weights += step
        above = loss()
        weights -= 2 * step
        assert (above - loss()) / 2e-3 == pytest.approx(np.linalg.norm(slope), rel=0.05)
        weights += step


def test_calibration_recovers_the_true_chances():
    rng, rules = np.random.default_rng(0), timing(2)
    odds, labels = rng.uniform(0, 4, 4000), rng.integers(2, size=4000)
    true = expit(0.8 * odds - 2 * labels)
    events = [
        FrameEvent(0, 20, label, expit(each)) for label, each in zip(labels, odds, strict=True)
    ]
    weights = calibration.calibrate(events, rng.random(4000) < true, rules)
    np.testing.assert_allclose(calibration.scores(events, rules, weights), true, atol=0.04)


def test_a_threshold_rises_for_a_clear_gain_or_at_no_cost():
    scores, right = np.repeat([0.6, 0.95], 30), np.repeat([0.0, 1.0], 30)
    assert 0.6 < calibration.threshold(scores, right, 30) < 0.95
    assert calibration.threshold(np.linspace(0.55, 1, 30), right[30:], 30) == 0.5
    assert calibration.threshold(np.full(30, 0.999), right[30:], 30) == 0.9
    assert calibration.threshold(np.full(5, 0.999), right[-5:], 5) == 0.5


def test_a_stream_reports_within_its_stated_delay(detector):
    samples, truth = scene(20, seed=5)
    samples = np.concatenate([samples, scene(2, ())[0]])
    stream, late, loudest = detector.stream(RATE), [], 0
    for at in range(0, len(samples), 800):
        late += [
            (at + 800) / RATE - end for end in stream.push(samples[at : at + 800])["end"] if end > 5
        ]
        loudest = max(loudest, stream.meters["rise"])
    assert len(late) == (truth["end"] > 5).sum()
    assert max(late) <= stream.delay + 800 / RATE
    assert loudest > 0.9
