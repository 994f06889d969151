"""A user's whole way with a pretrained model, on a tropical chorus."""

import shutil

import pandas as pd
import pytest
from tiny_models import RATE

import slang_lab as sl
from slang_lab.metrics import event_f1, match_events


def share_right(found, truth):
    return len(match_events(truth.assign(label=""), found.assign(label=""))) / len(found)


def test_from_embedding_a_card_to_losing_the_models_file(real_data, tiny, tmp_path):
    truth = pd.read_csv(real_data / "chorus" / "labels.csv").assign(label="warbler")
    new, *first, later = (
        real_data / "chorus" / e for e in truth.recording.value_counts().index[:5]
    )
    models = shutil.copytree(tiny.parent, tmp_path / "models")
    project = sl.Project(tmp_path / "forest.slang")
    project.add(first)
    project.learn("general", size=32)
    project.embed(models, sample_rate=RATE)

    examples = truth.drop_duplicates("recording").query("recording in @project.durations.index")
    hits = sl.find.similar(project, examples.iloc[0], k=8)
    assert share_right(hits, truth) >= 0.75
    project.annotations.add(examples)
    review = sl.Detector().review(project)
    clips = review.propose(12)
    right = clips.index[match_events(truth, clips)[:, 1]]
    review.accept(clips.loc[right])
    review.reject(clips.drop(right))
    assert len(project.annotations.truth()) == 3 + len(right) > 3

    detector = sl.Detector().fit(project)
    detector.save(saved := tmp_path / "sent" / "warbler.slangmodel")
    found = sl.Detector.load(saved).predict(new)
    pd.testing.assert_frame_equal(found, detector.predict(new))
    assert event_f1(truth[truth.recording == new.name], found) > 0.8

    project.annotations.rename("warbler", "Basileuterus")
    assert sl.Detector().fit(project).labels == ["Basileuterus"]
    project.annotations.undo()
    project = sl.Project(project.path)
    pd.testing.assert_frame_equal(sl.Detector().fit(project).predict(new), found)

    before = project.snips(first[0].name).text("embedding")
    project.add(later)
    project.learn()
    assert len(set(project.snips(later.name)["embedding"])) > 1
    assert project.snips(first[0].name).text("embedding") == before

    # Snips that stop below the song leave it to the model, so that a classifier must need that.
    deaf = sl.Project(shutil.copytree(project.path, tmp_path / "low.slang"))
    deaf.learn(band=(100, 1500))
    songs = truth.query("recording in @project.durations.index")
    pauses = songs.assign(start=songs.start - 4, end=songs.end - 4, label="pause")
    classifier = sl.Classifier().fit(deaf, pd.concat([songs, pauses[pauses.start > 0]]))
    classifier.save(saved)
    assert sl.Classifier.load(saved).predict(new).equals(classifier.predict(new))

    shutil.rmtree(models)
    with pytest.raises(sl.SlangError, match=r"tiny.*is missing"):
        sl.Classifier.load(saved).predict(new)
    project = sl.Project(project.path)
    assert len(sl.find.similar(project, examples.iloc[0], k=8, sense="embedding")) == 8
    assert later.name in set(sl.Detector().fit(project).predict(project).recording)
    project.add(new)
    with pytest.warns(sl.SlangWarning, match=r"not embedded.*tiny.*is missing"):
        project.learn()
    with pytest.warns(sl.SlangWarning, match="embedding is left out"):
        plain = sl.Detector().fit(project)
    assert event_f1(truth[truth.recording == new.name], plain.predict(new)) > 0.8
    project.embed(tiny, sample_rate=RATE)
    assert project.snips(first[0].name).text("embedding") == before
    assert len(set(project.snips(new.name)["embedding"])) > 1
