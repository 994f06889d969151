import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from sounds import RATE, noise, sweep

import slang_lab as sl
from slang_lab.algorithms.events import find_events, scanning
from slang_lab.algorithms.events.regions import regions
from slang_lab.audio import Sound, open_audio
from slang_lab.features import PRESETS, Grid
from slang_lab.spans.algebra import centred_in


def mixed(seconds, sounds, rate=RATE):
    samples = noise(seconds, rate=rate)
    for start, sound in sounds:
        samples[round(start * rate) :][: len(sound)] += sound
    return samples


def found(samples, rate=RATE, grid=PRESETS["general"]):
    rows = find_events([Sound(samples, rate)], grid)[:, 1:]
    return pd.DataFrame(rows, columns=["start", "end", "low", "high", "score"])


def test_hills_that_cannot_part_are_the_connected_components():
    ratios = 10 ** ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 4, (200, 24)), 1.5)
    cells, starts = regions(ratios.astype(np.float32), 3.0, 10.0, 200.0, 1.0)
    labels, count = ndimage.label(ratios > 10**0.3)
    parts = [np.flatnonzero(labels == each) for each in range(1, count + 1)]
    expected = [each.tolist() for each in parts if ratios.ravel()[each].max() >= 10]
    assert len(expected) > 5
    assert sorted(each.tolist() for each in np.split(cells, starts[1:-1])) == expected


def test_sounds_at_once_are_separate_and_harmonics_are_not(tmp_path):
    harmonics = sum(sweep(0.3, 1500 * n, 1600 * n, level=0.1) for n in (1, 2, 3))
    sounds = [(1, sweep(0.8, 900, 1000)), (1.3, sweep(0.2, 6000, 7000, level=0.1)), (3, harmonics)]
    project = sl.Project(tmp_path / "p")
    project.add(mixed(6, sounds), sample_rate=RATE, name="x")
    project.learn("general", size=16)
    events = sl.find.events(project)
    np.testing.assert_allclose(
        events[["start", "end"]], [[1, 1.8], [1.3, 1.5], [3, 3.3]], atol=0.02
    )
    bands = [[900, 1000], [6000, 7000], [1500, 4800]]
    np.testing.assert_allclose(events[["low", "high"]], bands, rtol=0.25)
    assert events.score[0] > events.score[1] + 8 > 40
    project.add(mixed(3, sounds[:1]), sample_rate=RATE, name="y")
    project.learn()
    assert sl.find.events(project).recording.tolist() == ["x", "x", "x", "y"]


def test_a_bat_s_echoes_are_no_calls_but_its_buzz_is():
    rate, starts = 384_000, np.r_[np.arange(0.1, 0.65, 0.08), np.arange(0.7, 0.75, 0.007)]
    call = sweep(0.002, 80_000, 45_000, rate)
    sounds = [(each, call) for each in starts] + [(each + 0.009, call / 4) for each in starts[:7]]
    events = found(mixed(1, sounds, rate), rate, PRESETS["bats"])
    np.testing.assert_allclose(events.start, starts, atol=0.0006)
    np.testing.assert_allclose(events.end, starts + 0.002, atol=0.0006)


@pytest.mark.parametrize(("rate", "interval"), [(250, 0.8), (2000, 0.12)])
def test_a_slow_signal_gives_a_pulse_for_each_beat_and_none_for_its_slow_waves(rate, interval):
    times, starts = np.arange(40 * interval * rate) / rate, interval * np.arange(1, 39)
    late = (times[:, None] - starts) / interval
    heights = np.resize([1, 1, 0.5], len(starts))
    beats = np.exp(-((late / 0.015) ** 2)) + 0.3 * np.exp(-(((late - 0.35) / 0.07) ** 2))
    samples = (beats @ heights + noise(len(times) / rate, rate=rate)).astype(np.float32)
    events = found(samples, rate, Grid("signal", 0.25, 0.06, 0, rate / 2, 16, rate / 4))
    np.testing.assert_allclose((events.start + events.end) / 2, starts, atol=0.05 * interval)


def test_noise_silence_and_scraps_hold_no_events():
    for samples in (noise(60), np.zeros(RATE, np.float32), noise(0.001)):
        assert found(samples).empty


def test_the_edges_of_pieces_change_nothing(monkeypatch):
    samples = mixed(12, [(at, sweep(0.2, 2000, 3000)) for at in np.arange(0.5, 11, 0.37)])
    whole = found(samples)
    monkeypatch.setattr(scanning, "PIECE_FRAMES", 256)
    assert len(whole) == 29
    pd.testing.assert_frame_equal(found(samples), whole, atol=0.5)


def test_real_bats_are_found_and_measured(real_data, tmp_path):
    project, truth = sl.Project(tmp_path / "p"), pd.read_csv(real_data / "bats/labels.csv")
    project.add(real_data / "bats")
    project.learn(size=16)
    events = sl.find.events(project)
    assert 0.85 < len(events) / len(truth) < 1.1
    assert sl.spans.algebra.meets(truth, events).mean() > 0.85
    peaks = sl.measure(project, truth[["recording", "start", "end"]]).peak_frequency
    assert peaks.between(truth.low, truth.high).mean() > 0.92
    assert sl.measure(project, truth).peak_frequency.between(truth.low, truth.high).all()


def test_real_heartbeats_are_found(real_data):
    truth = pd.read_csv(real_data / "ecg/labels.csv").query("recording == '119.flac' and end < 120")
    samples = open_audio(real_data / "ecg/119.flac").read(0, 360 * 120)
    events = found(samples, 360, Grid("signal", 0.18, 0.045, 0, 180, 16, 90))
    np.testing.assert_allclose(events.start + events.end, truth.start + truth.end, atol=0.2)


def test_the_odd_events_are_the_early_one_and_the_misshapen_one(tmp_path):
    starts = 0.5 + 0.4 * np.arange(40) - 0.15 * (np.arange(40) == 12)
    calls = [sweep(0.1, *((3000, 2000) if at == 30 else (2000, 3000))) for at in range(40)]
    project = sl.Project(tmp_path / "p")
    project.add(mixed(17, zip(starts, calls, strict=True)), sample_rate=RATE)
    project.learn("general", size=16)
    events = sl.find.events(project).assign(number=range(40))
    odd = sl.find.anomalies(project, among=events.sample(frac=1, random_state=0), k=3)
    assert set(odd.number[:2]) == {12, 30}
    assert odd.score[1] > 3 * odd.score[2]
    assert odd.number[[odd.early.idxmax(), odd.odd_shape.idxmax()]].tolist() == [12, 30]
    with pytest.raises(sl.SlangError, match="10 spans"):
        sl.find.anomalies(project, among=events[:9])
    with pytest.raises(sl.SlangError, match="without `normal`"):
        sl.find.anomalies(project, "array", among=events)


def test_ectopic_beats_lead_the_odd_ones_and_electrode_noise_does_not(real_data, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "ecg" / "116.flac")
    project.learn(size=16)
    beats = pd.read_csv(real_data / "ecg" / "labels.csv").query("label != 'normal'")
    assert centred_in(sl.find.anomalies(project, among=sl.find.events(project)), beats).all()
