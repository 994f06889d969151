"""An absence is stated only where a model is known to have run."""

import pandas as pd
import pytest
from surveys import events, record, surveyed

import slang_lab as sl
from slang_lab.algorithms.common.batch import Heard

WOOD, QUIET, POND, FEN = (
    f"{name}_060000.wav"
    for name in ("wood/20240501", "wood/20240502", "pond/20240503", "fen/20240504")
)
BIRDNET = "Start (s),End (s),Scientific name,Common name,Confidence,File\n"


@pytest.fixture
def project(tmp_path):
    project = surveyed(tmp_path, dict.fromkeys([WOOD, QUIET, POND, FEN], 6))
    project.metadata.set("{site}/*")
    return project


def predicted(starts, heard, label="owl"):
    found = events(starts, label).assign(origin="detector")
    found.attrs["heard"] = Heard(heard if isinstance(heard, dict) else dict.fromkeys(heard, ""))
    found.attrs["heard"].labels = (label,)
    return found


def effort(project, spans=None, **options):
    """Events and recordings, by label and site."""
    table = sl.survey.rates(project, spans, by="site", **options)
    return {(it.label, it.site): (it.count, round(it.hours * 10)) for it in table.itertuples()}


def test_a_recording_that_was_never_heard_is_no_absence(project):
    found = predicted({WOOD: [5]}, {WOOD: "", "other name.wav": project.recording(QUIET).path})
    assert effort(project, found) == effort(project, found, recordings="*")
    assert effort(project, found) == {("owl", "wood"): (1, 2)}
    assert sl.survey.history(project, found).loc["pond"].isna().all()
    assert effort(project, found[:0].drop(columns="origin")) == {("owl", "wood"): (0, 2)}


def test_a_table_that_has_lost_its_list_is_refused(project, tmp_path):
    first, second = predicted({WOOD: [5]}, [WOOD, QUIET]), predicted({POND: []}, [POND])
    first.to_csv(tmp_path / "plain.csv")
    for lost in pd.concat([first, second]), pd.read_csv(tmp_path / "plain.csv"):
        with pytest.raises(sl.SlangError, match="3 recordings with no detection of 'owl'"):
            sl.survey.history(project, lost)
        assert effort(project, lost, recordings=["wood", "pond"]) == effort(
            project, [first, second]
        )
        assert len(sl.survey.detections(project, lost)) == 1
    assert effort(project, [first, second]) == {("owl", "pond"): (0, 1), ("owl", "wood"): (1, 2)}


@pytest.mark.parametrize("name", ["found.csv", "found.selections.txt", "found/"])
def test_each_label_keeps_its_own_effort_through_a_file(project, tmp_path, name):
    found = [predicted({WOOD: [5]}, [WOOD, QUIET]), predicted({POND: [1, 5]}, [POND, FEN], "frog")]
    wanted = {("frog", "fen"): (0, 1), ("frog", "pond"): (2, 1), ("owl", "wood"): (1, 2)}
    path = f"{tmp_path}/{name}"
    project.annotations.write(path, found, format="csv" if name == "found/" else None)
    project.annotations.read(path)
    assert effort(project) == effort(project, found) == wanted
    assert effort(project, project.annotations.table()) == wanted
    project.annotations.read(path)
    assert len(project.annotations.history()) == 2
    project.annotations.rename("owl", "tawny")
    project.add(record(tmp_path / "cards", {"wood/20240505_060000.wav": 6}))
    assert effort(project, label="tawny") == {("tawny", "wood"): (1, 2)}
    project.remove(FEN)
    project.annotations.undo()
    project.annotations.undo()
    assert sl.survey.rates(project).empty


def test_the_list_of_a_table_that_has_changed_counts_only_by_name(project, tmp_path):
    project.annotations.write(path := tmp_path / "found.csv", predicted({WOOD: [5]}, [WOOD, QUIET]))
    predicted({WOOD: [9]}, [WOOD]).to_csv(path, index=False)
    project.annotations.read(path)
    with pytest.raises(sl.SlangError, match="Nothing says"):
        effort(project)
    project.annotations.read(tmp_path / "found.csv.heard.json")
    assert effort(project) == {("owl", "wood"): (1, 2)}


def test_stored_detections_keep_their_effort_beside_a_persons_labels(project):
    project.annotations.add(predicted({WOOD: [5]}, [WOOD, QUIET]))
    project.annotations.add(events({POND: [5]}, score=None))
    project.annotations.add(events({POND: [9]}, "cow", None))
    found = effort(project)
    assert {site for label, site in found if label == "cow"} == {"wood", "pond", "fen"}
    assert [each for each in found.items() if "owl" in each[0]] == [(("owl", "wood"), (1, 2))]


def test_another_tools_files(project, tmp_path):
    row = f"3,6,Strix aluco,owl,0.8,{WOOD}\n"
    (path := tmp_path / "combined.csv").write_text(BIRDNET + row)
    project.annotations.read(path)
    with pytest.raises(sl.SlangError, match="Nothing says"):
        effort(project)
    project.annotations.read(path, searched="*")
    assert len(effort(project)) == 3
    project.annotations.read(path, searched="wood")
    assert effort(project) == {("owl", "wood"): (1, 2)}
    (folder := tmp_path / "pond").mkdir()
    (folder / "20240503_060000.BirdNET.results.csv").write_text(BIRDNET)
    project.annotations.read(folder)
    assert effort(project) == {("owl", "pond"): (0, 1), ("owl", "wood"): (1, 2)}
