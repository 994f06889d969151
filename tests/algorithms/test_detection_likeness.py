import numpy as np
import pytest
from events import RATE, event, heard
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from sounds import noise, sweep

from slang_lab.algorithms.detection.likeness import OPENING, Likeness, Openings, profiles
from slang_lab.algorithms.detection.stages import Ledger

TIME = np.arange(round(0.6 * RATE)) / RATE
STRANGERS = {
    "buzz": event("buzz", np.random.default_rng(0), 0.6),
    "saw": 0.1 * (400 * TIME % 1 - 0.5),
    "wide sweep": sweep(0.6, 300, 6000, RATE, 0.05),
}


def test_sounds_that_it_never_heard_are_not_reported(detector):
    samples = noise(25, 0.01, RATE)
    sounds = [*STRANGERS.values(), event("rise", np.random.default_rng(0), 0.6)]
    for at, sound in enumerate(sounds):
        samples[(7 + 3 * at) * RATE :][: len(sound)] += sound
    found = detector.predict(heard(samples))
    assert list(found["label"]) == ["rise"]
    assert found["start"][0] == pytest.approx(16, abs=0.1)


def test_a_background_that_jumps_by_40_decibels_is_no_event(detector):
    for seed in range(10):
        rumble = signal.lfilter([0.43], [1, -0.9], noise(10, 0.2, RATE, seed + 99))
        samples = np.r_[noise(10, 0.002, RATE, seed), rumble].astype(np.float32)
        assert detector.predict(heard(samples)).empty


def test_a_profile_is_the_mean_and_spread_of_an_opening():
    rng = np.random.default_rng(0)
    ledger = Ledger(rng.integers(-50, 130, (2, 9, 5), np.int16))
    sounds = [rng.integers(9, size=(frames, 2)) for frames in (1, 3, OPENING + 50)]
    for codes, profile in zip(sounds, profiles(ledger, sounds), strict=True):
        entries = ledger(codes[:OPENING])
        expected = np.r_[entries.mean(axis=0), 2 * entries.std(axis=0)]
        np.testing.assert_allclose(profile, expected / np.linalg.norm(expected), atol=1e-6)


@pytest.mark.parametrize("recordings", [1, 4])
def test_the_reach_comes_from_other_recordings_or_else_other_examples(recordings):
    examples = np.random.default_rng(0).random((42, 6), np.float32) ** 4
    examples /= np.linalg.norm(examples, axis=1, keepdims=True)
    classes, groups = np.repeat([0, 1], [40, 2]), np.arange(42) % recordings
    cosines = examples[:40] @ examples[:40].T
    cosines[np.equal.outer(groups[:40], groups[:40]) if recordings > 1 else np.eye(40) > 0] = 0
    usual = np.quantile(1 - np.sort(cosines)[:, -8:].mean(axis=1), 0.75)
    reach = Likeness.of(examples, classes, groups, 3).reach
    np.testing.assert_allclose(reach, [usual, 1, 1], atol=1e-6)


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
