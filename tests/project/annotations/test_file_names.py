"""Labels land only on the sound that they are for, and exports tell nothing of this computer."""

import pandas as pd
import pytest
from sounds import noise, write

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.annotations.formats import ENDINGS
from slang_lab.spans import table

HEADER = "file,start,end,label\n"


@pytest.fixture
def north(tmp_path):
    """A project of survey/north/may/1.wav, as "1.wav". The south's namesake is not in it."""
    for seed, site in enumerate(["north", "south"]):
        write(tmp_path / "survey" / site / "may/1.wav", noise(3, seed=seed))
    project = sl.Project(tmp_path / "north.slang")
    project.add(tmp_path / "survey/north/may")
    return project


@pytest.mark.parametrize(
    "written",
    [
        "may/1.wav",
        r"D:\survey\North\May\1.WAV",
        r"E:\1.wav",
        "/mnt/copy/may/1",
        "../may/1.wav",
        "/Volumes/SD/1.wav",
    ],
)
def test_a_path_that_agrees_is_taken(north, file, written):
    north.annotations.read(file(f"{HEADER}{written},1,2,owl", "tables/t.csv"))
    assert list(north.annotations.table().recording) == ["1.wav"]


@pytest.mark.parametrize(
    "written",
    [
        "june/1.wav",
        "south/may/1.wav",
        r"D:\x\south\may\1.wav",
        "/survey/east/may/1.wav",
        "C:/north/june/1.wav",
        "C:/may/later/1.wav",
    ],
)
def test_a_path_that_disagrees_is_refused_unless_names_are_trusted(north, file, written):
    path = file(f"{HEADER}{written},1,2,owl", "tables/t.csv")
    with pytest.raises(InputError, match=r"another folder.*by_name=True"):
        north.annotations.read(path)
    north.annotations.read(path, by_name=True)
    assert list(north.annotations.table().recording) == ["1.wav"]


def test_a_path_that_agrees_shows_that_another_does_not(north, file, tmp_path):
    north.add(write(tmp_path / "survey/north/may/2.wav", noise(3, seed=7)))
    with pytest.raises(InputError, match=r"line 3: 'D:/june/2.wav' is in another folder"):
        north.annotations.read(file(f"{HEADER}D:/may/1.wav,1,2,owl\nD:/june/2.wav,1,2,owl"))


def test_two_files_never_land_on_one_recording(north, file):
    with pytest.raises(InputError, match="are different files"):
        north.annotations.read(file(f"{HEADER}x/1,1,2,owl\ny/1,1,2,owl"), by_name=True)


@pytest.mark.parametrize("folder", ["south/may/labels", "south/labels", "south"])
def test_labels_near_another_sites_audio_are_for_that(north, file, tmp_path, folder):
    path = file("1\t2\towl\n", f"survey/{folder}/1.txt")
    with pytest.raises(InputError, match="is not the project's"):
        north.annotations.read(path)
    north.annotations.read(file("1\t2\towl\n", f"survey/{folder.replace('south', 'north')}/1.txt"))
    assert list(north.annotations.table().recording) == ["1.wav"]


def test_labels_in_a_tree_of_their_own_go_by_its_folders(tmp_path, file):
    for seed, site in enumerate(["north", "south"]):
        write(tmp_path / "audio" / site / "1.wav", noise(3, seed=seed))
    project, path = sl.Project(tmp_path / "p.slang"), file("1\t2\towl\n", "labels/south/1.txt")
    project.add(tmp_path / "audio/north")
    with pytest.raises(InputError, match="is not the project's"):
        project.annotations.read(path)
    project.add(tmp_path / "audio/south")
    project.annotations.read(path)
    assert list(project.annotations.table().recording) == ["south/1.wav"]


def test_labels_for_a_file_that_was_edited_never_land_on_its_old_sound(north, file, tmp_path):
    audio = write(tmp_path / "survey/north/may/1.wav", noise(2, seed=5))
    elsewhere, beside = (
        file(f"{HEADER}1.wav,1,2,owl", f"{folder}/t.csv") for folder in ("x", "survey/north/may")
    )
    for _ in range(2):  # Before the new file is added, and after.
        for path in elsewhere, beside:
            with pytest.raises(InputError, match="by_name=True"):
                north.annotations.read(path)
        north.add(audio.parent)
    north.annotations.read(file("1\t2\towl\n", "survey/north/may/1.txt"))
    north.annotations.read(file(f"{HEADER}{audio},0,1,fox"))
    assert list(north.annotations.table().recording) == [north.recordings.recording[1]] * 2


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("INDIR,FOLDER,IN FILE", r"D:\survey,{}\may,1.wav"),
        ("file,subfolder,directory", "1.wav,may,{}/"),
        ("path,file", "{}/may,1.wav"),
        ("recording,path", "1.wav,/x/{}/may/1.wav"),
        ("folder,file", "{0},{0}/may/1.wav"),
    ],
)
def test_every_folder_column_counts(north, file, tmp_path, rows, header, cells):
    north.add(tmp_path / "survey/south/may")
    lines = [f"{cells.format(site)},1,2,{site}" for site in ("north", "south")]
    north.annotations.read(file("\n".join([f"{header},start,end,label", *lines]), "t/t.csv"))
    found = rows(north.annotations.table(), "recording", "label")
    assert found == list(zip(north.recordings.recording, ["north", "south"], strict=True))


def test_detections_from_a_swapped_card_are_refused(north, file, tmp_path):
    north.add(tmp_path / "survey/south/may")
    own, other = (each.fingerprint for each in north.all_recordings())
    text = "recording,start,end,label,fingerprint\n1.wav,1,2,owl,{}"
    with pytest.raises(InputError, match="found in another sound"):
        north.annotations.read(file(text.format(other), "t/t.csv"))
    north.annotations.read(file(text.format(own), "t/t.csv"))
    assert list(north.annotations.table().columns)[-1] == "id"


@pytest.mark.parametrize("format", ENDINGS)
def test_no_export_holds_a_full_path(north, tmp_path, format):
    outside = str(tmp_path / "survey/south/may/1.wav")
    spans = table("1.wav", [1, 1], 2, "owl", path=["", outside], INDIR=str(tmp_path / "survey"))
    spans = north.annotations.write_clips(tmp_path / "out/clips", spans)
    north.annotations.write(f"{tmp_path}/out/", spans, format=format)
    tables = [path for path in (tmp_path / "out").rglob("*.*") if path.suffix != ".wav"]
    assert len(tables) == 3
    assert not [path for path in tables if tmp_path.name in path.read_text("utf-8")]
    if format in ("csv", "raven"):
        north.annotations.write(tmp_path / "full.txt", spans, format=format, full_paths=True)
        assert outside in (tmp_path / "full.txt").read_text("utf-8")


@pytest.mark.parametrize("place", ["survey", "survey/south/may", "elsewhere"])
def test_a_raven_table_finds_its_audio_and_reads_back(north, tmp_path, rows, place):
    north.add(tmp_path / "survey/south/may")
    spans = table(north.recordings.recording, [1, 0.5], 2, "owl")
    north.annotations.write(path := tmp_path / place / "all.selections.txt", spans)
    written = pd.read_csv(path, sep="\t")
    assert list(written["Begin File"]) == ["1.wav"] * 2
    if place != "elsewhere":
        for stated, each in zip(written["Begin Path"], north.all_recordings(), strict=True):
            assert (path.parent / stated).samefile(each.path)
    north.annotations.read(path)
    assert rows(north.annotations.table()) == rows(spans)


def test_clips_are_not_added_as_recordings(north, tmp_path):
    north.annotations.write_clips(tmp_path / "survey/north/may/clips", table("1.wav", 1, 2, "owl"))
    north.add(tmp_path / "survey/north/may")
    assert list(north.recordings.recording) == ["1.wav"]
