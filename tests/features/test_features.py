import librosa
import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sounds import RATE, melody, noise, sweep

from slang_lab._base.errors import InputError
from slang_lab.audio import Sound
from slang_lab.features import (
    FEATURIZERS,
    PRESETS,
    Featurizer,
    Grid,
    choose_grid,
    chunk,
    coverage,
    extract,
    survey,
)
from slang_lab.features.frames import FilterBank

GRID = PRESETS["general"]
SOUND = Sound(melody(2), RATE)


@pytest.fixture(scope="module")
def reference_power():
    spectra = librosa.stft(SOUND.samples, n_fft=1024, hop_length=512, center=False)
    return np.abs(spectra) ** 2 * 2 / (1024 * 384)  # 384 is the energy of the Hann window.


def mel_filters():
    return librosa.filters.mel(
        sr=RATE, n_fft=1024, n_mels=64, fmin=GRID.low, fmax=GRID.high, htk=True, norm=None
    )


def test_log_mel_and_mfcc_match_librosa(reference_power):
    power = mel_filters() @ reference_power
    log_mel = librosa.power_to_db(
        np.maximum(power, power.sum(axis=0) * 1e-7), amin=1e-20, top_db=None
    )
    np.testing.assert_allclose(extract(SOUND, "log_mel"), log_mel.T, atol=0.02)
    np.testing.assert_allclose(extract(SOUND, "mfcc"), librosa.feature.mfcc(S=log_mel).T, atol=0.02)


@given(st.integers(8, 2500), st.integers(1, 150), st.sampled_from([0.3, 0.5, 0.7]))
def test_band_power_is_that_of_a_plain_transform_in_any_company(width, count, reach):
    grid = Grid("any", width / RATE, 1 / RATE, 0, reach * RATE, 16, knee=RATE)
    bank, starts = FilterBank(grid, RATE), np.arange(count) * 101
    samples = np.random.default_rng(width).normal(size=20_000).astype(np.float32)
    windows = samples[starts[:, None] + np.arange(width)].astype(float)
    windows = (windows - windows.mean(axis=1, keepdims=True)) * bank.taper
    expected = np.abs(np.fft.rfft(windows, bank.size)) ** 2 @ bank.weights.T
    found = bank.band_power(samples, starts)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6 * expected.max())
    np.testing.assert_array_equal(bank.band_power(samples, starts[-1:]), found[-1:])


def test_chroma_matches_librosa(reference_power):
    reference = librosa.feature.chroma_stft(S=reference_power, sr=RATE, tuning=0)
    np.testing.assert_allclose(extract(SOUND, "chroma"), reference.T, atol=0.01)


def test_entropy_matches_its_definition(reference_power):
    reference = stats.entropy(mel_filters()[:, :, None] * reference_power, axis=1)
    np.testing.assert_allclose(extract(SOUND, "entropy"), reference.T, atol=0.01)


@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000])
def test_levels_do_not_depend_on_the_sample_rate(rate):
    tone = Sound(np.sin(2 * np.pi * 1000 * np.arange(rate) / rate).astype(np.float32), rate)
    np.testing.assert_allclose(next(chunk(tone, GRID, 0)).level, -3.01, atol=0.01)
    other = extract(Sound(soxr.resample(SOUND.samples, RATE, rate), rate)).to_numpy()
    assert np.median(np.abs(other - extract(SOUND).to_numpy())) < 0.2


@pytest.mark.parametrize("name", FEATURIZERS)
@given(first=st.integers(0, 95), count=st.integers(1, 30))
def test_a_part_has_exactly_the_features_of_the_whole(name, first, count):
    featurize = FEATURIZERS[name]
    blocks = [
        featurize(each) for each in chunk(SOUND, GRID, featurize.context, first, first + count)
    ]
    whole = np.concatenate([featurize(each) for each in chunk(SOUND, GRID, 50)])
    np.testing.assert_array_equal(
        np.concatenate([whole[:0], *blocks]), whole[first : first + count]
    )


@given(st.sampled_from(list(PRESETS.values())), st.integers(8000, 500_000), st.integers(0, 99_999))
def test_frame_counts_match_brute_force(grid, rate, samples):
    starts = grid.first_sample(np.arange(20_000), rate)
    assert grid.whole_frames(samples, rate) == np.sum(starts + grid.width(rate) <= samples)
    assert grid.frame_at(grid.seconds(samples)) == samples


def test_a_users_function_is_a_featurizer():
    def crossings(frames):
        return np.diff(np.signbit(frames.samples), axis=1).mean(axis=1)

    rates = extract(Sound(sweep(1, 600, 600), RATE), crossings)
    np.testing.assert_allclose(rates, 2 * 600 / RATE, atol=0.002)


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        (lambda frames: frames.log_mel[1:], "a row per frame"),
        (lambda frames: frames.log_mel * np.nan, "NaN"),
        (Featurizer("timbre", lambda frames: frames.log_mel), "built-in"),
        ("mfc", "Try .*mfcc"),
    ],
)
def test_a_bad_featurizer_is_refused(features, cause):
    with pytest.raises(InputError, match=cause):
        extract(SOUND, features)


def test_a_bad_grid_is_refused():
    with pytest.raises(InputError, match="hop <= window"):
        Grid("mine", window=0.01, hop=0.02, low=0, high=1000, bands=16)


def calls(rate, start, end, length=0.005, seconds=4):
    """Calls above a rumble that is far louder than they are."""
    samples = noise(seconds, 0.001, rate) + sweep(seconds, 90, 110, rate, 0.3)
    call = sweep(length, start, end, rate, 0.05)
    for at in range(0, len(samples) - len(call), rate // 3):
        samples[at : at + len(call)] += call
    return Sound(samples, rate)


@pytest.mark.parametrize(
    ("sound", "name", "high"),
    [
        (calls(384_000, 80_000, 45_000), "bats", 125_000),
        (calls(500_000, 150_000, 130_000), "bats", 250_000),
        (calls(96_000, 35_000, 25_000), "bats", 48_000),
        (Sound(noise(4, rate=250_000), 250_000), "bats", 125_000),
        (calls(192_000, 2000, 5000, 0.08), "general", 11_000),
        (calls(48_000, 15_000, 16_000, 0.05), "general", 22_000),
        (Sound(noise(4, rate=48_000), 48_000), "general", 11_000),
        (calls(8000, 500, 900, 0.1), "general", 4000),
        (Sound(noise(60, rate=360), 360), "signal", 180),
    ],
    ids=str,
)
def test_auto_picks_the_band_of_the_sound(sound, name, high):
    surveys = survey([sound])
    grid = choose_grid(surveys, "auto").grid
    assert (grid.name, grid.high) == (name, high)
    assert coverage(grid, sound.sample_rate, surveys[sound.sample_rate]) == "inside"


def test_an_explicit_preset_wins():
    surveys = survey([calls(384_000, 80_000, 45_000)])
    grid = choose_grid(surveys, "speech").grid
    assert (grid.name, coverage(grid, 384_000, surveys[384_000])) == ("speech", "outside")
    with pytest.raises(InputError, match="stop at 4 kHz"):
        choose_grid(survey([calls(8000, 500, 900)]), "bats")
