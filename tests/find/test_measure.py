import numpy as np
import pandas as pd
import pytest
from scipy.signal import butter, sosfilt
from sounds import RATE, noise, write

import slang_lab as sl
from slang_lab.algorithms import measurements
from slang_lab.spans import table

TIMES = np.arange(RATE // 2) / RATE
SOUNDS = [
    0.1 * np.sin(2 * np.pi * 3010 * TIMES),
    0.1 * np.sin(2 * np.pi * (2000 * TIMES + 4000 * TIMES**2)),
    sum(size * np.sin(2 * np.pi * 440 * n * TIMES) for n, size in [(2, 0.05), (3, 0.1), (4, 0.05)]),
    noise(0.5, 0.05, seed=3),
]
"""A tone, a sweep from 2 to 6 kHz, harmonics of 440 Hz, and hiss."""
SPANS = table("x.wav", [1, 3, 5, 7], [1.5, 3.5, 5.5, 7.5], ["a", "b", "a", "a"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measure")
    samples = noise(10, 0.001) + sosfilt(
        butter(6, 120, fs=RATE, output="sos"), noise(10, 1, seed=1)
    )
    for start, sound in zip(SPANS.start, SOUNDS, strict=True):
        samples[round(start * RATE) :][: len(sound)] += sound
    project = sl.Project(folder / "p")
    project.add(write(folder / "x.wav", samples, subtype="FLOAT"))
    project.learn("general", size=16)
    return project


@pytest.mark.parametrize("band", [{"low": 600, "high": 8000}, {}])
def test_known_sounds_over_louder_rumble(project, band):
    tone, glide, chord, hiss = sl.measure(project, SPANS.assign(**band)).itertuples()
    for each in (tone.peak_frequency, tone.fundamental):
        assert each == pytest.approx(3010, rel=0.005)
    assert tone.level == pytest.approx(-23, abs=0.2)
    assert tone.bandwidth < 200
    assert abs(tone.slope) < 50
    assert (tone.time_5, tone.time_95) == pytest.approx((1.025, 1.475), abs=0.004)
    assert (glide.start_frequency, glide.end_frequency) == pytest.approx((2000, 6000), rel=0.02)
    assert (glide.frequency_5, glide.frequency_95) == pytest.approx((2200, 5800), rel=0.01)
    assert glide.slope == pytest.approx(8000, rel=0.01)
    assert (chord.peak_frequency, chord.fundamental) == pytest.approx((1320, 440), rel=0.01)
    assert np.isnan([hiss.fundamental, tone.interval, glide.interval]).all()
    assert (chord.interval, hiss.interval) == (4, 2)
    assert hiss.snr == pytest.approx(34, abs=1)


def test_a_box_is_measured_in_its_own_band(project):
    boxes = SPANS.iloc[[2, 2, 1]].assign(low=[700, 1600, 3000], high=[1000, 2000, 4000])
    measured = sl.measure(project, boxes)
    pd.testing.assert_frame_equal(measured[boxes.columns], boxes)
    np.testing.assert_allclose(measured.peak_frequency.iloc[:2], [880, 1760], rtol=0.01)
    np.testing.assert_allclose(
        measured.iloc[2][["time_5", "time_95"]].tolist(), [3.131, 3.244], 0.004
    )


def test_a_span_too_long_to_hold_is_measured_alike(project, monkeypatch):
    spans = table("x.wav", [0.5, 2.5], [2, 4], low=[2000, np.nan], high=[4000, np.nan])
    whole = sl.measure(project, spans)
    monkeypatch.setattr(measurements, "SAMPLES_AT_ONCE", 1 << 15)
    pd.testing.assert_frame_equal(sl.measure(project, spans), whole, rtol=1e-3, atol=0.01)


def test_outside_audio_is_measured_on_its_channel_until_it_is_gone(project, tmp_path):
    path = write(tmp_path / "two.wav", np.c_[SOUNDS[0], SOUNDS[2], 0 * TIMES])
    spans = table("two.wav", [0, 0, 0], 0.5, path=str(path), channel=[0, 1, 2])
    measured = sl.measure(project, spans)
    np.testing.assert_allclose(measured.peak_frequency, [3010, 1320, np.nan], rtol=0.01)
    assert measured[["snr", "interval"]].isna().all(axis=None)
    path.unlink()
    with pytest.warns(sl.SlangWarning, match="two.wav: the file is missing"):
        assert sl.measure(project, spans).level.isna().all()


def test_odd_spans_are_empty_and_mistakes_are_named(project):
    odd = table("x.wav", [1, 1, 9.9], [1, 1.5, 11], low=[0, 20_000, 0], high=[50, 30_000, 500])
    assert sl.measure(project, odd).level.notna().tolist() == [False, False, True]
    assert "peak_frequency" in sl.measure(project, table())
    with pytest.raises(sl.SlangError, match="lasts 10 s"):
        sl.measure(project, table("x.wav", 12, 13))
    with pytest.raises(sl.SlangError, match=r"y\.wav"):
        sl.measure(project, table("y.wav", 1, 2))
