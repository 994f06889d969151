import pytest
from sounds import noise, write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.cli import app

HEADER = "file,start,end,label\n"
TWO = HEADER + "a.wav,1,2,wren\na.wav,3,4,robin\n"


@pytest.fixture
def sites(tmp_path):
    """A project with north/1.wav, south/1.wav and south/2.wav."""
    for seed, name in enumerate(["north/1.wav", "south/1.wav", "south/2.wav"]):
        write(tmp_path / "card" / name, noise(5, seed=seed))
    project = sl.Project(tmp_path / "sites.slang")
    project.add(tmp_path / "card")
    return project


def test_reading_again_adds_nothing_and_keeps_corrections(annotations, file, rows):
    path = file(TWO + "b.wav,5,6,owl\nb.wav,7,8,fox\n")
    annotations.read(path, complete=True)
    annotations.read(path, complete=True)
    assert len(annotations.history()) == 1
    wren, robin, *_ = annotations.table().id
    annotations.edit(wren, end=2.5)
    annotations.delete(robin)
    annotations.rename("owl", "tawny owl")
    annotations.reject(annotations.table(label="fox"))
    revision = annotations.revision
    annotations.read(path, complete=True)
    assert annotations.revision == revision
    assert rows(annotations.table(), "end", "label") == [(2.5, "wren"), (6, "tawny owl")]


def test_an_undone_import_can_be_read_again(annotations, file):
    annotations.read(file(TWO))
    annotations.undo()
    annotations.read(file(TWO))
    assert len(annotations.table()) == 2


def test_replace_follows_a_corrected_file(annotations, file, capsys):
    annotations.read(file(TWO), complete=True)
    corrected = file(TWO.replace("robin", "owl"))
    annotations.read(corrected, replace=False)
    assert "no longer in the file: 1" in capsys.readouterr().err
    annotations.read(corrected, complete=True, replace=True)
    assert annotations.labels() == ["owl", "wren"]
    assert list(annotations.reviewed().labels) == [("owl", "wren")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("z.wav,1,2,owl", "bad.csv, line 4: There is no recording 'z.wav'"),
        ("z.wav,,,", "bad.csv, line 4: There is no recording 'z.wav'"),
        ("a.wav,100,101,owl", "bad.csv, line 4: 100 to 101 s runs past the end of a.wav"),
        ("a.wav,2,1,owl", "bad.csv, line 4: it ends at 1 s"),
        (",1,2,owl", "bad.csv, line 4: it names no recording"),
        ("x/b.wav,1,2,owl", "line 4: 'x/b.wav' is in another folder"),
    ],
)
def test_an_import_is_all_or_nothing(annotations, file, row, message):
    with pytest.raises(InputError, match=message):
        annotations.read([file(TWO, "good.csv"), file(TWO + row, "bad.csv")], complete=True)
    assert annotations.history().empty


def test_complete_covers_the_recordings_that_the_file_speaks_of(annotations, file, rows):
    annotations.read(file(TWO), recording="night/c.wav")
    assert annotations.reviewed().empty
    annotations.read(file(TWO + "b.wav,,,\n"), recording="night/c.wav", complete=True)
    annotations.read(file("", "c.txt"), complete=["owl"])
    assert rows(annotations.reviewed(), "recording", "start", "end", "labels") == [
        ("a.wav", 0, 60, ("robin", "wren")),
        ("b.wav", 0, 60, ("robin", "wren")),
        ("night/c.wav", 0, 60, ("owl",)),
    ]
    with pytest.raises(InputError, match="has no labels"):
        annotations.read(file("", "c.txt"), complete=True)


def test_a_model_that_found_nothing_proves_nothing(annotations, file):
    path = file("Start (s),End (s),Common name,Confidence\n", "a.BirdNET.results.csv")
    with pytest.raises(InputError, match="a model's detections"):
        annotations.read(path, complete=["owl"])


def test_detections_become_truth_only_when_asked(annotations, file):
    path = file("file,start,end,label,confidence\na.wav,58,61,owl,0.7\n")
    with pytest.raises(InputError, match="a model's detections"):
        annotations.read(path, complete=True)
    annotations.read(path)
    assert annotations.truth().empty
    annotations.read(path, origin="import", complete=True)
    assert list(annotations.table().end) == list(annotations.truth().end) == [60]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("D:\\survey\\South\\1.WAV", "south/1.wav"),
        ("card/north/1.wav", "north/1.wav"),
        ("2", "south/2.wav"),
        ("2.flac", "south/2.wav"),
        ("north/1", "north/1.wav"),
    ],
)
def test_a_recording_is_found_by_the_end_of_its_path(sites, file, written, meant):
    sites.annotations.read(file(f"{HEADER}{written},1,2,x"))
    assert list(sites.annotations.table().recording) == [meant]


def test_a_doubtful_recording_is_never_guessed(sites, file, tmp_path):
    namesake = write(tmp_path / "old/south/2.wav", noise(5, seed=9))
    causes = {"1.wav": "could be", "east/2.wav": "another folder", namesake: "is not the project's"}
    for written, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            sites.annotations.read(file(f"{HEADER}{written},1,2,x"))
    with pytest.raises(InputError, match="Give recording="):
        sites.annotations.read(file("1\t2\tx"))


def test_a_folder_of_files_named_after_their_recordings(sites, file, rows, tmp_path):
    file("1\t2\twren", "card/north/1.Table.1.selections.txt")
    file("1\t2", "card/south/1.wav.txt")
    file("Gain: medium", "card/CONFIG.TXT")
    with pytest.warns(SlangWarning, match="CONFIG.TXT"):
        sites.annotations.read(tmp_path / "card", label="owl", complete=True)
    found = rows(sites.annotations.table(), "recording", "label")
    assert found == [("north/1.wav", "wren"), ("south/1.wav", "owl")]
    assert set(sites.annotations.reviewed().labels) == {("owl", "wren")}


def test_whole_recordings_are_labelled_from_folders_or_a_table(sites, file, rows, tmp_path):
    sites.add(write(tmp_path / "card/loose.wav", noise(1)))
    sites.add(noise(1), sample_rate=8000)
    sites.annotations.read_folders()
    assert rows(sites.annotations.table(), "end", "label") == [(5, "north"), *[(5, "south")] * 2]
    sites.annotations.read(file('filename\tevent_labels\nloose.wav\t"Dog,Cat"\n'))
    assert rows(sites.annotations.table("loose.wav"), "end", "label") == [(1, "Dog"), (1, "Cat")]


def test_times_of_day_are_never_taken_for_elapsed_time(project, annotations, file, rows, tmp_path):
    project.add(write(tmp_path / "20240518_235800.wav", noise(1800, rate=100), 100))
    path = file("start,end,label\n23:59,0:01,owl\n", "20240518_235800.csv")
    with pytest.raises(InputError, match="line 2: its times could be times of day"):
        annotations.read(path)
    annotations.read(path, time_of_day=True)
    path.write_text("start,duration,label\n00:00:10.5,2,fox\n")
    annotations.read(path, time_of_day=True, replace=False)
    annotations.read(path, time_of_day=False, replace=False)
    assert rows(annotations.table(), "start", "end") == [(10.5, 12.5), (60, 180), (130.5, 132.5)]
    with pytest.raises(InputError, match="does not say when it began"):
        annotations.read(path, recording="a.wav", time_of_day=True)


def test_labels_that_only_look_different_are_one(annotations, file, capsys):
    labels = ["me\u0301sange bleue", "mésange\xa0bleue ", "Mésange bleue"]
    annotations.read(file(HEADER + "".join(f"a,{n},9,{x}\n" for n, x in enumerate(labels))))
    assert annotations.labels() == ["Mésange bleue", "mésange bleue"]
    assert "look alike" in capsys.readouterr().err


def test_the_commands_import_and_export(project, file, tmp_path):
    def run(*words):
        words = [*map(str, words), "--project", str(project.path)]
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    path = file("von;bis;Art\n1,5;2;dog\n3;4;rain\n")
    columns = [f"--column={each}" for each in ("start=von", "end=bis", "label=Art")]
    run("import", path, "--recording", "b.wav", "--complete-for", "dog", *columns)
    assert list(project.annotations.reviewed().labels) == [("dog",)]
    assert run("export", "--label", "animal").splitlines()[1:] == ["b.wav,1.5,2.0,dog,,,,,import"]
    run("export", tmp_path / "out.rttm", "--clips", tmp_path / "clips")
    assert (tmp_path / "out.rttm").read_text().startswith("SPEAKER b 1 1.5 0.5 <NA> <NA> dog")
    assert (tmp_path / "clips/rain/b_3.000-4.000.wav").exists()
