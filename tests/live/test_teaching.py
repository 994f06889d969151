"""Learning while listening."""

import math

import numpy as np
import pytest
from events import RATE, heard, scene
from sounds import noise, sweep

import slang_lab as sl
from slang_lab.features import PRESETS
from slang_lab.live import Pipeline
from slang_lab.live.events import Clip
from slang_lab.live.sources import LiveSource
from slang_lab.live.teaching import sounds_in


def quickly(samples):
    return sl.live.replay(heard(samples), speed=math.inf)


def test_an_empty_project_learns_its_alphabets_and_keeps_no_sound(tmp_path):
    project = sl.Project(tmp_path / "empty.slang")
    pipeline = Pipeline(project)
    pipeline.run(quickly(np.zeros(61 * RATE, np.float32)))
    assert not project.is_learned
    assert "Learning failed" in pipeline.problems[0]
    pipeline.run(quickly(scene(61)[0]))
    assert project.version.seconds == 60
    assert project.recordings.empty
    assert {each.suffix for each in project.path.rglob("*")} <= {"", ".lock", ".sqlite", ".npz"}
    assert sl.widgets.network(project).graph(None)["letters"][0] == "_"


def test_ultrasound_is_taught_before_there_are_alphabets(tmp_path):
    rate, starts = 192_000, np.arange(0.2, 1.9, 0.08)
    samples = noise(2, rate=rate)
    for start in starts:
        samples[round(start * rate) :][: rate // 200] += sweep(0.005, 70_000, 40_000, rate)
    pipeline = Pipeline(project := sl.Project(tmp_path / "empty.slang"))
    pipeline.run(sl.live.replay(sl.audio.Sound(samples, rate), speed=math.inf))
    pipeline.teach("bat", [(start, start + 0.005) for start in starts[:3]])
    pipeline.wait()
    assert pipeline.problems == []
    assert project.annotations.truth()["start"].tolist() == pytest.approx(starts[:3], abs=0.003)


def test_a_taught_sound_is_detected_from_then_on_and_can_be_corrected(tmp_path):
    samples, truth = scene(50, seed=3)
    rises = truth.query("label == 'rise'")
    project = sl.Project(tmp_path / "empty.slang")
    pipeline = Pipeline(project)
    stream = pipeline.open(LiveSource("microphone", RATE))
    pipeline.push(stream, 0, samples[: 20 * RATE])
    sloppy = [(-0.3, 0.6), (0.1, 0.4), (-0.8, -0.1), (0, 0)]
    pipeline.teach("rise", rises[["start", "end"]].to_numpy()[:4] + sloppy)
    pipeline.wait()
    examples = project.annotations.truth()
    assert len(project.corpus()) == 1
    assert np.allclose(examples[["start", "end"]], rises[["start", "end"]][:4], atol=0.08)

    pipeline.push(stream, 20 * RATE, samples[20 * RATE :])
    pipeline.stop()
    assert np.allclose(pipeline.events["start"], rises["start"][4:], atol=0.1)

    before = pipeline.taught
    pipeline.teacher.reject(stream, stream.events[0])
    pipeline.wait()
    assert len(project.annotations.rejections()) == 1
    assert pipeline.taught is not before
    reopened = Pipeline(sl.Project(project.path))
    assert reopened.taught.predict(heard(samples)).equals(pipeline.taught.predict(heard(samples)))
    assert pipeline.problems == []

    pipeline.run(quickly(scene(61)[0]))  # The first full minute replaces the stopgap alphabets.
    assert project.version.seconds == 60
    again = Pipeline(sl.Project(project.path)).taught
    assert again.predict(heard(samples)).equals(pipeline.taught.predict(heard(samples)))


def test_holds_with_no_sound_teach_and_keep_nothing(project):
    pipeline = Pipeline(project)
    pipeline.run(quickly(noise(130, rate=RATE)))
    for holds, words in [([(1, 2)], "last 120 s"), ([(20, 90)], "up to 30 s"), ([], "no example")]:
        with pytest.raises(sl.SlangError, match=words):
            pipeline.teach("nothing", holds)
    pipeline.teach("nothing", [(125, 126)])
    pipeline.wait()
    assert "nothing stood out" in pipeline.problems[0]
    assert not (project.path / "audio").exists()


def test_a_hold_is_cut_into_its_sounds_without_the_clicks_of_the_key():
    samples = noise(10, rate=RATE)
    for start in (4, 6.4, 6.9):
        samples[round(start * RATE) :][: RATE // 5] += sweep(0.2, 500, 900, RATE)
    for start in (6, 7.5):
        samples[round(start * RATE) :][:160] += noise(0.01, 0.2, RATE)
    found = sounds_in(Clip(heard(samples), 100, None), PRESETS["general"], 106, 107.5)
    assert np.allclose(found, [(106.4, 106.6), (106.9, 107.1)], atol=0.05)


def test_an_example_leaves_out_a_far_fainter_sound_that_runs_into_it():
    samples = noise(10, 0.001, RATE)
    samples[6 * RATE :][:RATE] += sweep(1, 3000, 4000, RATE, 0.006)
    samples[round(6.8 * RATE) :][: RATE // 4] += noise(0.25, 0.25, RATE)
    found = sounds_in(Clip(heard(samples), 0, None), PRESETS["general"], 6, 7.5)
    assert np.allclose(found, [(6.8, 7.05)], atol=0.06)
