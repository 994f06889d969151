import pandas as pd
import pytest
from places import RATE, walk
from sounds import write

import slang_lab as sl
from slang_lab.algorithms.scenes.naming import named

NIGHT, MIDNIGHT, MORNING = "20240519_235800.wav", "20240519_235930.wav", "20240520_090000.wav"


@pytest.fixture
def project(walk_project):
    return walk_project


def labels(project, **options):
    return sl.find.scenes(project, **options)["label"].tolist()


def test_a_name_outlives_restarts_relearning_and_new_recordings(project, tmp_path):
    sl.diary.name(project, "place 1", "road")
    project.add(write(tmp_path / "20240501_080000.wav", walk([("fan", 40), ("road", 40)], 9), RATE))
    project.learn(size=48, seed=1)
    found = labels(sl.Project(project.path))
    assert [at for at, label in enumerate(found) if label == "road"] == [1, 2, 7]
    assert sl.find.scenes(project).query("inferred").index.tolist() == [1]


def test_places_are_renamed_joined_and_unnamed(project):
    unnamed = labels(project)
    sl.diary.name(project, "place 1", "road")
    sl.diary.name(project, sl.find.scenes(project).iloc[3], "fan")
    assert labels(project) == ["road", "place 2", "place 2", "fan", "fan", "road", "place 2"]
    sl.diary.name(project, "road", "fan")
    assert sl.diary.totals(project).loc["fan", "seconds"] == pytest.approx(185, abs=4)
    assert project.annotations.labels() == ["fan"]
    sl.diary.name(project, "fan", None)
    assert labels(project) == unnamed
    assert project.annotations.table().empty


def test_a_visit_keeps_its_own_name_and_a_sliver_names_nothing():
    scenes = sl.spans.table("a", [0, 50, 80, 100], [50, 80, 100, 130], ["1", "1", "1", "2"])
    names = sl.spans.table("a", [0, 0, 49], [49, 49, 81], ["old", "road", "fan"], id=[1, 2, 3])
    found = named(scenes, names, pd.Series({"a": 1}))
    assert found["label"].tolist() == ["road", "fan", "road", "2"]


def test_a_name_spreads_only_to_later_recordings_of_a_place_that_it_mostly_names():
    scenes = sl.spans.table(list("abcdefg"), 0, [20, 10, 10, 10, 30, 10, 10], list("1112221"))
    names = sl.spans.table(["a", "d"], 0, [20, 10], "dawn", id=[1, 2], named_among=5)
    names = pd.concat([names, sl.spans.table("b", 0, 10, "dawn", id=3)])
    found = named(scenes, names, pd.Series(range(1, 8), list("abcdefg")))
    assert found["label"].tolist() == ["dawn", "dawn", "1", "dawn", "2", "2", "dawn"]
    assert found["inferred"].tolist() == [False] * 6 + [True]


def test_a_name_that_is_refused_costs_nothing(project):
    sl.diary.name(project, "place 1", "road")
    for place, name in ("road", "place 2"), ("road", "a\0b"), ("raod", "street"):
        with pytest.raises(sl.SlangError):
            sl.diary.name(project, place, name)
    assert labels(project).count("road") == 2


def test_names_and_notes_are_not_truth_until_scenes_are_accepted(project):
    sl.diary.name(project, "place 1", "road")
    sl.diary.note(project, "owl", NIGHT, 3, 5)
    project.annotations.edit(int(sl.diary.notes(project)["id"][0]), end=6)  # As the timeline does.
    project.annotations.add(sl.find.scenes(project).assign(score=1.0))
    assert project.annotations.truth().empty
    with pytest.raises(sl.SlangError):
        sl.Detector().fit(project)
    assert sl.diary.notes(project)[["end", "label"]].to_numpy().tolist() == [[6, "owl"]]
    project.annotations.accept(sl.find.scenes(project).query("label == 'road'"))
    assert labels(project).count("road") == 2
    sl.diary.name(project, "road", "street")
    assert labels(project).count("street") == 2
    assert project.annotations.truth()["label"].tolist() == ["road"] * 2


def test_no_note_is_lost_or_doubled(project):
    for text in "=tea?", "with milk", "=tea?":
        sl.diary.note(project, text, MORNING, 12)
    assert sl.diary.notes(sl.Project(project.path))["label"].tolist() == ["=tea?; with milk"]
    project.annotations.delete(sl.diary.notes(project))
    sl.diary.note(project, "again", MORNING, 12)
    assert sl.diary.notes(project)["label"].tolist() == ["again"]
    for wrong in (" ", MORNING, 1), ("late", MORNING, 500), ("where", "nowhere.wav", 1):
        with pytest.raises(sl.SlangError):
            sl.diary.note(project, *wrong)


def test_totals_cut_spans_at_midnight_and_count_nothing_twice(walked):
    owls = sl.spans.table([MIDNIGHT, MIDNIGHT, "memo.wav"], [10, 20, 0], [35, 40, 6], "owl")
    assert sl.diary.totals(walked, owls).to_dict("records") == [{"seconds": 36, "share": 36 / 300}]
    with pytest.warns(sl.SlangWarning, match="1 recording with no clock"):
        hours, days, weeks, shares, nothing = (
            sl.diary.totals(walked, spans, by=by, share=share)
            for spans, by, share in [
                *((owls, by, False) for by in ("hour", "day", "week")),
                (owls, "hour", True),
                (owls[:0], "day", False),
            ]
        )
    assert hours["owl"].to_dict() == {0: 10, 9: 0, 23: 20}
    assert days["owl"].to_dict() == {pd.Timestamp("2024-05-19"): 20, pd.Timestamp("2024-05-20"): 10}
    assert weeks.index.strftime("%d").tolist() == ["13", "20"]
    assert shares["owl"].tolist() == [10 / 60, 0, 20 / 120]
    assert nothing.shape == (2, 0)


def test_totals_refuse_what_they_cannot_place(walked):
    with pytest.raises(sl.SlangError, match="period 'month'"):
        sl.diary.totals(walked, by="month")
    with pytest.raises(sl.SlangError, match="not a recording of this project"):
        sl.diary.totals(walked, sl.spans.table(NIGHT, 0, 1, path="card/other.wav"))
