import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal

import slang_lab as sl
from slang_lab.audio import open_audio
from slang_lab.datasets import _demo
from slang_lab.datasets.synthesis import mixer, signals, song, speech
from slang_lab.datasets.synthesis.signals import RATE

DATA = Path(__file__).parents[2] / "data"
FIRST = "20240518_051000.wav"


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLANG_LAB_DATA", str(tmp_path_factory.mktemp("data")))
        yield sl.datasets.demo()
        shutil.rmtree(os.environ["SLANG_LAB_DATA"])


@pytest.fixture
def short_day(tmp_path, monkeypatch):
    """An empty data folder, and a day of one recording."""
    monkeypatch.setenv("SLANG_LAB_DATA", str(tmp_path))
    monkeypatch.setattr(_demo, "DAY", [FIRST])


def heard(day, span):
    bounds = {"start": round(span.start * RATE), "stop": round(span.end * RATE)}
    return soundfile.read(day.audio / span.recording, dtype="float32", **bounds)[0]


def spectrum(samples):
    return signal.welch(samples, RATE, nperseg=256)[1]


def background(samples):
    """The spectrum of the steady noise, from each band's quietest fifth."""
    power = signal.spectrogram(samples, RATE, "hann", 256, 0)[2]
    return np.quantile(power, 0.2, axis=1) / -np.log(0.8)


def test_the_day_runs_from_dawn_to_night_and_never_clips(day):
    files = [open_audio(path) for path in sorted(day.audio.iterdir())]
    assert sum(file.duration for file in files) >= 20 * 60
    assert files[0].clock.started_at.hour < 6 < 22 < files[-1].clock.started_at.hour
    assert all(0.1 < np.abs(file.read()).max() < 0.95 for file in files)
    assert {file.path.name for file in files} == set(day.labels["recording"])


def test_the_labels_are_spans_and_lie_beside_the_audio(day):
    assert list(day.labels) == [*sl.spans.COLUMNS, "kind"]
    assert day.labels_file.parent == day.audio.parent
    pd.testing.assert_frame_equal(pd.read_csv(day.labels_file), day.labels)
    assert (day.labels["start"] < day.labels["end"]).all()
    assert day.labels["start"].min() == 0
    assert day.labels["end"].max() == 120


def test_places_tile_each_recording_and_are_revisited(day):
    places = day.labels.query("kind == 'place'")
    for _, visits in places.groupby("recording"):
        assert [0, *visits["end"]] == [*visits["start"], 120]
    assert sl.spans.summary(places)["recordings"].min() >= 2


@pytest.mark.parametrize("kind", ["event", "syllable", "speaker"])
def test_every_class_can_be_cross_validated(day, kind):
    classes = sl.spans.summary(day.labels[day.labels["kind"] == kind])
    assert classes["count"].min() >= 15
    assert classes["recordings"].min() >= 4


def test_oddities_happen_once(day):
    assert list(day.labels.query("kind == 'oddity'")["label"].value_counts()) == [1] * 4


def test_every_labelled_sound_stands_out_from_its_place(day):
    for place in day.labels.query("kind == 'place'").itertuples():
        usual = background(heard(day, place))
        inside = day.labels[
            (day.labels["recording"] == place.recording)
            & day.labels["start"].between(place.start, place.end)
            & (day.labels["kind"] != "place")
        ]
        for span in inside.itertuples():
            assert (spectrum(heard(day, span)) / usual).max() > 4, span


@pytest.mark.parametrize(("kind", "describe"), [("syllable", spectrum), ("place", background)])
def test_a_span_sounds_like_those_with_its_label_in_other_recordings(day, kind, describe):
    rows = day.labels[day.labels["kind"] == kind]
    spectra = np.log([describe(heard(day, span)) for span in rows.itertuples()])
    similarity = np.corrcoef(spectra[:, 1:])
    recordings, labels = rows["recording"].to_numpy(), rows["label"].to_numpy()
    similarity[recordings[:, None] == recordings] = -1
    assert np.mean(labels[similarity.argmax(axis=1)] == labels) > 0.95


def test_only_the_ringtone_recurs_exactly():
    for label, (source, _) in mixer.SOURCES.items():
        first, second = (source(np.random.default_rng(seed)).samples for seed in (0, 1))
        assert np.array_equal(first, second) == (label == "ringtone")


def test_the_sung_syllables_follow_the_grammar(day):
    songs = day.labels.query("label == 'song'")
    syllables = day.labels.query("kind == 'syllable'")
    sung = [
        "".join(
            syllables["label"][
                (syllables["recording"] == bout.recording)
                & syllables["start"].between(bout.start, bout.end)
            ]
        )
        for bout in songs.itertuples()
    ]
    assert all(re.fullmatch("a{2,3}(bcd(e{3,}|fgfg)){2,3}h{1,2}i", text) for text in sung)
    assert sum(map(len, sung)) == len(syllables)
    assert len(set(sung)) > 20


def test_the_grammar_states_the_real_chances():
    rng = np.random.default_rng(0)
    for rule in sl.datasets.SONG_GRAMMAR.values():
        assert sum(rule.values()) == pytest.approx(1)
    codas = pd.Series(tuple(song.derive(rng, "Coda")) for _ in range(2000))
    expected = sl.datasets.SONG_GRAMMAR["Coda"]
    assert codas.value_counts(normalize=True).to_dict() == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("voice", speech.VOICES.values(), ids=speech.VOICES)
def test_a_voice_speaks_at_its_pitch(voice):
    samples = speech.utterance(np.random.default_rng(0), voice)
    frames = samples[: len(samples) // 1024 * 1024].reshape(-1, 1024)
    loud = frames[frames.std(axis=1) > samples.std()]
    correlation = np.fft.irfft(np.abs(np.fft.rfft(loud, 2048)) ** 2)
    periods = 70 + correlation[:, 70:400].argmax(axis=1)
    assert RATE / np.median(periods) == pytest.approx(voice.pitch, rel=0.2)


@pytest.mark.parametrize("seconds", [0.18, 3])
def test_noise_has_the_spectrum_asked_for(seconds):
    rng = np.random.default_rng(0)
    shape = {750: -20, 3000: 0, 9000: -30}
    power = np.mean([spectrum(signals.noise(rng, seconds, shape)) for _ in range(20)], axis=0)
    decibels = 10 * np.log10(power[[8, 32, 96]] / power[32])
    assert decibels == pytest.approx(list(shape.values()), abs=2)


def test_a_changed_generator_gets_a_new_version(day):
    """If this fails after a change to the sound, raise VERSION and run data/make_song.py."""
    level = sum(soundfile.read(path, dtype="float32")[0].std() for path in day.audio.iterdir())
    found = _demo.VERSION, len(day.labels), day.labels["end"].sum(), level
    assert found == pytest.approx((2, 1186, 67417.95, 0.432453), rel=1e-5)


def test_the_small_files_in_data_are_up_to_date(day, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_song.py", str(tmp_path)])
    runpy.run_path(str(DATA / "make_song.py"))
    made, kept = (soundfile.read(folder / "song.flac")[0] for folder in (tmp_path, DATA))
    np.testing.assert_allclose(made, kept, atol=1e-3)
    assert (tmp_path / "song.csv").read_text() == (DATA / "song.csv").read_text()
    assert (DATA / "song.flac").stat().st_size < 150_000


def test_the_seed_decides_the_day(day, short_day):
    same, other = sl.datasets.demo(), sl.datasets.demo(seed=np.int64(1))
    assert len({day.audio, same.audio, other.audio}) == 3
    assert (same.audio / FIRST).read_bytes() == (day.audio / FIRST).read_bytes()
    assert (other.audio / FIRST).read_bytes() != (day.audio / FIRST).read_bytes()


def test_a_second_call_generates_nothing_and_has_its_own_labels(day, monkeypatch):
    monkeypatch.setattr(mixer, "record", pytest.fail)
    spoilt = sl.datasets.demo().labels
    spoilt["label"] = "spoilt"
    pd.testing.assert_frame_equal(sl.datasets.demo().labels, day.labels)


def test_another_version_has_another_folder(short_day, monkeypatch):
    before = sl.datasets.demo()
    monkeypatch.setattr(_demo, "VERSION", _demo.VERSION + 1)
    assert sl.datasets.demo().audio != before.audio


def test_a_deleted_recording_comes_back(short_day):
    (sl.datasets.demo().audio / FIRST).unlink()
    assert open_audio(sl.datasets.demo().audio / FIRST).duration == 120


def test_an_interrupted_run_is_not_taken_for_a_whole_one(short_day, monkeypatch):
    def interrupted(file, samples):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(soundfile.SoundFile, "write", interrupted)
        with pytest.raises(KeyboardInterrupt):
            sl.datasets.demo()
    assert [open_audio(path).duration for path in sl.datasets.demo().audio.iterdir()] == [120]


def test_processes_that_ask_at_once_generate_once(short_day):
    script = f"""
import time
from slang_lab.datasets import _demo
_demo.DAY, record = [{FIRST!r}], _demo.mixer.record
_demo.mixer.record = lambda *args: (print("generated"), time.sleep(2), record(*args))[-1]
print(len(_demo.demo().labels))
"""
    command = [sys.executable, "-c", script]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    lines = "".join(process.communicate()[0] for process in running).split()
    assert sorted(lines) == [str(len(sl.datasets.demo().labels))] * 3 + ["generated"]


@pytest.mark.parametrize("seed", [-1, 0.5, "../x", None])
def test_a_bad_seed_is_refused(short_day, seed):
    with pytest.raises(sl.SlangError, match="seed must be a whole number"):
        sl.datasets.demo(seed)


def test_a_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SLANG_LAB_DATA", str(tmp_path / "file"))
    with pytest.raises(sl.datasets.DatasetError, match=r"Cannot write to .*file.*SLANG_LAB_DATA"):
        sl.datasets.demo()
