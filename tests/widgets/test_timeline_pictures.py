"""What the kernel sends to the views, checked without a browser."""

import gc
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.audio import AudioFile, Sound
from slang_lab.plot import spectra
from slang_lab.widgets._base.playback import Playback
from slang_lab.widgets._base.view import pack
from slang_lab.widgets._timeline import lanes, sketch
from slang_lab.widgets._timeline.tape import Tape

ROWS = spectra.FrequencyAxis(0, 11_000, 110)


def decibels(picture):
    return picture["zero"] + picture["levels"] * spectra.STEP


def loudest_place(tile, seconds):
    row, column = np.unravel_index(tile["levels"].argmax(), tile["levels"].shape)
    return (column + 0.5) * seconds / tile["levels"].shape[1], ROWS.frequencies[row]


@pytest.fixture
def project(learned, tmp_path):
    return sl.Project(shutil.copytree(learned.path, tmp_path / "copy.slang"))


def test_levels_are_the_power_density():
    samples = noise(20, level=0.1)
    levels, wave = spectra.spectrogram(Sound(samples, RATE), 1, 19, 50, ROWS, 256)
    reference = 10 * np.log10(scipy.signal.welch(samples, RATE)[1][5:-5].mean())
    assert levels[:-2].mean() == pytest.approx(reference, abs=0.3)
    columns = samples[RATE : 19 * RATE].reshape(50, -1)
    np.testing.assert_allclose(wave, [columns.min(axis=1), columns.max(axis=1)], atol=0.02)


@given(st.floats(-1, 2), st.floats(0.0005, 3), st.integers(1, 300), st.booleans())
def test_any_stretch_gives_a_picture(start, length, columns, mel):
    rows = spectra.FrequencyAxis(0, 20_000, 40, mel)
    window = spectra.balanced_window(length / columns, rows, RATE)
    sound = Sound(noise(1), RATE)
    levels, wave = spectra.spectrogram(sound, start, start + length, columns, rows, window)
    assert (levels.shape, wave.shape) == ((40, columns), (2, columns))
    assert np.isfinite(levels).all()
    assert (levels[rows.frequencies > 13_000] < -299).all()


def test_a_wide_view_reads_no_audio_and_shows_one_short_call(tmp_path, monkeypatch):
    samples = noise(200)
    samples[150 * RATE :][: RATE // 10] += sweep(0.1, 4000, 4000)
    project = sl.Project(tmp_path / "p.slang")
    project.add(write(tmp_path / "long.wav", samples))
    assert Tape(project).tile(0, 200, 100, ROWS)["source"] == "excerpts"
    project.learn(size=32)
    close = Tape(project).tile(149, 151, 200, ROWS)
    assert loudest_place(close, 2) == (pytest.approx(1.05, abs=0.05), pytest.approx(4000, abs=100))
    monkeypatch.delattr(AudioFile, "_reader")
    far = Tape(project).tile(0, 200, 100, ROWS)
    assert (close["source"], far["source"]) == ("audio", "snips")
    assert loudest_place(far, 200)[0] == pytest.approx(150, abs=1.1)
    assert np.median(decibels(far)) == pytest.approx(np.median(decibels(close)), abs=3)


@given(st.floats(0, 10), st.floats(0.01, 10), st.integers(1, 30))
def test_the_picked_frames_hold_the_loudest_and_the_halo_is_counted(
    learned, start, length, columns
):
    snips = learned.snips("a.wav")
    inside = snips.crop(start, start + length)
    picks = sketch.loudest_frames(snips, start, start + length, columns)
    assert snips.levels[picks].max() >= inside.levels.max(initial=-200)
    assert np.abs(snips.times[picks] - start - length / 2).max() <= length / 2 + 0.03
    members = np.arange(64) % 2 == 0
    if len(inside) > picks.size:
        lit = sketch.lit_shares(snips, "timbre", members, start, start + length, picks)
        assert lit.mean() == pytest.approx(members[inside["timbre"]].mean(), abs=0.03)


def test_recordings_follow_the_clock_and_a_missing_one_is_named(tmp_path):
    names = ["b_20240501_060000.wav", "a_20240501_070000.wav", "a.wav"]
    for seed, name in enumerate(names):
        write(tmp_path / "card" / name, noise(2, seed=seed))
    project = sl.Project(tmp_path / "p.slang")
    project.add(tmp_path / "card")
    (tmp_path / "card" / names[1]).unlink()
    tape = Tape(project)
    assert tape.names == names
    assert np.diff(tape.described()["clocks"])[0] == 3600
    tile = tape.tile(0, 6, 30, ROWS)
    assert names[1] in tile["problem"]
    assert (tile["levels"].max(axis=0) > 0).tolist() == [True] * 10 + [False] * 10 + [True] * 10


def test_a_crowded_lane_is_counted_by_column(learned):
    starts = np.random.default_rng(0).uniform(0, 19, 2000)
    table = sl.spans.table("b.wav", starts, starts + 0.3, "x")
    lane = lanes.Lane(lanes.lane_spans("calls", table), Tape(learned))
    expected = [((starts < at + 1) & (starts + 0.3 >= at)).sum() for at in range(20)]
    assert lane.cut(20, 40, 20)["counts"].tolist() == expected
    assert len(lane.cut(21, 22, 20)["spans"]) == expected[1]
    assert lane.neighbour(1, None, 25)["start"] == starts[starts > 5].min()
    assert lane.neighbour(-1, None, 25)["start"] == starts[starts < 5].max()


def test_the_annotation_lane_stays_equal_to_the_store(project):
    timeline, store = sl.widgets.timeline(project), project.annotations
    span = {"recording": "a.wav", "start": 1, "end": 2}
    edits = [
        lambda: timeline.annotate(**span, label="x"),
        lambda: store.add(sl.spans.table("a.wav", [1.5, 9], [2.5, 10], "y", 0.5)),
        lambda: timeline.change(1, span | {"start": 15, "end": 16}, {"start": 15, "end": 16}),
        lambda: timeline.reject(recording="a.wav", start=9, end=10, label="y"),
        lambda: timeline.annotate(recording="a.wav", start=1.5, end=2.5, label="y"),
        lambda: timeline.delete(1, span),
        timeline.undo,
    ]
    for edit in edits:
        timeline.contents()
        edit()
        timeline.contents()
        shown = pd.DataFrame(timeline.tile(0, 60, 10, list(ROWS))["lanes"][0]["spans"])
        columns = ["id", "start", "label", "origin"]
        assert shown[columns].values.tolist() == store.table()[columns].values.tolist()


def heard(playback):
    chunks = [playback.chunk()]
    while not chunks[-1]["last"]:
        chunks.append(playback.chunk())
    return np.concatenate([each["samples"] for each in chunks])


def test_chunks_of_sound_join_without_a_seam():
    tone = np.sin(np.arange(8 * RATE) * 0.3).astype(np.float32)
    samples = heard(Playback(Sound(tone, RATE), 44_100, None))
    expected = 0.7 * soxr.resample(tone, RATE, 44_100)
    np.testing.assert_allclose(samples[500:-500], expected[500:-500], atol=0.01)


def test_ultrasound_is_slowed_and_a_band_is_heard_alone():
    calls = sweep(0.2, 50_000, 50_000, 250_000) + sweep(0.2, 30_000, 30_000, 250_000, 0.1)
    for band, pitch in [(None, 5000), ([25_000, 35_000], 3000)]:
        samples = heard(Playback(Sound(calls, 250_000), 48_000, None, band=band))
        assert len(samples) == 2 * 48_000
        assert np.abs(np.fft.rfft(samples)).argmax() / 2 == pytest.approx(pitch, abs=2)


def test_a_selection_lasts_while_no_view_is_open(project):
    sl.widgets.selection(project).set("b.wav", 1, 3)
    gc.collect()
    assert sl.widgets.selection(project).span.end.tolist() == [3]


def test_a_change_from_another_thread_is_not_lost(project, monkeypatch):
    chosen = sl.widgets.selection(project)
    other = threading.Thread(target=chosen.choose, args=[5])
    checked = chosen._checked

    def interrupted(*given):
        other.start()
        other.join(0.3)  # Time enough to finish, unless it is made to wait its turn.
        return checked(*given)

    monkeypatch.setattr(chosen, "_checked", interrupted)
    chosen.set("b.wav", 1, 3)
    other.join()
    assert (chosen.span.end.tolist(), chosen.state["snips"]) == ([3], [5])


@pytest.mark.parametrize(("method", "values"), [("select", {"snips": [5]}), ("undo", {})])
def test_no_view_is_locked_while_it_changes_the_selection(project, method, values):
    timeline, free = sl.widgets.timeline(project), []

    def try_lock():
        free.append(timeline._lock.acquire(blocking=False))
        if free[-1]:
            timeline._lock.release()

    def from_another_thread(_):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(try_lock).result()

    timeline.selection.observe(from_another_thread)
    timeline._receive(None, {"method": method, "values": values}, None)
    assert free == [True]


def test_occurrences_show_the_commonest_labels_however_late_they_come(learned):
    labels = [f"rare {number}" for number in range(35)] + ["common"] * 2
    spans = sl.spans.table("a.wav", np.arange(37) / 10, np.arange(1, 38) / 10, labels)
    axis = sl.plot.occurrences(learned, spans).layout.yaxis
    assert (axis.ticktext[0], axis.title.text) == ("common", "the 30 commonest of 36")


def test_one_selection_serves_a_project(project):
    chosen = sl.widgets.selection(project)
    timeline = sl.widgets.timeline(sl.Project(project.path))
    assert chosen.span.empty
    chosen.span = sl.spans.table("b.wav", 1, 3, low=500.0)
    assert timeline.selected["band"] == [500, RATE / 2]
    assert chosen.sound.duration == 2
    letter = project.codebook().letters[5]
    chosen.choose(letter, mass=0.9)
    assert chosen.snips == [letter]
    assert set(chosen.halo) == set(project.codebook().halo(letter, 0.9).index)
    assert timeline.selected["snips"] == [5]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: sl.widgets.timeline(p, "z.wav"), "no recording"),
        (lambda p: sl.widgets.timeline(p, "a.wav", 30, 40), "lasts 20 s"),
        (lambda p: sl.widgets.timeline(p, band=(5, 1)), "low < high"),
        (
            lambda p: sl.widgets.timeline(p, lanes=pd.DataFrame({"start": [1]})),
            "column 'recording'",
        ),
        (
            lambda p: sl.widgets.timeline(p, lanes=sl.spans.table("a.wav", 2, 1)),
            "not a stretch of time",
        ),
        (lambda p: sl.widgets.timeline(str(p.path)), "takes a Project"),
        (lambda p: sl.widgets.features(p, preset="whales"), "no preset"),
        (lambda p: sl.widgets.selection(p).set("a.wav", 3, 2), "start <= end"),
    ],
)
def test_bad_input_names_its_cause(learned, call, cause):
    with pytest.raises(InputError, match=cause):
        call(learned)


def test_spans_on_other_audio_are_left_out_with_a_warning(learned):
    table = sl.spans.table("a.wav", [1, 2], [2, 3], path=["", "elsewhere/a.wav"])
    with pytest.warns(sl.SlangWarning, match="leaves out 1 span"):
        sl.widgets.timeline(learned, lanes=table)


def test_replies_hold_only_json_and_buffers():
    buffers = []
    reply = pack({"a": np.arange(3), "b": pd.DataFrame({"x": [np.nan, 1]})}, buffers)
    assert reply["b"] == [{"x": None}, {"x": 1}]
    assert np.frombuffer(buffers[0], reply["a"]["type"]).tolist() == [0, 1, 2]


def test_the_explorer_opens_on_sound_and_takes_own_functions(tmp_path):
    def loudness(frames):
        return frames.level

    samples = noise(30)
    samples[20 * RATE :][:RATE] += sweep(1, 2000, 3000)
    project = sl.Project(tmp_path / "p.slang")
    project.add(samples, sample_rate=RATE)
    levels = sl.widgets.features(project, features=loudness).table()[0]
    assert levels.max() - levels.min() > 30
