import hashlib
import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from chirps import meanings, recording
from playwright.sync_api import expect

import slang_lab as sl
from slang_lab.algorithms.units import UNKNOWN
from slang_lab.project.units import project_units


@pytest.fixture
def project(bird_project):
    return bird_project


def test_edits_from_python_are_undone_in_turn_and_names_outlive_the_view(project, bird):
    view, found = sl.widgets.units(project), sl.find.units(project)
    label = {true: unit for unit, true in meanings(found, bird[1]).items()}
    view.merge(label["a"], label["d"])
    assert view.spans["label"].nunique() == 3
    new = view.split(label["a"])
    split = meanings(view.spans, bird[1])
    assert {split[new], split[label["a"]]} == {"a", "d"}
    assert view.name(new, "first") == view.name(new, "second") == 24
    assert project.annotations.truth()["label"].tolist() == ["second"] * 24
    again = sl.widgets.units(sl.Project(project.path)).spans
    assert meanings(again, bird[1])["second"] == split[new]
    assert [bool(view.undo()) for _ in range(5)] == [True] * 4 + [False]
    assert project.annotations.table().empty
    assert view.spans.equals(found)
    with pytest.raises(sl.SlangError, match="no type 'U9'"):
        view.merge("U1", "U9")


def test_unnamed_edits_outlive_the_view_and_can_still_be_undone(project):
    view, found = sl.widgets.units(project), sl.find.units(project)
    view.name("U2", "chip")
    view.merge("U2", "U3")
    new = view.split("U1")
    view.leave_out("U4", view.examples("U4")["spans"]["row"].iloc[0])
    again = sl.widgets.units(sl.Project(project.path))
    assert again.spans.equals(view.spans)
    assert again.split("U4") != new
    again.undo()
    sizes = [again.spans["label"].value_counts().tolist()]
    for turn in again.undo, again.undo, again.redo, again.undo, again.undo:
        turn()
        sizes.append(again.spans["label"].value_counts().tolist())
    assert [(len(each), sum(each)) for each in sizes] == [
        *[(4, 119), (4, 120), (3, 120), (4, 120), (3, 120), (4, 120)]
    ]
    assert sl.widgets.units(project).spans.equals(found.replace({"label": {"U2": "chip"}}))


def test_edits_stay_on_their_sounds_when_the_types_are_numbered_anew(project, bird, tmp_path):
    label = {true: unit for unit, true in meanings(sl.find.units(project), bird[1]).items()}
    sl.widgets.units(project).merge(label["c"], label["a"])
    more = recording(tmp_path / "more.wav", ["bbbbbbbbbbdc"] * 6, np.random.default_rng(1))
    project.add(tmp_path / "more.wav")
    project.learn()
    truth, units = pd.concat([bird[1], more], ignore_index=True), sl.widgets.units(project).spans
    assert meanings(sl.find.units(project), truth)["U1"] == "b"
    assert meanings(units, truth)[label["c"]] == "c"
    assert sorted(units["label"].value_counts()) == [24 + 6, 24 + 48 + 6, 24 + 60]


def test_the_edits_that_format_1_kept_in_a_file_are_taken_in(project):
    vocabulary, transcript = project_units(project)
    transcript = replace(transcript, boxes=transcript.boxes + 0.004)  # It cut them otherwise.
    arrays = vars(vocabulary) | vars(transcript) | {"grid": json.dumps(asdict(vocabulary.grid))}
    np.savez(project.version.folder / "units.npz", **arrays)
    known = (transcript.table(vocabulary)["label"] != UNKNOWN).to_numpy()
    digest = hashlib.sha256(transcript.boxes[known].tobytes() + vocabulary.labels.tobytes())
    path = project.version.folder / f"unit-edits-1-{digest.hexdigest()[:16]}.json"
    path.write_text(json.dumps({"U1": list(range(1, 100)), "U7": list(range(100, 120))}))
    project.learn(refit=True)
    for _ in range(2):
        sizes = sl.widgets.units(project).spans["label"].value_counts()
        assert sizes.to_dict() == {"U1": 99, "U7": 20}
    assert len(project.annotations.history()) == 1


def test_sounds_of_new_recordings_join_the_named_type_and_are_annotated_on_request(
    project, tmp_path
):
    sl.widgets.units(project).name("U1", "chip")
    recording(tmp_path / "more.wav", ["abccd"], np.random.default_rng(1))
    project.add(tmp_path / "more.wav")
    project.learn()
    view = sl.widgets.units(project)
    first, *others = view.types()["types"]
    assert (first["name"], first["named"], first["count"], len(others)) == ("chip", 48, 50, 3)
    assert project.annotations.truth("more.wav").empty
    view.name("chip", "chip")
    assert project.annotations.truth("more.wav")["label"].tolist() == ["chip"] * 2


@pytest.mark.browser
def test_types_are_heard_merged_split_and_named(lab, project, tmp_path):
    view = lab.show(f"view = sl.widgets.units(sl.Project({str(project.path)!r})); view")
    types, press = view.locator(".sl-types .sl-card"), lab.page.keyboard.press
    expect(types).to_have_count(4)
    expect(view.locator(".sl-examples .sl-card")).to_have_count(8)

    types.nth(1).click()
    expect(view).to_have_attribute("data-playing", "")
    types.nth(2).click(modifiers=["Shift"])
    expect(types).to_have_count(3)
    expect(types.nth(1)).to_contain_text("× 48")  # noqa: RUF001
    press("s")
    expect(types).to_have_count(4)
    lab.settle()
    view.locator(".sl-examples .sl-card").nth(7).click()
    left_out = lab.value("view.selection.span[['recording', 'start']].iloc[0].tolist()")
    press("x")
    expect(view.get_by_role("button", name="Annotate all 23")).to_be_visible()

    press("Enter")
    lab.page.keyboard.type("<b>wren</b>\n")
    expect(types.nth(1).locator(".sl-verdict")).to_have_text("✓ <b>wren</b>")
    stored = project.annotations.truth()
    assert stored["label"].tolist() == ["<b>wren</b>"] * 23
    assert left_out not in stored[["recording", "start"]].to_numpy().tolist()
    lab.settle()
    view.screenshot(path=tmp_path / "units.png")

    press("Control+z")
    expect(types.nth(1).locator(".sl-verdict")).to_be_empty()
    assert project.annotations.table().empty
    lab.run("view.merge('U1', 'U2')")
    expect(types).to_have_count(3)
    expect(view.locator(".sl-problem")).to_be_hidden()
