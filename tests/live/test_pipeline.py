"""Events, conditions and actions."""

import math
import shutil
import threading

import numpy as np
import pytest
import soundfile as sf
from events import RATE, heard, scene
from hypothesis import given
from hypothesis import strategies as st
from sounds import noise, sweep, write

import slang_lab as sl
from slang_lab.annotations.ontology import Ontology
from slang_lab.live import Count, Event, Pipeline, Window, history, worker
from slang_lab.live.sources import LiveSource

SAMPLES, TRUTH = scene(30, seed=7)
TIMES = ["start", "end"]


def quickly(samples=SAMPLES):
    return sl.live.replay(heard(samples), speed=math.inf)


def in_blocks(samples, size=1000):
    return sl.live.arrays((samples[at : at + size] for at in range(0, len(samples), size)), RATE)


@pytest.fixture
def own_project(project, tmp_path):
    for folder in ("audio", project.path.name):
        shutil.copytree(project.path.parent / folder, tmp_path / folder)
    return sl.Project(tmp_path / project.path.name)


@pytest.mark.parametrize("size", [333, 4096, 10**6])
def test_the_events_are_those_of_the_file(detector, size):
    columns = [*TIMES, "label", "score"]
    expected = detector.predict(heard(SAMPLES))[columns]
    assert len(expected) >= 10
    assert Pipeline(detector=detector).run(in_blocks(SAMPLES, size))[columns].equals(expected)


def test_a_pattern_fires_as_on_the_file(project):
    snips = project.snipper.snip(heard(SAMPLES)).crop(*TRUTH.loc[0, TIMES])
    pattern = sl.Detector.from_pattern(project, {"up": " ".join(snips.text().split()[1:4])})
    pipeline, seen = Pipeline(project), []
    pipeline.when(pattern, seen.append)
    pipeline.run(in_blocks(SAMPLES))
    assert [each.start for each in seen] == list(pattern.predict(heard(SAMPLES))["start"]) != []


def test_lost_audio_is_counted_and_later_times_stay_right(detector, tmp_path):
    pipeline = Pipeline(detector=detector)
    pipeline.record(tmp_path)
    stream = pipeline.open(LiveSource("microphone", RATE))
    pipeline.push(stream, 0, SAMPLES[: 10 * RATE])
    pipeline.push(stream, 15 * RATE, SAMPLES[15 * RATE :])
    pipeline.stop()
    outside = TRUTH.query("end < 10 or start > 15")
    assert list(pipeline.events["label"]) == list(outside["label"])
    assert np.allclose(pipeline.events[TIMES], outside[TIMES], atol=0.15)
    assert (pipeline.lost, pipeline.problems) == (5, ["Lost 5 s of audio at 10.0 s."])
    expected = np.where(np.arange(len(SAMPLES)) // (5 * RATE) == 2, 0, SAMPLES)
    assert np.allclose(sf.read(next(tmp_path.iterdir()))[0], expected, atol=1e-6)


def test_a_take_runs_from_the_sample_of_one_click_to_that_of_the_next(own_project):
    pipeline, folder = Pipeline(own_project), own_project.path / "audio" / "recorded"
    stream = pipeline.open(LiveSource("microphone", RATE))
    for sample, wanted in (RATE + 7, folder), (3 * RATE, None), (4 * RATE, folder):
        pipeline.takes.switch_at(stream, sample, wanted)
    pipeline.push(stream, 0, SAMPLES[: 5 * RATE])
    pipeline.wait()
    Pipeline(own_project).wait()  # It leaves alone the take that is still being written.
    assert len(list(folder.glob("*.unfinished"))) == 1
    pipeline.stop()
    pipeline.wait()
    first, second = (own_project.sound(each.recording).samples for each in pipeline.takes.kept)
    assert np.allclose(first, SAMPLES[RATE + 7 : 3 * RATE], atol=1e-6)
    assert np.allclose(second, SAMPLES[4 * RATE : 5 * RATE], atol=1e-6)
    assert {each.suffix for each in folder.iterdir()} == {".wav"}


def test_a_replayed_file_is_not_recorded_into_the_project(own_project, tmp_path):
    pipeline = Pipeline(own_project)
    pipeline.record(own_project.path / "audio" / "recorded")
    pipeline.run(sl.live.replay(write(tmp_path / "a.wav", SAMPLES[:RATE], RATE), speed=math.inf))
    assert pipeline.problems == ["a.wav is a file already, so it is not recorded again."]
    assert not list(own_project.path.rglob("*.wav"))


def test_a_rule_that_could_never_fire_is_an_error(project, detector):
    for slip in "rsie", "Warble", Count("warbel", 2, within=5):
        with pytest.raises(sl.SlangError, match="Did you mean"):
            Pipeline(project, detector).when(slip, print)
    alone, teachable = Pipeline(detector=detector), Pipeline(project, detector)
    for pipeline in alone, teachable:
        pipeline.when("knock", print)
    with pytest.raises(sl.SlangError, match="no label 'knock'"):
        alone.run(in_blocks([]))
    teachable.run(in_blocks([]))
    assert teachable.problems == ["A rule waits for 'knock', which has not been taught yet."]


def test_a_recording_opens_at_any_moment_and_never_replaces_another(tmp_path):
    pipeline = Pipeline()
    for take in (1, 2):
        pipeline.record(tmp_path / "kept")
        stream = pipeline.open(quickly())
        for first in (0, 100):
            pipeline.push(stream, first, SAMPLES[first : first + 100])
        paths = sorted((tmp_path / "kept").iterdir())
        assert [sf.info(each).frames for each in paths] == [200] * take  # As a crash leaves them.
        pipeline.stop()


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 120)), max_size=8), st.data())
def test_the_history_reads_as_the_end_of_the_whole_stream(steps, data):
    ring, whole = history.History(1), []
    for is_lost, count in steps:
        if is_lost:
            ring.skip_to(len(whole) + 2 * count)
            whole += [0] * 2 * count
        else:
            ring.append(block := np.arange(count, dtype=np.float32) + len(whole) + 1)
            whole += block.tolist()
    start, stop = (data.draw(st.integers(0, len(whole) + 3)) for _ in range(2))
    remembered = [v if at >= len(whole) - history.SECONDS else 0 for at, v in enumerate(whole)]
    assert ring.read(start, stop).tolist() == remembered[start:stop]


def test_a_count_uses_each_event_once_and_knows_kinds():
    ontology = Ontology()
    ontology.link("rap", "is-a", "knock")
    follow = Count("knock", 3, within=2).start(ontology)
    starts = [0, 1.5, 2.5, 3, 3.2, 3.4, 9, 9.5, 9.7, 10]
    labels = ["knock", "rap"] * 4 + ["dog", "knock"]
    events = [
        Event("", at, at + 0.1, label, 1, "") for at, label in zip(starts, labels, strict=True)
    ]
    fired = [found[:3] for each in events for found in follow(each)]
    assert fired == [(1.5, 3.1, "3 knock in 2 s"), (9, 10.1, "3 knock in 2 s")]


def test_a_cooldown_spares_the_action_but_not_the_log(detector):
    pipeline, seen = Pipeline(detector=detector), []
    pipeline.when("rise", seen.append, cooldown=8)
    rises = pipeline.run(quickly()).query("label == 'rise'")["start"].tolist()
    assert [each.start for each in seen] == rises[::2]  # They come about 5 s apart.


def test_a_window_has_hysteresis_and_takes_your_own_stages(project):
    levels = [-50, -15, -26, -15, -50, -15]  # The dip to -26 dB does not turn it off.
    samples = np.concatenate([noise(2, 10 ** (each / 20), RATE) for each in levels])
    pipeline = Pipeline(project)
    pipeline.when(Window("loud", seconds=0.1, on=-20, off=-35))
    pipeline.when(Window("quiet", seconds=0.1, on=-40, off=-20))
    own = {"ledger": lambda snips: -snips.levels, "aggregator": max}
    pipeline.when(Window("steady", seconds=1, trigger=lambda value, _: value < 20, **own))
    pipeline.when(Window("broken", ledger=lambda snips: 1, on=1, off=0))
    ends = pipeline.run(in_blocks(samples)).groupby("label")["end"].agg(list).to_dict()
    expected = {"loud": [2.1, 10.1], "quiet": [0.1, 8.1], "steady": [3, 7, 11]}
    assert ends == {label: pytest.approx(each, abs=0.1) for label, each in expected.items()}
    assert pipeline.problems[-1].startswith("The window 'broken' failed: A ledger gives a number")


def test_the_ontology_derives_and_broadens_labels(own_project, detector):
    own_project.ontology.add_rule("duet", ["rise", "warble"], within=3)
    own_project.ontology.link("warble", "is-a", "bird")
    pipeline, duets, birds = Pipeline(own_project, detector), [], []
    pipeline.when("duet", duets.append)
    pipeline.when("bird", birds.append)
    events = pipeline.run(quickly(SAMPLES[: 10 * RATE]))
    on_file = own_project.annotations.derive(events.query("origin == 'detector'"))
    assert [each.start for each in duets] == list(on_file["start"]) != []
    assert [each.label for each in birds] == ["warble"] * 2


def test_slow_and_failing_actions_stop_nothing(detector):
    pipeline, free, slow, quick = Pipeline(detector=detector), threading.Event(), [], []
    pipeline.when(None, lambda event: free.wait() and slow.append(event), quick.append)
    pipeline.when("rise", lambda event: 1 / 0)
    pipeline.start(quickly())
    assert pipeline.stream.stopped.wait(90)
    pipeline.stop()
    assert (len(pipeline.events), slow) == (len(TRUTH), [])
    free.set()
    pipeline.wait()
    assert slow == quick
    assert len(quick) == len(TRUTH)
    assert pipeline.problems == ["The action <lambda> failed: ZeroDivisionError: division by zero"]


def test_a_failing_source_waits_for_the_actions_of_what_it_gave(detector):
    def unplugged():
        yield SAMPLES[: 8 * RATE]
        raise OSError("unplugged")

    pipeline, done = Pipeline(detector=detector), []
    pipeline.when(None, lambda event: done.append(threading.Event().wait(0.05)))
    with pytest.raises(OSError, match="unplugged"):
        pipeline.run(sl.live.arrays(unplugged(), RATE))
    assert len(done) == len(pipeline.events) > 0


def test_a_stuck_action_holds_a_bounded_number_of_events(detector, monkeypatch):
    monkeypatch.setattr(worker, "MOST_JOBS", 4)
    pipeline, free, seen = Pipeline(detector=detector), threading.Event(), []
    pipeline.when(None, lambda event: free.wait() and seen.append(event))
    pipeline.push(pipeline.open(LiveSource("microphone", RATE)), 0, SAMPLES)
    free.set()
    pipeline.wait()
    assert len(seen) == 4
    assert "too slow" in pipeline.problems[0]


def test_a_clip_has_its_pre_roll_and_post_roll(detector, tmp_path):
    pipeline = Pipeline(detector=detector)
    pipeline.when("warble", sl.live.save_clip(tmp_path), before=1, after=5, cooldown=100)
    start, end = pipeline.run(in_blocks(SAMPLES)).query("label == 'warble'").iloc[0][TIMES]
    (path,) = tmp_path.iterdir()
    expected = SAMPLES[round((start - 1) * RATE) : round((end + 5) * RATE)]
    assert np.array_equal(sf.read(path, dtype="float32")[0], expected)


def test_annotations_go_on_the_replayed_file_or_on_a_kept_clip(own_project, detector, tmp_path):
    pipeline = Pipeline(own_project, detector)
    pipeline.when("warble", sl.live.annotate(own_project), cooldown=100)
    path = write(tmp_path / "outside.wav", SAMPLES[: 8 * RATE], RATE)
    start = pipeline.run(sl.live.replay(path, speed=math.inf))["start"][1]
    assert not (own_project.path / "audio").exists()
    pipeline.run(in_blocks(SAMPLES[: 8 * RATE]))
    stored = own_project.annotations.table().set_index("recording")
    assert stored.loc["outside.wav", "start"] == pytest.approx(start)
    assert list(stored.drop("outside.wav")["start"]) == [pytest.approx(2, abs=0.001)]
    assert own_project.annotations.truth().empty
    assert len(own_project.corpus()) == 3


def test_another_sample_rate_works_or_is_explained(detector):
    pipeline = Pipeline(detector=detector)
    samples = noise(10, 0.01 * np.sqrt(44_100 / RATE), 44_100)
    samples[7 * 44_100 :][:26_460] += sweep(0.6, 500, 1100, 44_100, 0.07)
    assert list(pipeline.run(sl.live.arrays([samples], 44_100))["label"]) == ["rise"]
    pipeline.run(sl.live.arrays([], 8000))
    assert "misses part of the band" in pipeline.problems[0]
    with pytest.raises(sl.SlangError, match="outside the band"):
        pipeline.run(sl.live.arrays([], 200))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Pipeline("garden.slang"), "takes a project"),
        (lambda: Pipeline().run("dawn.wav"), "Give a source"),
        (lambda: Pipeline().when("a", "ring"), "An action is a function"),
        (lambda: Pipeline().when("a", before=600), "before must be"),
        (lambda: Pipeline().teach("a", [(0, 1)]), "with a project"),
        (lambda: Count("a", 0, within=1), "times must be"),
        (lambda: Window("a", on=1), "`on` and `off`"),
        (lambda: sl.live.arrays(SAMPLES, RATE), "an iterator"),
        (lambda: sl.live.replay(heard(SAMPLES), speed=0), "above 0"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(sl.SlangError, match=words):
        mistake()
