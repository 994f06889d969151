import io

import pandas as pd
import pytest
from planted import labels_of, query
from sounds import write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app


@pytest.fixture
def find(garden):
    def run(*arguments):
        arguments = ["find", *map(str, arguments), "--project", str(garden[0].path)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def table(text):
    rows = pd.read_csv(io.StringIO(text), keep_default_na=False)
    return rows.assign(recording=rows["recording"].str.removeprefix("'"))


def test_similar_pipes_safe_csv_that_serves_as_marks(garden, find, tmp_path):
    path = write(tmp_path / "up.wav", query("up").samples)
    text = find("similar", path, "-k", 6, "--sense", "sequence")
    assert labels_of(table(text), garden[1]) == ["up"] * 6
    assert "\n'=undated.wav," in text
    (tmp_path / "wrong.csv").write_text(text)
    others = find("similar", path, "-k", 6, "--wrong", tmp_path / "wrong.csv", "--tonal")
    assert "up" not in labels_of(table(others), garden[1])


def test_a_recording_is_the_same_query_by_name_or_by_path(garden, find):
    project, truth = garden
    row = truth.iloc[0]
    span = "--start", row.start, "--end", row.end
    by_name = find("similar", row.recording, *span)
    assert by_name == find("similar", project.audio(row.recording).path, *span)
    assert table(by_name)["start"].tolist() == pytest.approx(sl.find.similar(project, row)["start"])
    assert table(find("labels", row.recording, *span))["label"][0] == row.label


def test_where_and_patterns(garden, find):
    found = table(find("where", "--label", "animal", "--frequency", 0, 600, "--duration", 0, "inf"))
    assert found["label"].tolist() == ["dog"] * 6
    mined = table(find("patterns", "--top", 1, "--min-count", 3, "--alphabet", "timbre"))
    typed = table(find("where", mined["pattern"][0], "--mass", mined["mass"][0]))
    assert typed["start"].tolist() == mined["start"].tolist()
    assert find("where", "--level", 10, 20).startswith("recording,start,end,label,score")


def test_anomalies(garden, find):
    found = table(find("anomalies", "-k", 3, "--normal", "=undated.wav", "--duration", 0.5))
    expected = sl.find.anomalies(garden[0], ["=undated.wav"], k=3, duration=0.5)
    assert len(found) == 3
    assert found["start"].tolist() == pytest.approx(expected["start"])


def test_topics_and_units(garden, find):
    topics = table(find("topics", "-k", 4, "--window", 0.5))
    assert topics["T4"].tolist() == pytest.approx(sl.find.topics(garden[0], 4, window=0.5)["T4"])
    found = table(find("units", "--min-count", 3))
    assert len(found)
    assert found["label"].tolist() == sl.find.units(garden[0], min_count=3)["label"].tolist()


def test_events_are_piped_to_a_file_and_measured(garden, find, tmp_path):
    found, expected = find("events"), sl.measure(garden[0], sl.find.events(garden[0]))
    (tmp_path / "calls.csv").write_text(found, "utf-8")
    arguments = ["measure", str(tmp_path / "calls.csv"), "--project", str(garden[0].path)]
    measured = table(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert len(measured) > 5
    assert measured["peak_frequency"].tolist() == pytest.approx(expected["peak_frequency"], 0.02)
    odd = table(find("anomalies", "--among", tmp_path / "calls.csv", "-k", 3))
    wanted = sl.find.anomalies(garden[0], among=sl.find.events(garden[0]), k=3)
    assert odd["start"].tolist() == pytest.approx(wanted["start"], abs=0.001)
