"""Projects that a release wrote must open, whole, in every later one. Never remake these."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

import slang_lab as sl


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name)
def project(request, tmp_path):
    return sl.Project(shutil.copytree(request.param, tmp_path / "p"))


def test_annotations_their_history_and_the_ontology_are_whole(project):
    columns = ["recording", "start", "end", "label", "low", "high", "note"]
    found = project.annotations.table(label="garden singer")[columns]
    assert found.to_numpy().tolist() == [["notes", 0.1, 0.5, "wren", 500, 2000, "first"]]
    assert project.annotations.rejections().start.tolist() == [0.8]
    assert project.annotations.reviewed().end.tolist() == [1.2]
    project.annotations.undo()
    assert project.annotations.table().end.tolist() == [0.4]


def test_every_built_in_featurizer_still_gives_the_stored_snips(project):
    stored, fresh = project.snips("notes"), project.snipper.snip(project.audio("notes"))
    assert stored.codes.shape == (148, 11)
    # Another processor may round a few frames the other way.
    assert np.mean(stored.codes == fresh.codes, axis=0).min() > 0.97
    project.learn()
    assert project.version.id == 1


def test_an_upgrade_keeps_the_old_database(project):
    with closing(sqlite3.connect(project.path / "project.sqlite.format-1")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (1,)
        assert backup.execute("SELECT name FROM recording").fetchall() == [("notes",)]
    assert not sl.Project(project.path).database.was_upgraded


def test_after_an_upgrade_a_recording_is_its_sound(project):
    snips, audio = np.array(project.snips("notes")), project.audio("notes")
    samples, subtype = sf.read(audio.path)[0], sf.info(audio.path).subtype
    with sf.SoundFile(audio.path, "w", audio.sample_rate, 1, subtype) as file:
        file.title = "Tagged"
        file.write(samples)
    assert project.recordings.problem.tolist() == [""]
    assert np.array_equal(project.snips("notes"), snips)


def test_audio_that_was_away_during_the_upgrade_is_found_again(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("stored") / "format-1", tmp_path / "p")
    (folder / "audio").rename(tmp_path / "moved")
    project = sl.Project(folder)
    assert len(project.snips("notes")) == 148
    project.add(tmp_path / "moved")
    assert project.recordings[["recording", "problem"]].to_numpy().tolist() == [["notes", ""]]
