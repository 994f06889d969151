"""Reading a file or folders again follows what changed, and keeps a person's corrections."""

import pytest
from sounds import noise, write

import slang_lab as sl
from slang_lab.spans import table


def listed(*rows):
    return "file,start,end,label\n" + "\n".join(rows)


def test_a_changed_file_is_followed_in_one_step(annotations, file, rows):
    annotations.read(file(listed("a,1,2,wren", "a,3,4,robin", "a,5,6,wren")), complete=True)
    before = annotations.table()
    annotations.read(file(listed("a,1,2,wren", "a,3,4,owl")), complete=True)
    assert rows(annotations.table(), "start", "label") == [(1, "wren"), (3, "owl")]
    assert annotations.table().id[0] == before.id[0]
    assert list(annotations.reviewed().labels) == [("owl", "wren")]
    annotations.undo()
    assert annotations.table().equals(before)


@pytest.mark.parametrize("replace", [None, True, False])
def test_a_correction_holds_though_the_file_moves_the_edges(annotations, file, rows, replace):
    annotations.read(file(listed("a,1,2,wren", "a,3,4,wren")))
    annotations.edit(1, label="robin")
    annotations.reject(table("a.wav", 3, 4, "wren"))
    annotations.read(file(listed("a,1.1,2,wren", "a,3.1,4,wren")), replace=replace)
    assert rows(annotations.table(), "start", "label") == [(1, "robin")]


def test_only_replace_reaches_recordings_that_left_the_file(annotations, file, capsys):
    annotations.read(file(listed("a,1,2,wren", "b,3,4,owl"), "t.csv"), complete=True)
    annotations.read(file(listed("night/c,1,2,fox"), "other/t.csv"))
    path = file(listed("a,1,2,wren"), "t.csv")
    annotations.read(path)
    assert "no longer in the file: 1" in capsys.readouterr().err
    annotations.read(path, replace=True, complete=True)
    assert annotations.labels() == ["fox", "wren"]
    assert list(annotations.reviewed().recording) == ["a.wav"]


def test_namesakes_and_other_columns_of_a_file_are_not_changes_to_it(annotations, file):
    text = "file,start,end,species,call\na,1,2,wren,alarm\n"
    for column in "species", "call":
        annotations.read(file(text, "anna/t.csv"), columns={"label": column})
    annotations.read(file(listed("a,5,6,owl"), "ben/t.csv"))
    assert annotations.labels() == ["alarm", "owl", "wren"]


def test_renamed_rows_still_follow_their_file(annotations, file, rows):
    annotations.read(file(listed("a,1,2,wern", "a,3,4,wern", "a,5,6,wern")), complete=True)
    annotations.rename("wern", "wren")
    annotations.delete(3)
    annotations.read(file(listed("a,1,2,wern", "a,3,4,owl", "a,5,6,wern")))
    assert rows(annotations.table(), "start", "label") == [(1, "wren"), (3, "owl")]


def test_replace_brings_back_what_was_only_deleted(annotations, file):
    annotations.read(path := file(listed("a,1,2,wren")))
    annotations.delete(annotations.table())
    annotations.read(path)
    assert annotations.table().empty
    annotations.read(path, replace=True)
    assert annotations.labels() == ["wren"]


def test_an_export_brings_back_new_edges_but_no_old_verdicts(annotations, tmp_path, rows):
    annotations.add(table("a.wav", [1, 3, 5], [2, 4, 6], "wren"))
    annotations.write(path := tmp_path / "out.csv")
    annotations.edit(2, end=4.2)
    annotations.reject(table("a.wav", 5, 6, "wren"))
    path.write_text(path.read_text().replace("1.0,2.0", "1.0,2.25"))
    annotations.read(path)
    assert rows(annotations.table(), "id", "end") == [(1, 2.25), (2, 4.2)]


def test_folder_labels_follow_clips_that_are_moved_or_renamed(tmp_path, rows):
    clips = tmp_path / "clips"
    for seed, name in enumerate(["dog/1", "dog/2", "cat/3", "cat/4", "cat/5", "cat/6"]):
        write(clips / f"{name}.wav", noise(1, seed=seed))
    project = sl.Project(tmp_path / "clips.slang")
    project.add(clips)
    annotations = project.annotations
    annotations.read_folders(complete=True)
    annotations.read_folders(level=2)
    annotations.edit(int(annotations.table("cat/3.wav", label="cat").id[0]), label="fox")
    for old, new in ("dog/2", "cat/2"), ("cat/4", "cat/purr"), ("cat/5", "5"):
        (clips / f"{old}.wav").rename(clips / f"{new}.wav")
    project.add(clips)
    annotations.read_folders(complete=True)
    found = annotations.table().groupby("recording").label.agg(set).to_dict()
    expected = {"dog/1": "dog", "dog/2": "cat", "cat/3": "fox", "cat/4": "cat", "cat/6": "cat"}
    assert found == {f"{name}.wav": {label, "clips"} for name, label in expected.items()}
    assert set(annotations.reviewed().recording) == set(found)
