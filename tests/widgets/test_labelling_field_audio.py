"""A new user's first labels, on a real finch and a real forest."""

import shutil

import numpy as np
import pytest
import soundfile as sf

import slang_lab as sl
from slang_lab.metrics import evaluate_clips
from slang_lab.spans.algebra import coinciding, meeting

TIMES = ["recording", "start", "end"]


@pytest.fixture(scope="module")
def few_songs(real_data, tmp_path_factory):
    project = sl.Project(tmp_path_factory.mktemp("songs") / "songs.slang")
    project.add(sorted((real_data / "finch-a").glob("*.flac"))[:4])
    project.learn("birdsong", size=32)
    sl.find.units(project)
    labelled = sl.Project(project.path.with_name("labelled.slang"))
    labelled.add(real_data / "finch-a")
    labelled.annotations.read(real_data / "finch-a" / "labels.csv")
    truth = labelled.annotations.truth(label="c")[[*TIMES, "label"]]
    return project.path, truth[truth["recording"].isin(project.recordings["recording"])]


@pytest.fixture
def project(few_songs, tmp_path):
    return sl.Project(shutil.copytree(few_songs[0], tmp_path / "songs.slang"))


def counts(project):
    return project.annotations.table()["label"].value_counts().to_dict()


def type_of(view, syllables):
    return view.spans["label"].iloc[meeting(view.spans, syllables)[0]].mode()[0]


def test_a_lasso_is_labelled_again_and_widened(project):
    view = sl.widgets.codebook_map(project, method="pca")
    key, loudest = view.contents()["points"]["key"], view.points["level"].argsort()[::-1].tolist()
    count = view.label(key, loudest[:5], "stak")
    view.label(key, loudest[:5], "stack")
    assert counts(project) == {"stack": count}
    assert count > 50
    whole = coinciding(project.annotations.table(), sl.find.events(project), 0.99)[0]
    assert len(set(whole)) == count
    wider = view.label(key, loudest[:14], "stack")
    stored = project.annotations.table()
    assert len(meeting(stored, stored)[0]) == len(stored) == wider
    view.undo()
    assert counts(project) == {"stack": count}


def test_a_type_is_named_over_boxes_drawn_by_hand_and_one_is_left_out(project, few_songs):
    timeline, units, syllables = (
        sl.widgets.timeline(project),
        sl.widgets.units(project),
        few_songs[1],
    )
    boxes = [timeline.annotate(**row) for row in syllables[:2].to_dict("records")]
    label = type_of(units, syllables)
    count = units.name(label, "c")
    assert counts(project) == {"c": count}
    assert set(boxes) < set(project.annotations.table()["id"])
    units.name("c", "chip")
    assert counts(project) == {"chip": count}
    units.leave_out(label, units.examples(label)["spans"]["row"].iloc[0])
    again = sl.widgets.units(sl.Project(project.path))
    assert again.name("chip", "c") == count - 1
    assert counts(project) == {"c": count - 1}


def test_an_occurrence_that_is_left_out_of_a_pattern_stays_out(project):
    found = sl.find.patterns(project)
    browser = sl.widgets.patterns(project, found)
    count, row = browser.name(0, "motif"), browser.occurrences(0)["spans"]["row"].iloc[1]
    browser.leave_out(0, row)
    assert counts(project) == {"motif": count - 1}
    again = sl.widgets.patterns(sl.Project(project.path), found)
    assert again.naming()["left_out"] == [row]
    again.name(0, "phrase")
    assert counts(project) == {"phrase": count - 1}


def test_a_hit_has_the_last_verdict_that_it_was_given(project, few_songs):
    timeline, first = sl.widgets.timeline(project), few_songs[1].iloc[0]
    timeline.annotate(**first[TIMES], label="g")
    timeline.selection.span = first
    timeline.find_similar("g")
    hit = timeline.found.iloc[0].to_dict()
    for label in "g", "a":
        timeline.judge(hit, label)
    assert counts(project) == {"g": 1, "a": 1}


def test_a_number_key_gives_the_same_label_in_every_view(project, few_songs):
    syllables = few_songs[1][:3].assign(label=["z", "m", "a"])
    project.annotations.add(syllables)
    views = [
        sl.widgets.timeline(project).contents()["labels"],
        sl.widgets.review(project, syllables[1:]).progress([0])["labels"],
        sl.widgets.confusion(
            project, evaluate_clips(syllables, syllables.assign(score=0.5))
        ).progress([0])["labels"],
        sl.widgets.codebook_map(project, syllables, method="pca").contents()["offered"],
    ]
    assert views == [["z", "m", "a"]] * 4


def test_the_timeline_undoes_one_relabelling_of_the_matrix(project, few_songs):
    syllables = few_songs[1][:3]
    project.annotations.add(syllables)
    matrix = sl.widgets.confusion(project, evaluate_clips(syllables, syllables.assign(score=0.5)))
    for label in "d", "e":
        matrix.judge(0, "relabel", label)
    sl.widgets.timeline(project).undo()
    assert counts(project) == {"c": 2, "d": 1}


def test_a_named_place_keeps_its_scenes_when_a_file_is_added(real_data, tmp_path):
    project, files = sl.Project(tmp_path / "day.slang"), sorted(real_data.glob("forest-day/*.flac"))
    project.add(files)
    project.learn(size=32)
    scenes = sl.find.scenes(project)
    dawn = scenes["label"][scenes["recording"].str.contains("_0[45]")].mode()[0]
    sl.diary.name(project, dawn, "dawn chorus")
    samples, rate = sf.read(files[90])
    sf.write(tmp_path / "S4A03895_20190523_000000.flac", np.flip(samples[: 8 * rate]), rate)
    project.add(tmp_path / "S4A03895_20190523_000000.flac")
    project.learn()
    named = sl.find.scenes(project).query("label == 'dawn chorus' and not inferred")
    assert list(named["recording"]) == list(scenes["recording"][scenes["label"] == dawn])
    assert set(sl.find.scenes(project).query("inferred")["recording"]).isdisjoint(
        scenes["recording"]
    )
