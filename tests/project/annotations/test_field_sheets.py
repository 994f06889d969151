"""Sheets as they come back from the field or from checking, and cards that reuse names."""

import numpy as np
import openpyxl
import pytest
from sounds import write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.cli import app
from slang_lab.spans import table

CHECKED = (
    "Start (s),End (s),Common name,Confidence,File,Correct?\n"
    "0,3,Wren,0.8,a.wav,{}\n3,6,Robin,0.3,a.wav,No\n6,9,Owl,0.5,a.wav,\n"
)


@pytest.fixture
def cards(tmp_path):
    """A project of north/1.wav, and south/1.wav, which is not in it yet."""
    for seed, card in enumerate(["north", "south"]):
        write(tmp_path / card / "1.wav", np.random.default_rng(seed).normal(0, 0.1, 24_000), 8000)
    project = sl.Project(tmp_path / "cards.slang")
    project.add(tmp_path / "north")
    return project


def test_checked_detections_become_truth_rejections_or_stay_guesses(annotations, file, rows):
    for _ in range(2):
        annotations.read(file(CHECKED.format("yes")))
        assert rows(annotations.table(), "label", "origin") == [
            ("Wren", "import"),
            ("Owl", "BirdNET"),
        ]
        assert list(annotations.rejections().label) == ["Robin"]
    assert len(annotations.history()) == 1
    annotations.read(file(CHECKED.format("no")))
    assert annotations.truth().empty
    annotations.read(file(CHECKED.format("yes")))
    assert list(annotations.truth().label) == ["Wren"]
    with pytest.raises(InputError, match="line 2: its Correct\\?, 'maybe', is neither"):
        annotations.read(file(CHECKED.format("maybe")))


def test_a_files_verdict_never_overrules_a_person(annotations, file):
    annotations.accept(table("a.wav", 3, 6, "Robin"))
    annotations.reject(table("a.wav", 0, 3, "Wren"))
    annotations.read(file(CHECKED.format("yes")), replace=True)
    assert list(annotations.truth().label) == ["Robin"]
    assert list(annotations.rejections().label) == ["Wren"]


def test_an_absence_is_not_a_presence(annotations, file, rows):
    annotations.read(file("File,Species,Present\na.wav,wren,1\nb.wav,wren,0\n"))
    assert rows(annotations.truth()) == [("a.wav", 0, 60, "wren")]
    assert rows(annotations.rejections()) == [("b.wav", 0, 60, "wren")]


def test_properties_named_like_verdicts_round_trip(annotations, tmp_path, rows):
    annotations.add(table("a.wav", 1, 2, "wren", correct="no"))
    annotations.write(tmp_path / "out.csv")
    annotations.undo()
    annotations.read(tmp_path / "out.csv")
    assert rows(annotations.truth(), "label", "correct") == [("wren", "no")]


@pytest.mark.parametrize(("scores", "true"), [((81, 34), 0), ((3, 5), 2), ((100, 100), 2)])
def test_percentages_are_a_models_and_ratings_a_persons(annotations, file, scores, true):
    text = "file,start,end,species,confidence\na.wav,0,3,wren,{}\na.wav,3,6,owl,{}\n"
    annotations.read(file(text.format(*scores)))
    assert len(annotations.truth()) == true


def test_a_bat_sheet_tells_manual_from_automatic(annotations, file, rows):
    header = "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,TIME,AUTO ID*,MANUAL ID\n"
    lines = "D:,,a.wav,0,0,5,21:00:00,PIPPIP,\nD:,,b.wav,0,0,5,21:05:00,PIPPIP,PIPPYG\n"
    annotations.read(file(header + lines))
    assert rows(annotations.table(), "end", "label", "origin") == [
        (5, "PIPPIP", "Kaleidoscope"),
        (5, "PIPPYG", "import"),
    ]


def test_a_band_that_may_be_in_kilohertz_is_refused(annotations, file, rows):
    text = "file,start,end,label,bottom.freq{0},top.freq{0}\na.wav,1,2,wren,1.2,3.5\n"
    with pytest.raises(InputError, match="hertz or kilohertz"):
        annotations.read(file(text.format("")))
    annotations.read(file(text.format(" (kHz)")))
    assert rows(annotations.table(), "low", "high") == [(1200, 3500)]


def test_merged_cells_count_in_each_of_their_rows(annotations, tmp_path, rows):
    book = openpyxl.Workbook()
    for row in (["File", "Start", "End", "Species"], ["a.wav", 1, 2, "wren"], [None, 3, 4]):
        book.active.append(row)
    book.active.merge_cells("A2:A5")
    book.active.merge_cells("D2:D3")
    book.save(tmp_path / "sheet.xlsx")
    annotations.read(tmp_path / "sheet.xlsx")
    assert rows(annotations.table()) == [("a.wav", 1, 2, "wren"), ("a.wav", 3, 4, "wren")]


def test_a_folder_with_usual_file_names_and_an_empty_note(annotations, file, rows):
    file("1\t2\twren\n", "tables/a labels.txt")
    file("3\t4\towl\n", "tables/b_selections.txt")
    with pytest.warns(SlangWarning, match="notes.txt"):
        annotations.read(file("", "tables/notes.txt").parent)
    assert rows(annotations.table()) == [("a.wav", 1, 2, "wren"), ("b.wav", 3, 4, "owl")]
    with pytest.raises(InputError, match="named after none"):
        annotations.read(file("1\t2\twren\n", "a_2.txt"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1.txt", "1\t2\towl\n"),
        ("all.csv", "file,start,end,label\n1.wav,1,2,owl\n"),
        ("all.csv", "file,start,end,label\n1,1,2,owl\n"),
    ],
)
def test_labels_beside_another_card_never_land_on_this_one(cards, file, name, text):
    with pytest.raises(InputError, match="is not the project's"):
        cards.annotations.read(file(text, f"south/{name}"))
    cards.annotations.read(file(text, f"north/{name}"))
    assert list(cards.annotations.table().recording) == ["1.wav"]


def test_a_folder_export_of_clashing_names_reads_back(cards, tmp_path, rows):
    cards.add(tmp_path / "south")
    spans = table(["1.wav", "south/1.wav"], [1, 1], 2, ["wren", "owl"])
    cards.annotations.write(f"{tmp_path}/out/", spans, format="audacity")
    cards.annotations.read(tmp_path / "out")
    assert rows(cards.annotations.table()) == rows(spans)


def test_an_export_and_import_never_make_detections_true(annotations, tmp_path):
    annotations.add(table("a.wav", 1, 2, "wren"))
    annotations.add(table("a.wav", 5, 6, "owl", 0.5), origin="BirdNET")
    with pytest.warns(SlangWarning, match="1 are left out. Ask with origin='BirdNET'"):
        annotations.write(tmp_path / "a.txt")
    annotations.read(tmp_path / "a.txt")
    assert list(annotations.truth().label) == ["wren"]
    assert annotations.text(format="audacity", origin="BirdNET").split()[2:] == ["owl"]


def test_a_mistyped_label_leaves_an_earlier_export_alone(annotations, tmp_path):
    annotations.add(table("a.wav", 1, 2, "wren"))
    annotations.write(tmp_path / "out.csv", label="wren")
    with pytest.raises(InputError, match=r"no label 'wrne'. Try 'wren'"):
        annotations.write(tmp_path / "out.csv", label="wrne")
    assert "wren" in (tmp_path / "out.csv").read_text()


def test_an_empty_export_claims_only_what_was_reviewed_for_its_label(annotations, tmp_path):
    annotations.mark_reviewed("a.wav", 0, None, "owl")
    annotations.mark_reviewed("b.wav", 0, None, "fox")
    annotations.write(tmp_path / "out.tsv", label="owl")
    assert (tmp_path / "out.tsv").read_text().split()[4:] == ["a.wav"]


def test_more_clips_join_the_list_of_earlier_ones(annotations, tmp_path):
    for label in ("=wren", "owl", "owl"):
        annotations.write_clips(tmp_path / "clips", table("a.wav", 1, 2, label))
    clips = sl.Project(tmp_path / "clips.slang")
    clips.add(tmp_path / "clips")
    clips.annotations.read(tmp_path / "clips" / "clips.csv")
    assert sorted(clips.annotations.table().label) == ["=wren", "owl"]
    assert len((tmp_path / "clips" / "clips.csv").read_text().splitlines()) == 3


def test_hits_need_a_label_to_be_accepted(annotations):
    with pytest.raises(InputError, match="need a label"):
        annotations.accept(table("a.wav", 1, 2, score=0.5))


def test_the_command_says_how_to_type_a_suggested_option(project, file):
    path = file("1\t2\tm\xe9sange\n".encode("cp1252"), "a.txt")
    result = CliRunner().invoke(app, ["import", str(path), "--project", str(project.path)])
    assert str(result.exception).endswith("On the command line: --encoding NAME.")
