import io

import numpy as np
import pandas as pd
import pytest
from places import RATE, walk
from scipy.stats import norm
from sounds import write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.algorithms.scenes import (
    alignment,
    background,
    change_points,
    clustering,
    recorders,
    timelines,
)
from slang_lab.cli import app


def learned_on(folder, sounds, **settings):
    project = sl.Project(folder / "p.slang")
    for name, samples in sounds.items():
        project.add(write(folder / name, samples, RATE))
    project.learn(size=64, **settings)
    return project


def test_scenes_follow_places_through_events_drift_and_files(walked):
    found = sl.find.scenes(walked)
    assert found["label"].str[-1].tolist() == list("1223312")
    assert found["end"].tolist() == pytest.approx([50, 90, 45, 90, 30, 90, 30], abs=2)
    assert found["start"].tolist() == pytest.approx([0, 50, 0, 45, 0, 30, 0], abs=2)
    # The rain runs on into the next file. The fan is heard again only after a gap.
    assert found["scene"].tolist() == [1, 2, 2, 3, 4, 5, 6]
    assert found["typical"].between(found["start"], found["end"] - 5 + 1e-9).all()


def test_the_number_of_places_and_the_shortest_scene_can_be_given(walked):
    assert sl.find.scenes(walked, places=2)["label"].nunique() == 2
    morning = sl.find.scenes(walked, shortest=50).query("recording == '20240520_090000.wav'")
    assert morning[["start", "end"]].to_numpy().tolist() == [[0, 90]]
    for wrong in {"places": 0}, {"places": 2.5}, {"shortest": 0}:
        with pytest.raises(sl.SlangError, match=next(iter(wrong))):
            sl.find.scenes(walked, **wrong)


def test_long_recordings_are_worked_in_parts_with_the_same_result(walked, monkeypatch):
    whole = sl.find.scenes(walked)
    monkeypatch.setattr("slang_lab.find._scenes.NAME", "scenes-in-parts")
    monkeypatch.setattr(background, "CHUNK_FRAMES", 1000)
    monkeypatch.setattr(change_points, "CHUNK_SECONDS", 40)
    monkeypatch.setattr(alignment, "CHUNK_SECONDS", 25)
    monkeypatch.setattr(clustering, "MOST_LANDMARKS", 7)
    parts = sl.find.scenes(walked)
    assert parts["label"].tolist() == whole["label"].tolist()
    assert parts["start"].tolist() == pytest.approx(whole["start"].tolist(), abs=1)


def test_scenes_are_stored_until_the_recordings_or_their_clocks_change(tmp_path, monkeypatch):
    names = ["20240520_090000.wav", "20240520_090030.wav"]
    project = learned_on(tmp_path, dict.fromkeys(names, walk([("road", 30)])))
    first = sl.find.scenes(project)
    with monkeypatch.context() as patch:
        patch.setattr("slang_lab.find._scenes.visits", None)
        pd.testing.assert_frame_equal(sl.find.scenes(sl.Project(project.path)), first)
    project.clocks.set(names[1], shift=3600)
    assert (first["scene"].tolist(), sl.find.scenes(project)["scene"].tolist()) == ([1, 1], [1, 2])
    project.remove(names[0])
    assert sl.find.scenes(project)["recording"].tolist() == names[1:]


def test_one_place_stays_whole_through_a_change_of_gain_and_a_short_detour(tmp_path):
    sound = walk([("road", 60), ("fan", 8), ("road", 60), ("road", 60)])
    sound[-60 * RATE :] *= 8
    found = sl.find.scenes(learned_on(tmp_path, {"a.wav": sound}))
    assert found[["start", "end", "label"]].to_numpy().tolist() == [[0, 188, "place 1"]]


def test_samples_silence_and_crumbs_get_places_with_any_alphabet(tmp_path):
    kinds = ["road", "fan"] * 3
    sounds = {f"{at}.wav": walk([(place, 10)], at) for at, place in enumerate(kinds)}
    sounds |= {"silence.wav": np.zeros(30 * RATE), "crumb.wav": walk([("fan", 1)])[:20]}
    found = sl.find.scenes(learned_on(tmp_path, sounds, alphabets=["mfcc"]))
    assert found["label"].str[-1].tolist()[:7] == list("1212123")
    assert found["end"].tolist() == [10] * 6 + [30, 20 / RATE]


def test_the_command_prints_the_same_scenes(walked):
    result = CliRunner().invoke(app, ["find", "scenes", "--project", str(walked.path)])
    printed = pd.read_csv(io.StringIO(result.stdout))
    assert printed["end"].tolist() == pytest.approx(sl.find.scenes(walked)["end"].tolist())


def test_a_forest_has_a_night_a_dawn_and_a_day(real_data, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "forest-day")
    project.learn()
    usual = sl.diary.totals(project, by="hour").idxmax(axis=1)
    night, dawn, day = set(usual[1:4]), set(usual[6:9]), set(usual[10:18])
    assert len(night | dawn | day) == len(night) + len(dawn) + len(day)


def test_timelines_are_described_and_cut_together_as_each_is_alone(walked):
    whole = walked.corpus()[0]
    runs = [[whole.part(at, at + 1300)] for at in (1100, 2200, 0)] + [[whole.part(0, 20)]]
    sound, edges = background.background(runs)
    cuts = change_points.pieces(sound, edges)
    for run, own, first, stop in zip(runs, sound.split(edges), edges, edges[1:], strict=False):
        alone, ends = background.background([run])
        assert np.array_equal(own.features, alone.features)
        inside = cuts[(first <= cuts) & (cuts <= stop)] - first
        assert inside.tolist() == change_points.pieces(alone, ends).tolist()
    assert len(cuts) > len(edges)


def test_bic_is_the_gain_in_likelihood_less_the_price_and_peaks_at_the_change():
    rows = np.random.default_rng(0).normal(0, 100, (60, 3)) + 500 * (np.arange(60) >= 25)[:, None]
    gain = change_points.delta_bic(rows, np.ones(60), np.array([0, 60]))
    before, after, both = (
        norm(part.mean(axis=0), part.std(axis=0)).logpdf(part).sum()
        for part in (rows[10:25], rows[25:40], rows[10:40])
    )
    assert gain[25] == pytest.approx(before + after - both - 3 * np.log(30), rel=1e-3)
    assert 25 in change_points.pieces(background.Background(rows, np.ones(60)), np.array([0, 60]))


def listing(starts):
    times = pd.to_datetime(list(starts.values()), unit="s")
    return pd.DataFrame({"recording": list(starts), "duration": 60.0, "started_at": times})


@pytest.mark.parametrize(
    ("names", "told_by"),
    [
        (["pond/a.wav", "pond/b.wav", "oak/a.wav", "oak/b.wav"], ["pond", "oak"]),
        (["A/20240101/x.wav", "A/20240102/x.wav", "B/20240101/x.wav", "B/20240102/x.wav"], "AB"),
        ([f"S4A0{n}_20240101_00000{at}.wav" for n in "12" for at in "01"], ["S4A01", "S4A02"]),
        (["ZOOM0001.WAV", "ZOOM0002.WAV", "DR0001.WAV", "DR0002.WAV"], ["ZOOM", "DR"]),
    ],
)
def test_recorders_that_run_together_have_a_timeline_each(names, told_by):
    table = listing(dict(zip(names, [0, 61, 0, 60], strict=True)))
    assert recorders(table).tolist() == np.repeat(list(told_by), 2).tolist()
    assert timelines(table) == [names[:2], names[2:]]


def test_recorders_of_one_second_clips_are_told_apart():
    table = listing({"A/0": 0, "A/1": 1, "B/0": 0, "B/1": 1}).assign(duration=1.0)
    assert timelines(table) == [["A/0", "A/1"], ["B/0", "B/1"]]


def test_a_gap_or_a_missing_clock_ends_a_timeline():
    table = listing({"x": None, "tue/c": 130, "tue/b": 60, "mon/a": 0, "y": None})
    assert timelines(table) == [["mon/a", "tue/b"], ["tue/c"], ["x"], ["y"]]
