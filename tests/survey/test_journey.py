"""From cards and a sheet to findings, in Python and with the commands, and then a second time."""

import io
import re
import shlex
import shutil
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from pages import downloads, words_of
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app

SHEET = "Folder;Site;Lat;Lon\nwood;{};48,40;2,70\nstream;Mill;48,42;2,66\nmeadow;Lea;48,38;2,75\n"
HOURS = 90 / 3600  # On each card.


@pytest.fixture
def songs(tmp_path, monkeypatch):
    """The true songs. Two cards are in, the third comes later, and the sheet has a slip."""
    chorus = sl.datasets.chorus()
    monkeypatch.chdir(tmp_path)
    for folder in "cards/wood", "cards/stream", "late/meadow":
        shutil.copytree(chorus.audio / Path(folder).name, folder)
    Path("sites.csv").write_text(SHEET.format("Oek"))
    return chorus.labels.query("label == 'warbler' and not recording.str.startswith('road')")


def are_songs(found, songs):
    pairs = found.reset_index().merge(songs, on="recording", suffixes=("", "_true"))
    is_near = abs(pairs["start"] + pairs["end"] - pairs["start_true"] - pairs["end_true"]) < 1
    return found.index.isin(pairs["index"][is_near])


def check(rates, songs, **sites):
    """Each searched site has its hours and about its true count, and no other has a row."""
    assert rates["hours"].tolist() == pytest.approx([HOURS] * len(sites))
    true = songs["recording"].str.split("/").str[0].value_counts()
    wanted = {site: true[folder] for site, folder in sites.items()}
    assert dict(zip(rates["site"], rates["count"], strict=True)) == pytest.approx(wanted, rel=0.6)


def test_in_python(songs):
    project = sl.Project("survey.slang")
    project.add("cards")
    project.learn(size=16)
    with pytest.warns(sl.SlangWarning, match="meadow"):
        project.metadata.read("sites.csv")
    project.clocks.set(zone="+01:00")
    detector = sl.Detector().fit(project, songs.query("recording.str.startswith('wood')")[:5])
    found = detector.predict(project, threshold=0.02)
    right = are_songs(sample := found[::2], songs)
    project.annotations.accept(sample[right])
    project.annotations.reject(sample[~right])
    checked = sl.survey.threshold(project, found)

    def rates(spans, by="site"):
        return sl.survey.rates(project, spans, by=by, threshold=checked)

    check(rates(found), songs, Mill="stream", Oek="wood")
    kept = found.drop(sample.index[~right])["score"] >= checked["threshold"].item()
    assert rates(found)["count"].sum() == kept.sum()
    assert rates(found, "sunrise")["count"].sum() == rates(found)["count"].sum()

    Path("sites.csv").write_text(SHEET.format("Oak"))
    project.add("late")
    project.learn()
    project.metadata.read("sites.csv")
    check(rates(found), songs, Mill="stream", Oak="wood")
    assert sl.survey.history(project, found).loc["Lea"].isna().all()
    project.metadata.undo()
    check(rates(found), songs, Mill="stream", Oek="wood")
    project.metadata.redo()
    project.clocks.set("meadow", zone="+01:00", shift="-1h")
    both = [found, detector.predict("late", threshold=0.02)]
    check(rates(both), songs, Lea="meadow", Mill="stream", Oak="wood")

    options = {"detections": both, "threshold": checked, "models": detector, "audio": False}
    page = sl.report(project, "r.html", sections=["detections", "settings"], **options)
    words, files = words_of(page), downloads(page)
    assert f"warbler: {rates(both)['count'].sum()} detections" in words
    assert "It finds warbler by templates from 5 examples" in words
    assert f"They count from a score of {checked['threshold'].item():.3g}." in words
    assert {"warbler-by-site.svg", "warbler-by-sunrise.svg", "history.csv"} < set(files)

    # A reader who has the audio, the page and the model gets the same tables.
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")
    detector.save("Detector.slangmodel")
    code = unescape(re.search(r"<pre>(.*?)</pre>", page.read_text("utf-8"), re.DOTALL)[1])
    code = code.replace('"AUDIO"', '["cards", "late"]')
    exec(code.replace('"again.html"', '"again.html", sections="detections", audio=False'), {})
    again = downloads(Path("again.html"))
    for name in "rates.csv", "rates-by-hour.csv", "history.csv":
        assert again[name] == files[name]


def test_with_the_commands(songs):
    def run(line):
        project = "" if line.startswith("predict") else " --project survey.slang"
        result = CliRunner().invoke(app, shlex.split(line + project), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout and pd.read_csv(io.StringIO(result.stdout))

    rates = "survey rates --by site --precision 0.9"
    songs.query("recording.str.startswith('wood')")[:5].to_csv("five.csv", index=False)
    run("analyze cards --size 16")
    with pytest.warns(sl.SlangWarning, match="meadow"):
        run("metadata sites.csv")
    for line in "clock --zone +1", "import five.csv", "train w.slangmodel":
        run(line)
    run("predict w.slangmodel cards --threshold 0.02 --output found.csv")
    run("import found.csv")
    sample = run("survey sample --count 12")
    sample.assign(correct=are_songs(sample, songs)).to_csv("checked.csv", index=False)
    run("import checked.csv")
    assert run("survey threshold")["precision"].item() >= 0.9
    check(run(rates), songs, Mill="stream", Oek="wood")
    assert run("survey rates --by sunrise")["hours"].sum() == pytest.approx(2 * HOURS)

    Path("sites.csv").write_text(SHEET.format("Oak"))
    run("analyze late")
    run("metadata sites.csv")
    check(run(rates), songs, Mill="stream", Oak="wood")
    assert run("survey history").set_index("site").loc["Lea"].isna().all()
    piped = run("predict w.slangmodel late --threshold 0.02 --heard late.heard.json")
    piped.to_csv("late.csv", index=False)
    run("import late.csv late.heard.json")
    check(run(rates), songs, Lea="meadow", Mill="stream", Oak="wood")
    run("undo")
    check(table := run(rates), songs, Mill="stream", Oak="wood")
    assert list(run("export"))[-2:] == ["clock_time", "site"]
    run("report r.html --precision 0.9 --section detections --no-clips")
    assert f"warbler: {table['count'].sum()} detections" in words_of(Path("r.html"))
