import io

import numpy as np
import pandas as pd
import pytest
from chirps import agreement, meanings, recording
from scipy.signal import butter, sosfilt
from scipy.spatial.distance import cdist
from sounds import RATE, noise, sweep
from tqdm import tqdm

import slang_lab as sl
from slang_lab.algorithms.events import scanning
from slang_lab.algorithms.units import clustering, vocabulary
from slang_lab.project import units as stored
from slang_lab.spans.algebra import meeting


@pytest.fixture
def project(bird_project):
    return bird_project


def test_syllables_under_a_hum_get_one_type_each_at_any_gain(project, bird):
    found = sl.find.units(project)
    assert agreement(found, bird[1]) == pytest.approx(1)
    assert meanings(found, bird[1])["U1"] == "c"
    commonest = found[found["label"] == "U1"]
    assert commonest["low"].between(3500, 5000).all()
    assert commonest["high"].between(5200, 7000).all()


def test_a_chip_of_25_ms_is_a_unit_without_the_birdsong_preset(tmp_path):
    truth = recording(tmp_path / "chips.wav", ["akbkd"] * 12, np.random.default_rng(0))
    project = sl.Project(tmp_path / "p")
    project.add(tmp_path / "chips.wav")
    project.learn(size=16)
    assert agreement(sl.find.units(project), truth) == pytest.approx(1)
    heard = sl.Grammar().fit(project).surprise(tmp_path / "chips.wav", per="unit")
    assert agreement(heard, truth) == pytest.approx(1)


def test_a_call_s_band_leaves_out_louder_rumble(tmp_path):
    rumble = sosfilt(butter(4, 200, fs=RATE, output="sos"), noise(20, 0.5))
    samples = rumble + noise(20, 0.0005, seed=1)
    for second in range(1, 19):
        call = sweep(0.1, 4000, 5000, RATE, 0.1)
        samples[second * RATE :][: len(call)] += call
    project = sl.Project(tmp_path / "p")
    project.add(samples, sample_rate=RATE)
    project.learn("general", size=16)
    found = sl.find.units(project)
    assert len(found) == 18
    assert found["low"].between(3000, 4100).all()
    assert found["high"].between(4900, 6000).all()


def test_progress_ends_full_when_there_are_few_sounds(project, monkeypatch):
    bars = []

    def progress(_, total):
        bars.append(tqdm(total=total, file=io.StringIO()))
        return bars[-1]

    monkeypatch.setattr(vocabulary, "progress", progress)
    sl.find.units(project)
    assert [bar.n / bar.total for bar in bars] == [1]


def test_the_number_of_types_comes_from_the_points():
    rng = np.random.default_rng(0)
    for count in (1, 3, 17):
        true = np.repeat(np.arange(count), rng.integers(20, 120, count))
        points = rng.normal(0, 0.25, (count, 16))[true] + rng.normal(0, 0.03, (len(true), 16))
        _, found = clustering.group(points, 5)
        assert len(set(found)) == len(set(zip(true, found, strict=True))) == count


def test_neighbours_match_brute_force(monkeypatch):
    monkeypatch.setattr(clustering, "ROWS", 7)
    points, others = np.random.default_rng(0).normal(size=(2, 40, 5))
    assert (clustering.nearest(points, others, 4) == cdist(points, others).argsort()[:, :4]).all()


def test_pieces_and_a_small_sample_change_nothing(project, bird, monkeypatch):
    whole = sl.find.units(project)
    monkeypatch.setattr(scanning, "PIECE_FRAMES", 256)
    monkeypatch.setattr(vocabulary, "SAMPLE", 70)
    monkeypatch.setattr(vocabulary, "SAMPLED_PIECES", 2)
    pieced = sl.find.units(project, min_count=4)
    assert np.allclose(pieced[["start", "end"]], whole[["start", "end"]])
    assert pieced["label"].tolist() == whole["label"].tolist()


def test_a_sound_that_does_not_recur_is_no_unit(project, tmp_path, capsys):
    truth = recording(tmp_path / "odd.wav", ["abzd"], np.random.default_rng(1), rate=44_100)
    project.add(tmp_path / "odd.wav")
    project.learn()
    found = sl.find.units(project)
    assert found.attrs["untyped"] == len(sl.find.events(project)) - len(found) == 1
    assert "Left 1 of 124 events without a type" in capsys.readouterr().err
    _, covered = meeting(found, truth)
    assert sorted(truth["label"].iloc[covered]) == ["a", "b", "d"]


def test_stored_units_are_reused_until_stale_or_damaged(project, tmp_path, monkeypatch):
    first, calls, discover = sl.find.units(project), [], stored.discover
    monkeypatch.setattr(stored, "discover", lambda *given: calls.append(1) or discover(*given))
    pd.testing.assert_frame_equal(sl.find.units(sl.Project(project.path)), first)
    assert not calls
    (project.path / "measures" / f"{stored.NAME}.sqlite").write_bytes(b"PK\x03\x04 cut short")
    pd.testing.assert_frame_equal(sl.find.units(project), first)
    recording(tmp_path / "more.wav", ["abccd"], np.random.default_rng(1))
    project.add(tmp_path / "more.wav")
    project.learn()
    assert len(sl.find.units(project)) == len(first) + 5
    assert len(calls) == 2


@pytest.mark.parametrize("beeps", [0, 1, 3])
def test_steady_noise_and_too_few_sounds_give_no_units(tmp_path, beeps):
    project, samples = sl.Project(tmp_path / "p"), noise(6)
    for beep in range(beeps):
        samples[(1 + beep) * RATE :][:2000] += 0.3 * np.sin(np.arange(2000))
    for each in (samples, np.zeros(RATE), samples[:50]):
        project.add(each, sample_rate=RATE)
    project.learn("general", size=16)
    assert sl.find.units(project).empty
    assert sl.widgets.units(project).types()["types"] == []
    with pytest.raises(sl.SlangError, match="no units"):
        sl.Grammar().fit(project)


def test_mistakes_are_named(project, tmp_path):
    with pytest.raises(sl.SlangError, match="min_count"):
        sl.find.units(project, min_count=0)
    with pytest.raises(sl.SlangError, match="learn"):
        sl.find.units(sl.Project(tmp_path / "empty"))


def test_the_demo_s_syllables_are_found_among_its_other_sounds(small_day):
    found, labels = sl.find.units(small_day), sl.datasets.demo().labels
    during, _ = meeting(found, labels.query("label == 'song'"))
    assert agreement(found.iloc[np.unique(during)], labels.query("kind == 'syllable'")) > 0.93


def test_a_real_bird_s_syllable_types_are_found(finch):
    assert agreement(sl.find.units(finch[0]), finch[1]) > 0.92


def test_a_real_bird_needs_no_preset(finch, real_data, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "finch-a")
    project.learn(size=16)
    assert agreement(sl.find.units(project), finch[1]) > 0.92
