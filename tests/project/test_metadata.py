import openpyxl
import pandas as pd
import pytest
from surveys import events, record, surveyed

import slang_lab as sl

NAMES = [
    "north/A1_20240501_060000.wav",
    "north/A1_20240513_060000.wav",
    "south/A10_20240501_060000.wav",
]


@pytest.fixture
def project(tmp_path):
    return surveyed(tmp_path, dict.fromkeys(NAMES, 1))


def read(project, text, **options):
    path = project.path.parent / "sites.csv"
    path.write_text(text, "utf-8")
    return project.metadata.read(path, **options)


def column(project, name="site"):
    return project.recordings[name].astype(object).fillna("").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "folder,site\nnorth,wood\nsouth,pond\n",
        "\ufeffSites of 2024\n\nFolder;Site;\r\nNorth\\;wood;\r\n;;\r\nsouth/; pond ;\r\n",
        "pattern\tsite\nA1_*\twood\nA10_*\tpond\n",
        "recorder,site\nA1,wood\nA10,pond\n",
        "File name,site\nD:\\north\\A1_20240501_060000.WAV,wood\nA1_20240513_060000,wood\n"
        "south/A10_20240501_060000.wav,pond\n",
    ],
)
def test_a_sheet_finds_its_recordings_by_any_key(project, text):
    assert read(project, text).empty
    assert column(project) == ["wood", "wood", "pond"]


def test_a_workbook_and_a_table_are_read_too(project, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Deployments"],
        ["folder", "site", "from"],
        ["north", 7, pd.Timestamp("2024-05-02")],
    ):
        book.active.append(row)
    book.save(tmp_path / "sites.xlsx")
    with pytest.warns(sl.SlangWarning, match="2 recordings"):
        project.metadata.read(tmp_path / "sites.xlsx")
    assert column(project) == ["", 7, ""]
    project.metadata.read(
        pd.DataFrame({"depth": [1.5, 2, None]}, pd.Index(NAMES, name="recording"))
    )
    assert column(project, "depth") == [1.5, 2, ""]


def test_numbers_are_numbers_and_codes_stay_text(project):
    read(
        project,
        "folder;Lat;Long;height;code;plot;duration\n"
        "north;48,5;2°30'W;1,5;007;1.1;5\nsouth;12 15 S;3E0;2;8;1.10;5",
    )
    row = project.recordings.iloc[0]
    assert row[["latitude", "longitude", "height", "code", "plot"]].tolist() == [
        48.5,
        -2.5,
        1.5,
        "007",
        "1.1",
    ]
    assert (row["duration"], row["sheet_duration"], column(project, "latitude")[2]) == (
        60,
        5,
        -12.25,
    )


@pytest.mark.parametrize(
    "dates", [("2024-05-01", "2024-05-13"), ("1/5/2024", "13/5/2024"), ("5/1/24", "May 13, 2024")]
)
def test_a_recorder_that_moved_has_a_site_for_each_date(project, dates):
    first, moved = dates
    text = f"recorder;site;from;to\nA1;hill;{moved};\nA1;wood;{first};{moved}\nA10;pond;;{first}"
    read(project, text, day_first=False if "May" in moved else None)
    assert column(project) == ["wood", "hill", "pond"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folder,site,from\nnorth,wood,01/05/2024", "line 2.*day or the month first"),
        ("folder,site,from\nnorth,wood,May", "line 2.*not a date"),
        ("folder,site\nnorth,wood\nnorth,pond", "line 3.*site differs"),
        ("folder,lat\nnorth,148", "line 2.*latitude"),
        ("folder,site\neast,wood", "No row fits"),
        ("who,site\nAB,wood", "No column"),
        ("folder,site", "no rows"),
        ("", "no table"),
    ],
)
def test_a_sheet_that_is_unclear_changes_nothing(project, text, message):
    with pytest.raises(sl.SlangError, match=message):
        read(project, text)
    assert project.metadata.columns == []


def test_what_found_no_partner_is_listed_and_later_cards_are_described(project, tmp_path):
    with pytest.warns(sl.SlangWarning, match="1 row .'east'. or 1 recording"):
        lonely = read(project, "folder,site\nnorth,wood\neast,moor")
    assert lonely.to_numpy().tolist() == [["row", "east"], ["recording", NAMES[2]]]
    project.add(record(tmp_path / "east", {"x.wav": 1}))
    assert column(project) == ["wood", "wood", "", "moor"]


def test_edits_share_the_history_of_annotations_and_outlive_a_restart(project):
    read(project, "folder,site,soil\nnorth,wood,clay\nsouth,pond,mud")
    project.metadata.set(NAMES[0], site="glade")
    read(project, "folder,site,soil\nnorth,wood,clay\nsouth,pond,mud")
    assert column(project) == ["glade", "wood", "pond"]
    project.annotations.add(events({NAMES[0]: [1]}))
    read(project, "folder,site\nnorth,oak\nsouth,pond")
    again = sl.Project(project.path)
    assert again.metadata.columns == ["site"]
    assert again.metadata.undo() == "read metadata from sites.csv"
    assert (column(again)[0], column(again, "soil")[0], len(again.annotations.table())) == (
        "glade",
        "clay",
        1,
    )
    again.annotations.undo(), again.annotations.undo()
    assert column(again)[0] == "wood"
    assert again.annotations.table().empty
    assert again.metadata.redo() == "set site"
    assert column(again)[0] == "glade"


def test_columns_come_from_names_and_choose_what_is_searched(project):
    project.metadata.set("{site}/{recorder}_*")
    assert column(project, "recorder") == ["A1", "A1", "A10"]
    assert sl.find.where(project, metadata={"site": "south"})["recording"].tolist() == NAMES[2:]
    with pytest.raises(sl.SlangError, match="no site 'west'"):
        sl.find.where(project, metadata={"site": ["south", "west"]})
    project.metadata.set(site=None)
    assert project.metadata.columns == ["recorder"]


def test_clocks_are_given_shifted_and_reset(tmp_path):
    project = surveyed(
        tmp_path, {"t10.wav": 1, "t9.wav": 2, "x/310324-0130.wav": 1, "x/310324-0330.wav": 1}
    )

    def clocks():
        table = project.recordings.set_index("recording")
        return table["started_at"].dt.strftime("%d %H:%M").fillna("").to_dict(), table[
            "utc_offset"
        ].tolist()

    project.clocks.set("t*", started_at="2024-05-18 23:59")
    project.clocks.set("x", pattern="%d%m%y-%H%M", zone="Europe/Paris")
    for _ in range(2):
        project.clocks.set("t9.wav", shift="-1h")
    project.add(tmp_path / "cards")
    times, offsets = clocks()
    assert (times["t9.wav"], times["t10.wav"], times["x/310324-0330.wav"]) == (
        "18 22:59",
        "19 00:01",
        "31 03:30",
    )
    assert offsets[2:] == [1, 2]
    with pytest.raises(sl.SlangError, match="holds no time"):
        project.clocks.set(pattern="%d%m%y-%H%M")
    with pytest.raises(sl.SlangError, match="zone is a name"):
        project.clocks.set(zone="Paris")
    project.clocks.reset()
    assert set(clocks()[0].values()) == {""}
    project.annotations.undo()
    assert clocks()[0] == times
