import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from clips import folders
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, ProjectError
from slang_lab.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def table(result, **options):
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), **options)


@pytest.fixture(scope="module")
def model(taught, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "notes.slangmodel"
    scores = table(run("train", path, "--project", taught.path, "--evaluate"), index_col="label")
    assert scores.f1_low["(all)"] < scores.f1["(all)"] == 1
    return path


@pytest.mark.filterwarnings("ignore:Skipped")
def test_predict_pipes_csv_and_names_every_bad_file(model, new_clips, tmp_path):
    for name in ("a.wav", "b.wav"):
        (tmp_path / name).touch()
    result = run("predict", model, tmp_path, new_clips)
    assert table(result).label.tolist() == folders(table(result))
    assert "a.wav: the file is empty" in result.stderr
    assert "b.wav: the file is empty" in result.stderr
    assert table(run("predict", model, new_clips, "--threshold", 1)).empty


def test_raven_output_reads_back_as_a_models_labels(model, new_clips, tmp_path):
    raven = table(run("predict", model, new_clips, "--format", "raven"), sep="\t")
    assert raven["Begin Time (s)"][1] == 2.4
    run("predict", model, new_clips, "--output", f"{tmp_path}/out/", "--format", "raven")
    assert len(list(tmp_path.glob("out/*/*.selections.txt"))) == 9
    with pytest.raises(InputError, match="--overwrite"):
        run("predict", model, new_clips, "--output", tmp_path / "out", "--format", "raven")
    nothing = run("predict", model, new_clips, "--format", "raven", "--threshold", 1)
    assert list(table(nothing, sep="\t")) == list(raven)
    project = sl.Project(tmp_path / "p.slang")
    project.add(new_clips)
    project.annotations.read(tmp_path / "out")
    spans = project.annotations.table()
    assert spans.label.tolist() == folders(spans) == raven.Label.tolist()
    assert project.annotations.truth().empty


def test_nothing_is_overwritten_unasked(model, taught, new_clips, tmp_path):
    audio, output = shutil.copy(new_clips / "whistle/0.wav", tmp_path), tmp_path / "out.csv"
    output.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        run("predict", model, audio, "--output", output)
    with pytest.raises(InputError, match="one of the inputs"):
        run("predict", model, audio, "--output", audio, "--format", "csv", "--overwrite")
    with pytest.raises(ProjectError, match="would be lost"):
        run("train", output, "--project", taught.path)
    assert output.read_text() == "mine"
    run("predict", model, audio, "--output", output, "--overwrite")
    assert pd.read_csv(output).label.tolist() == ["whistle"]


@pytest.mark.slow
def test_events_train_a_detector(taught, new_clips, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(taught.path.parent / "audio")
    project.learn("general", size=32)
    names = [f"whistle/{take}.wav" for take in range(8) for _ in range(2)]
    project.annotations.add(sl.spans.table(names, [0.5, 1.6] * 8, [0.8, 1.9] * 8, "whistle"))
    run("train", tmp_path / "m", "--project", project.path, "--complete")
    raven = table(run("predict", tmp_path / "m", new_clips, "--format", "raven"), sep="\t")
    assert raven["Begin Path"].str.contains("whistle").all()
    assert raven["File Offset (s)"].tolist() == pytest.approx([0.5, 1.6] * 3, abs=0.15)


@pytest.mark.parametrize("format", ["csv", "raven"])
def test_paths_are_absolute_only_on_request(model, new_clips, format):
    def is_absolute(*options):
        found = run("predict", model, new_clips, "--format", format, *options)
        paths = table(found)["path"] if format == "csv" else table(found, sep="\t")["Begin Path"]
        return {Path(each).is_absolute() for each in paths}

    assert (is_absolute(), is_absolute("--full-paths")) == ({False}, {True})


def test_compare_prints_a_row_per_method(taught):
    options = ["--method", "gmm-hmm", "--folds", 2, "--groups", "recording"]
    found = table(result := run("compare", "--project", taught.path, *options))
    assert "recordings was held out" in result.stderr
    assert found[["method", "accuracy"]].to_numpy().tolist() == [["gmm-hmm", 1]]
