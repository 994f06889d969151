"""The privacy screen, and the export that obeys it."""

import io
import os
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
import soxr
from scipy import signal
from sounds import RATE, noise, sweep, write
from talk import TALK, covered, talk
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError
from slang_lab.audio import Sound
from slang_lab.cli.application import app


@pytest.fixture
def project(tmp_path):
    return sl.Project(tmp_path / "p.slang")


def assert_withheld(spans, start):
    assert len(spans) == 1
    assert start - 3 < spans["start"][0] < start - 1
    assert start + TALK + 1 < spans["end"][0] < start + TALK + 3


def test_talk_is_withheld_with_padding_and_birds_are_kept(project):
    project.add(talk(20, 8), sample_rate=RATE, name="talk")
    project.add(noise(10) + np.tile(sweep(0.2, 2000, 5000), 50), sample_rate=RATE, name="bird")
    withheld = sl.privacy.screen(project)
    assert_withheld(withheld, 8)
    assert withheld.loc[0, ["recording", "label"]].tolist() == ["talk", "possible speech"]


def test_talk_that_a_steep_filter_has_thinned_is_withheld(project):
    thin = signal.sosfilt(signal.butter(8, 1500, "high", fs=RATE, output="sos"), talk(20, 8))
    project.add(thin + noise(20, thin.std() / 30), sample_rate=RATE, name="talk")
    assert_withheld(sl.privacy.screen(project), 8)
    assert sl.privacy.withholds(project.audio("talk"), 9, 9.1)


def test_a_high_band_is_judged_by_what_is_in_it():
    dove = np.pad(sweep(0.5, 330, 260, level=0.2), (4 * RATE, round(5.5 * RATE))) + noise(10)
    for samples, is_talk in (dove, False), (talk(10, 3), True):
        verdicts = [
            sl.privacy.withholds(Sound(samples, RATE), 4, 5, band=band)
            for band in (None, (1000, 7000), (3000, 7000), (8000, 20_000))
        ]
        assert verdicts == [True, True, is_talk, False]
    with pytest.raises(InputError, match="A band needs"):
        sl.privacy.withholds(Sound(dove, RATE), band=(9000, 100))


def test_an_empty_project_withholds_nothing(project, tmp_path):
    assert tuple(sl.privacy.screen(project)) == sl.spans.COLUMNS
    assert sl.privacy.export(project, tmp_path / "out").empty


@pytest.mark.parametrize(
    ("other", "channel"),
    [(-talk(20, 8), None), (noise(20, 0.3, seed=1), None), (noise(20), 0)],
    ids=["cancelled in the mix", "drowned in the mix", "not the chosen channel"],
)
def test_talk_on_any_channel_is_withheld(project, tmp_path, other, channel):
    samples = np.c_[other, talk(20, 8)] * ([1, 0.1] if other.std() > 0.1 else 1)
    project.add(write(tmp_path / "a.wav", samples, subtype="FLOAT"), channel=channel)
    assert_withheld(sl.privacy.screen(project), 8)
    assert sl.privacy.withholds(project.audio("a.wav"), 9, 9.1)


def test_one_span_gets_the_answer_of_the_whole_screen(project, tmp_path):
    project.add(write(tmp_path / "a.flac", talk(95, 10, 21, 57, 70)))
    withheld, audio = sl.privacy.screen(project), project.audio("a.flac")
    assert len(withheld) == 3
    edges = withheld[["start", "end"]].to_numpy().ravel()
    for start in [0, *(edges - 0.15), *(edges + 0.05), 16.6, 17.7, 18.8, 94.95]:
        expected = ((withheld["start"] < start + 0.1) & (withheld["end"] > start)).any()
        assert sl.privacy.withholds(audio, start, start + 0.1) == expected, start
    assert sl.privacy.withholds(audio, 12, 12)
    assert sl.privacy.withholds(audio, -1, np.inf)


def test_a_sound_is_screened_alone():
    assert sl.privacy.withholds(Sound(talk(80, 70), RATE))
    assert sl.privacy.withholds(Sound(talk(6, 0)[: RATE // 2], RATE))
    assert not sl.privacy.withholds(Sound(noise(5), RATE))
    assert not sl.privacy.withholds(Sound(np.zeros(RATE, np.float32), RATE))


@pytest.mark.parametrize("times", [(2, 1), (6, 7), (np.nan, 1)])
def test_a_span_must_lie_in_the_sound(times):
    with pytest.raises(InputError, match="not a stretch"):
        sl.privacy.withholds(Sound(noise(5), RATE), *times)


@pytest.mark.parametrize("fault", ["missing", "replaced", "short", "slow"])
def test_what_cannot_be_screened_is_withheld(project, tmp_path, fault):
    seconds, rate = 0.1 if fault == "short" else 5, 500 if fault == "slow" else RATE
    path = write(tmp_path / "a.wav", noise(seconds, rate=rate), rate)
    project.add([path, write(tmp_path / "b.wav", noise(4))])
    audio = project.audio("a.wav")
    if fault == "missing":
        path.unlink()
    if fault == "replaced":
        write(path, noise(1))
    with pytest.warns(sl.SlangWarning, match=r"a\.wav"):
        withheld = sl.privacy.export(project, tmp_path / "out")
    assert withheld.iloc[:, :4].to_numpy().tolist() == [["a.wav", 0, seconds, "unscreened"]]
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["b.wav"]
    assert sl.privacy.withholds(audio, 0, 0.1)


def test_an_edit_that_the_fingerprint_misses_is_screened_again(project, tmp_path, monkeypatch):
    monkeypatch.setattr("slang_lab.audio.identity.PROBE_COUNT", 2)
    path = write(tmp_path / "a.wav", samples := talk(40))
    project.add(path)
    assert sl.privacy.screen(project).empty
    samples[7 * RATE : 14 * RATE] = talk(40, 8)[7 * RATE : 14 * RATE]
    write(path, samples)
    assert_withheld(sl.privacy.screen(project), 8)


def test_an_export_screens_what_it_writes_whatever_is_stored(project, tmp_path, monkeypatch):
    project.add(write(tmp_path / "a.wav", talk(95, 10, 57, 70)))
    expected = sl.privacy.screen(project)
    monkeypatch.setattr("slang_lab.project.cache.Cache.get", lambda *_: np.zeros((10, 2)))
    assert sl.privacy.screen(project).empty
    pd.testing.assert_frame_equal(sl.privacy.export(project, tmp_path / "out"), expected, atol=0.05)
    assert not sf.read(tmp_path / "out/a.wav")[0][57 * RATE : 61 * RATE].any()


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "written"),
    [
        ("a.wav", 48_000, "PCM_16", "PCM_16"),
        ("a.flac", 11_025, "PCM_24", "PCM_24"),
        ("a.mp3", 16_000, None, "FLOAT"),
    ],
)
def test_a_copy_is_silent_where_withheld_and_the_same_elsewhere(
    project, tmp_path, name, rate, subtype, written
):
    samples = soxr.resample(np.c_[noise(20, seed=1), talk(20, 8)], RATE, rate)
    samples[:, 0] += sweep(20, 2500, 3500, rate, 0.9)
    path = tmp_path / name
    with sf.SoundFile(path, "w", rate, 2, subtype) as file:
        file.title = file.comment = "Loc Position: 51.4 -0.3"
        file.write(samples)
    original = path.read_bytes()
    project.add(path)
    withheld = sl.privacy.export(project, tmp_path / "out")
    assert_withheld(withheld, 8)

    (copy,) = (tmp_path / "out").iterdir()
    assert (sf.info(copy).samplerate, sf.info(copy).subtype) == (rate, written)
    expected = np.stack([sl.audio.open_audio(path, channel=each).read() for each in (0, 1)], axis=1)
    expected[int(withheld["start"][0] * rate) : int(np.ceil(withheld["end"][0] * rate))] = 0
    np.testing.assert_array_equal(sf.read(copy, dtype="float32")[0], expected)
    assert b"Position" in original
    assert b"Position" not in copy.read_bytes()
    assert path.read_bytes() == original


def test_only_the_chosen_channel_is_copied(project, tmp_path):
    project.add(write(tmp_path / "a.wav", np.c_[noise(4), noise(4, seed=1)]), channel=1)
    sl.privacy.export(project, tmp_path / "out")
    assert sf.read(tmp_path / "out/a.wav")[0].tolist() == project.sound("a.wav").samples.tolist()


def test_a_copy_too_large_for_wav_is_rf64(project, tmp_path, monkeypatch):
    monkeypatch.setattr("slang_lab.audio.writing.LARGEST_WAV_BYTES", RATE)
    monkeypatch.setattr("slang_lab.privacy._export.STRETCH_VALUES", 50_000)
    project.add(write(tmp_path / "a.wav", talk(20, 8)))
    start, end = sl.privacy.export(project, tmp_path / "out").loc[0, ["start", "end"]]
    assert sf.info(tmp_path / "out/a.wav").format == "RF64"
    changed = np.flatnonzero(sf.read(tmp_path / "out/a.wav")[0] != sf.read(tmp_path / "a.wav")[0])
    assert changed[[0, -1]] / RATE == pytest.approx([start, end], abs=1e-3)
    assert len(changed) > 0.98 * (end - start) * RATE


def test_no_file_is_overwritten(project, tmp_path):
    path = write(tmp_path / "card/a.wav", talk(6, 1))
    original = path.read_bytes()
    project.add(path)
    with pytest.raises(InputError, match="not empty"):
        sl.privacy.export(project, path.parent)
    with pytest.raises(InputError, match="cannot be written"):
        sl.privacy.export(project, path)
    assert path.read_bytes() == original


def test_every_name_gets_its_own_file_inside_the_folder(project, tmp_path):
    for seed, name in enumerate(["a", "a.wav", "../b", str(tmp_path / "c"), ".."]):
        project.add(noise(2, seed=seed), sample_rate=RATE, name=name)
    sl.privacy.export(project, tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*.wav"))) == 5
    assert not list(tmp_path.glob("*.wav"))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, names are always Unicode.")
def test_the_folder_s_name_need_not_be_unicode(project, tmp_path):
    project.add(noise(2), sample_rate=RATE, name="a")
    sl.privacy.export(project, folder := tmp_path / os.fsdecode(b"caf\xe9"))
    assert [each.name for each in folder.iterdir()] == ["a.wav"]


def test_what_is_no_project_makes_no_folder(tmp_path):
    with pytest.raises(InputError, match="takes a Project"):
        sl.privacy.export("card/", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_that_fails_while_it_is_copied_leaves_nothing(project, tmp_path, monkeypatch):
    def damaged(audio, ranges):
        yield noise(4)[:, None]
        raise AudioError(audio.path, "it is damaged")

    project.add(write(tmp_path / "a.wav", noise(4)))
    sl.privacy.screen(project)
    monkeypatch.setattr(sl.audio.AudioFile, "decoded", damaged)
    with pytest.warns(sl.SlangWarning, match="not exported: it is damaged"):
        assert sl.privacy.export(project, tmp_path / "out")["label"].tolist() == ["unscreened"]
    assert not list((tmp_path / "out").iterdir())


def test_the_commands(project, tmp_path):
    project.add(write(tmp_path / "a.wav", talk(20, 8)))

    def run(*words):
        result = CliRunner().invoke(app, [*words, "--project", str(project.path)])
        assert result.exit_code == 0, result.output
        return pd.read_csv(io.StringIO(result.stdout))

    assert run("find", "speech")["start"].tolist() == pytest.approx([8], abs=0.4)
    assert_withheld(run("remove-speech", str(tmp_path / "out")), 8)
    assert not sf.read(tmp_path / "out/a.wav")[0][8 * RATE : 12 * RATE].any()


def test_real_speech_is_withheld_and_real_birds_are_kept(real_data, tmp_path):
    def screened(name):
        project = sl.Project(tmp_path / name)
        project.add(real_data / name)
        return project.recordings["duration"].sum(), sl.privacy.screen(project)

    assert covered(pd.read_csv(real_data / "meetings/labels.csv"), screened("meetings")[1]) > 0.99
    for name, most in ("finch-a", 0.1), ("forest-day", 0.1), ("finch-b", 0.2):
        seconds, withheld = screened(name)
        assert (withheld["end"] - withheld["start"]).sum() < most * seconds


def test_a_lone_shrill_word_is_not_taken_for_song(real_data):
    def loaded(path):
        samples, rate = sf.read(path, dtype="float32", always_2d=True)
        return soxr.resample(samples[:, 0], rate, RATE)

    bed, missed = loaded(real_data / "ambience/rain.ogg")[: 9 * RATE], []
    for path in sorted((real_data / "digits").glob("*/*"))[::9]:
        word = np.diff(soxr.resample(loaded(path), 2, 1))
        mix = bed * (word.std() / bed.std() / 10)
        mix[4 * RATE :][: len(word)] += word
        missed.append(not sl.privacy.withholds(Sound(mix, RATE), 4, 4 + len(word) / RATE))
    assert len(missed) > 50
    assert np.mean(missed) < 0.03
