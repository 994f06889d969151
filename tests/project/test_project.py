import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from sounds import RATE, melody, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError, NotLearnedError, ProjectError
from slang_lab.audio import identity
from slang_lab.models._common.clips import snipper_from
from slang_lab.project import learning
from slang_lab.snips import Snipper


@pytest.fixture
def project(tmp_path):
    return sl.Project(tmp_path / "p.slang")


@pytest.fixture
def snipped_frames(monkeypatch):
    """Counts the frames that get snipped."""
    counts, encode = [], Snipper.encode

    def counting(self, frames):
        counts.append(len(snips := encode(self, frames)))
        return snips

    monkeypatch.setattr(Snipper, "encode", counting)
    return counts


def test_the_main_job(learned, card):
    recordings = learned.recordings
    assert recordings.recording.tolist() == ["a.wav", "b.wav", "night/c.flac"]
    assert recordings.duration.tolist() == [20, 20, 20]
    snips = sl.Project(learned.path).snips("night/c.flac")
    assert np.asarray(snips).shape == (936, len(learned.snipper.alphabets))
    np.testing.assert_array_equal(snips, learned.snipper.snip(learned.audio("night/c.flac")))
    assert len(learned.snips("a.wav", 1, 2)) == 47
    assert sum(count for _, count in learned.network().nodes(data="count")) == 3 * 936
    assert learned.sound("a.wav", 19, 99).duration == 1


def test_errors_name_the_step_or_the_likely_name(project, learned, card):
    with pytest.raises(InputError, match="no recordings"):
        project.learn()
    project.add(card)
    with pytest.raises(NotLearnedError, match="learn"):
        project.snips("a.wav")
    with pytest.raises(InputError, match="birdsong"):
        project.learn("bird")
    with pytest.raises(InputError, match="size"):
        project.learn(size=10**6)
    with pytest.raises(InputError, match=r"night/c\.flac"):
        learned.snips("c.flac")


def test_a_bad_file_is_listed_until_it_is_mended(project, tmp_path):
    write(tmp_path / "card/good.wav", melody(1))
    (tmp_path / "card/bad.wav").touch()
    project.add(tmp_path / "card")
    assert project.skipped.to_numpy().tolist() == [["bad.wav", "the file is empty"]]
    write(tmp_path / "card/bad.wav", melody(1, seed=1))
    project.add(str(tmp_path / "card"))
    assert project.skipped.empty
    assert project.recordings.recording.tolist() == ["good.wav", "bad.wav"]


def test_a_newcomer_gets_a_longer_name(project, tmp_path):
    for seed, folder in enumerate(["north", "south", "south"]):
        write(tmp_path / folder / "001.wav", melody(1, seed=seed))
        project.add(tmp_path / folder)
        project.add([tmp_path / folder / "001.wav"])
    assert project.recordings.recording.tolist() == ["001.wav", "south/001.wav", "001.wav (2)"]
    with pytest.raises(AudioError, match="changed"):
        project.sound("south/001.wav")


def test_the_snips_of_an_edited_file_are_not_shown(project, tmp_path):
    path = write(tmp_path / "card/a.wav", melody(2))
    project.add(path)
    project.learn(size=8)
    original = path.rename(tmp_path / "original.wav")
    assert len(project.snips("a.wav")) > 0
    write(path, melody(2, seed=1))
    with pytest.raises(AudioError, match="changed"):
        project.snips("a.wav")
    project.add(path)
    project.learn()
    with pytest.warns(sl.SlangWarning):
        assert [each.recording for each in project.corpus()] == ["card/a.wav"]
    project.add(original)
    assert len(project.corpus()) == 2


def test_only_a_recording_with_no_annotations_can_be_removed(project, card):
    project.add(np.array([str(card / "a.wav"), str(card / "b.wav")]))
    project.learn(size=8)
    project.annotations.add(sl.spans.table("a.wav", 1, 2, "wren"))
    with pytest.raises(InputError, match="annotations"):
        project.remove("a.wav")
    project.remove("b.wav")
    project.add(card / "night")
    project.learn()
    assert [each.recording for each in project.corpus()] == ["a.wav", "c.flac"]
    np.testing.assert_array_equal(
        project.snips("c.flac"), project.snipper.snip(project.audio("c.flac"))
    )


def test_each_channel_can_be_a_recording(project, tmp_path):
    stereo = np.column_stack([melody(1), noise(1)])
    path = write(tmp_path / "a.wav", stereo, subtype="FLOAT")
    project.add(path, channel=0)
    project.add(path, channel=1)
    np.testing.assert_array_equal(project.sound("a.wav (channel 1)"), stereo[:, 1])


def test_moved_audio_and_projects_are_found_again(card, tmp_path):
    shutil.copytree(card, tmp_path / "old/card")
    shutil.copyfile(card / "a.wav", tmp_path / "old/card/twin.wav")
    sl.Project(tmp_path / "old/p").add(tmp_path / "old/card")
    (tmp_path / "old").rename(tmp_path / "new")
    project = sl.Project(tmp_path / "new/p")
    assert project.sound("a.wav").duration == 20
    (tmp_path / "new/card").rename(tmp_path / "elsewhere")
    with pytest.raises(AudioError, match="add its new folder"):
        project.sound("a.wav")
    project.add(tmp_path / "elsewhere/twin.wav")
    project.add(tmp_path / "elsewhere")
    assert len(project.recordings) == 4
    assert [project.audio(name).path.name for name in ("a.wav", "twin.wav")] == [
        "a.wav",
        "twin.wav",
    ]


def test_a_slow_faint_signal_from_an_array(project):
    beat = np.r_[np.hanning(30), np.zeros(270)]
    volts = (np.tile(beat, 100) + noise(30_000, 0.02, rate=1)) * 1e-6
    volts[500] = np.nan
    for _ in range(2):
        project.add(volts, sample_rate=360, name="ecg")
    project.learn(size=8)
    assert project.recordings.recording.tolist() == ["ecg"]
    assert project.snips("ecg").codes.min() > 0
    assert len(list((project.path / "audio").iterdir())) == 1


def test_very_short_and_silent_files_get_snips(project, tmp_path):
    write(tmp_path / "c/short.wav", np.array([0.5, -0.5, 0.5]))
    write(tmp_path / "c/silent.wav", np.zeros(RATE))
    write(tmp_path / "c/tone.wav", sweep(0.2, 500, 500))
    project.add(tmp_path / "c")
    project.learn()
    assert (len(project.snips("short.wav")), str(project.snips("silent.wav"))) == (1, "_")
    assert sl.find.patterns(project).empty
    assert len(project.network()) == len(project.codebook())


def test_only_new_files_are_snipped(project, card, snipped_frames):
    project.add(card / "a.wav")
    project.learn("general", size=16)
    before = np.array(project.snips("a.wav"))
    project.add(card / "b.wav")
    with pytest.raises(NotLearnedError, match=r"b\.wav"):
        project.network()
    snipped_frames.clear()
    sl.Project(project.path).learn()
    project.learn("general")
    assert sum(snipped_frames) == len(project.snips("b.wav"))
    np.testing.assert_array_equal(project.snips("a.wav"), before)


def test_other_settings_make_a_version_that_other_processes_see(project, card, snipped_frames):
    project.add(card / "a.wav")
    project.learn(size=16)
    first, other = project.version.id, sl.Project(project.path)
    assert len(other.codebook()) == 16
    project.learn(size=300)
    assert (len(other.codebook()), other.snips("a.wav").codes.dtype) == (300, np.uint16)
    snipped_frames.clear()
    project.learn(size=16)
    assert (other.version.id, snipped_frames) == (first, [])
    project.learn(refit=True)
    assert (other.version.id, len(other.codebook())) == (first + 2, 16)


def test_a_clip_that_is_lost_costs_the_others_of_its_batch_nothing(project, tmp_path, monkeypatch):
    for number in range(6):
        samples = np.column_stack([melody(6 if number == 4 else 1, 48_000, seed=number)] * 2)
        write(tmp_path / "clips" / f"{number}.wav", samples, 24_000 if number == 5 else 48_000)
    project.add(tmp_path / "clips")
    allocate = learning._allocate
    lose = (tmp_path / "clips" / "2.wav").unlink
    monkeypatch.setattr(learning, "_allocate", lambda *given: (allocate(*given), lose()))
    project.learn(size=16)
    assert project.recordings.problem.astype(bool).tolist() == [0, 0, 1, 0, 0, 0]
    assert project.recording("4.wav").digest == identity.digest(project.audio("4.wav"), 288_000)
    for name in ("0.wav", "1.wav", "3.wav", "4.wav", "5.wav"):
        stored, alone = project.snips(name), project.snipper.snip(project.audio(name))
        np.testing.assert_array_equal(stored, alone)
        np.testing.assert_array_equal(stored.tiles, alone.tiles)


def test_alphabets_that_are_learned_again_name_the_audio_that_is_away(project, tmp_path):
    names = ["a.wav", "b.wav"]
    paths = [write(tmp_path / name, melody(8, seed=seed)) for seed, name in enumerate(names)]
    project.add(paths)
    project.learn(size=8)
    paths[1].unlink()
    with pytest.warns(sl.SlangWarning, match="b.wav: the file is missing"):
        assert set(snipper_from(project, names).codebook().exemplars().recording) == {"a.wav"}
    with pytest.warns(sl.SlangWarning, match="b.wav: the file is missing"):
        project.size_curve(sizes=[4])
    with pytest.raises(AudioError, match="missing"):
        snipper_from(project, ["b.wav"])


def test_an_interrupted_run_resumes(project, card, learned, monkeypatch, snipped_frames):
    monkeypatch.setattr("slang_lab.snips.pieces.PIECE_FRAMES", 100)
    project.add(card)
    project.learn(size=8)
    blocks = Snipper.blocks

    def interrupted(self, source, first=0, stop=None):
        if source.path.name == "b.wav" and first >= 500:
            raise KeyboardInterrupt
        return blocks(self, source, first, stop)

    with monkeypatch.context() as patch:
        patch.setattr(Snipper, "blocks", interrupted)
        with pytest.raises(KeyboardInterrupt):
            project.learn(size=64)
    assert len(project.codebook()) == 8
    done = [
        row["done"] for row in project.database.read("SELECT done FROM snipped WHERE version = 2")
    ]
    assert done == [936, 500, 0]
    resumed = []
    monkeypatch.setattr(Snipper, "blocks", lambda *args: resumed.append(args[2:]) or blocks(*args))
    sl.Project(project.path).learn()
    assert sum(stop - first for first, stop in resumed) == 436 + 936
    for ours, unbroken in zip(project.corpus(), learned.corpus(), strict=True):
        np.testing.assert_array_equal(ours, unbroken)


def test_a_file_that_vanishes_does_not_end_the_batch(project, card, tmp_path):
    shutil.copytree(card, tmp_path / "card")
    project.add(tmp_path / "card")
    (tmp_path / "card/b.wav").rename(tmp_path / "b.wav")
    project.learn(size=8)
    assert project.recordings.problem.str.contains("missing").tolist() == [False, True, False]
    with pytest.warns(sl.SlangWarning, match=r"b\.wav"):
        assert len(project.corpus()) == 2
    project.add(tmp_path / "b.wav")
    project.learn()
    assert len(project.corpus()) == 3


def test_a_mixed_card_marks_what_lies_outside_the_band(project, card, tmp_path):
    chirps = np.tile(np.r_[sweep(0.005, 80_000, 45_000, 250_000), np.zeros(20_000)], 20)
    bat = write(tmp_path / "bat.wav", chirps + noise(len(chirps), rate=1), 250_000)
    project.add([card / "a.wav", bat, write(tmp_path / "phone.wav", melody(2, 8000), 8000)])
    project.learn(size=8)
    assert project.recordings.band.tolist() == ["inside", "outside", "partly outside"]
    with pytest.warns(sl.SlangWarning, match=r"bat\.wav"):
        project.network()
    project.learn("bats")
    assert project.recordings.band.tolist() == ["outside", "inside", "outside"]
    with pytest.raises(AudioError, match="does not reach"):
        project.snips("a.wav")


def test_an_own_featurizer_is_asked_for_again_and_noticed_when_edited(project, card):
    def own(band):
        return sl.features.Featurizer("tilt", lambda f: f.log_mel[:, band] - f.log_mel[:, 0])

    project.add(card / "a.wav")
    project.learn(alphabets=[own(9)], size=8)
    project.add(card / "b.wav")
    reopened = sl.Project(project.path)
    assert len(reopened.snips("a.wav")) == 936
    with pytest.raises(InputError, match="Pass it again"):
        reopened.learn()
    reopened.learn(alphabets=[own(9)])
    assert reopened.version.id == 1
    reopened.learn(alphabets=[own(30)])
    assert reopened.version.id == 2


def test_two_processes_can_learn_at_once(card, tmp_path):
    script = (
        "import sys, slang_lab; p = slang_lab.Project(sys.argv[1]); p.add(sys.argv[2]); p.learn()"
    )
    runs = [
        subprocess.Popen([sys.executable, "-c", script, tmp_path / "p", card]) for _ in range(2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    project = sl.Project(tmp_path / "p")
    assert (len(project.corpus()), project.version.id) == (3, 1)


def test_what_is_not_a_sound_project_is_refused_and_left_alone(learned, card, tmp_path):
    with pytest.raises(ProjectError, match="not a project"):
        sl.Project(card)
    copy = shutil.copytree(learned.path, tmp_path / "p")
    (copy / "snips/1/snipper.npz").write_bytes(b"short")
    with pytest.raises(ProjectError, match="refit"):
        sl.Project(copy).snips("a.wav")
    with closing(sqlite3.connect(copy / "project.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ProjectError, match="format 99"):
        sl.Project(copy)
    (copy / "project.sqlite").write_bytes(b"it is damaged" * 99)
    with pytest.raises(ProjectError, match="it is damaged"):
        sl.Project(copy)
    assert (copy / "project.sqlite").read_bytes() == b"it is damaged" * 99


def test_rows_are_kept_only_until_anyone_writes(tmp_path):
    mine, theirs = sl.Project(tmp_path / "p"), sl.Project(tmp_path / "p")
    read = partial(mine.database.read_many, "SELECT name FROM recording")
    theirs.add(melody(1), sample_rate=RATE, name="first")
    assert read() is not read()  # The file's date is too fresh to show a further write.
    os.utime(mine.database.path, (0, 0))
    assert read() is read()
    assert mine.recordings["recording"].tolist() == ["first"]
    theirs.add(melody(1, seed=1), sample_rate=RATE, name="second")
    assert mine.recordings["recording"].tolist() == ["first", "second"]


def test_a_removed_recording_takes_its_exemplars_along(project, tmp_path):
    for seed in range(2):
        project.add(melody(8, seed=seed), sample_rate=RATE, name=f"take {seed}")
    project.learn("general", size=8)
    before = project.codebook().exemplars()
    assert before["recording"].nunique() == 2
    project.remove("take 0")
    left = before[before["recording"] == "take 1"].reset_index(drop=True)
    assert project.codebook().exemplars().equals(left)
    assert sl.report(project, tmp_path / "r.html", sections="network", audio=False).exists()
