import io

import numpy as np
import pandas as pd
import pytest
from surveys import events, surveyed
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app
from slang_lab.metrics.sampled_precision import (
    VerdictSample,
    across_bands,
    lowest_reaching,
    shuffled,
)

WOOD, POND = "wood/20240501_030000.wav", "pond/20240502_030000.wav"


def population(generator, count):
    """Mostly low scores, which are mostly wrong, as a detector gives."""
    scores = 0.1 + 0.9 * generator.beta(0.6, 1.6, count)
    return scores, generator.random(count) < 1 / (1 + np.exp((0.45 - scores) * 10))


@pytest.mark.parametrize("design", ["bands", "random", "top"])
def test_intervals_cover_the_true_precision(design):
    generator, covered, errors = np.random.default_rng(0), [], []
    for _ in range(200):
        scores, truth = population(generator, 2000)
        orders = {"random": shuffled(2000), "top": np.argsort(-scores)}
        checked = (orders[design] if design in orders else across_bands(pd.Series(scores)))[:60]
        right = np.full(2000, np.nan)
        right[checked] = truth[checked]
        curve = VerdictSample(scores, right, np.ones(2000, bool)).curve()
        rows = [-1, len(curve["low"]) // 2, lowest_reaching(curve, "precision", 0.9) or 0]
        true = np.array([truth[scores >= curve["threshold"][row]].mean() for row in rows])
        covered.append((curve["low"][rows] <= true + 1e-9) & (true - 1e-9 <= curve["high"][rows]))
        errors.append(curve["precision"][-1] - true[0])
    print(design, np.mean(covered, axis=0))
    assert (np.mean(covered, axis=0) >= 0.93).all()
    assert np.isnan(errors).all() if design == "top" else abs(np.mean(errors)) < 0.03


@pytest.fixture
def world(tmp_path):
    """A project, and detections that are `true` from 0.5 in the wood and from 0.8 at the pond."""
    project = surveyed(tmp_path, {WOOD: 60, POND: 60})
    found = events(
        {WOOD: np.arange(200) * 5, POND: np.arange(200) * 5}, score=np.tile(np.arange(200) / 200, 2)
    )
    return project, found, found["score"] >= np.where(found["recording"] == WOOD, 0.5, 0.8)


def test_thresholds_by_group_and_corrected_rates(world):
    project, found, true = world
    project.metadata.set("{site}/*")
    with pytest.raises(sl.SlangError, match="verdict"):
        sl.survey.threshold(project, found)
    checked = found.index % 5 == 0
    project.annotations.accept(found[checked & true])
    project.annotations.reject(found[checked & ~true])
    table = sl.survey.threshold(project, found, by="site", precision=0.95)
    assert table["threshold"].tolist() == pytest.approx([0.8, 0.5], abs=0.03)
    assert sl.survey.rates(project, found, by="site", threshold=table)[
        "count"
    ].tolist() == pytest.approx([40, 100], abs=5)
    assert (sl.survey.threshold(project, found, precision=0.7, sure=True)["low"] >= 0.7).all()
    plain, corrected = (
        sl.survey.rates(project, found, corrected=it).iloc[0] for it in (False, True)
    )
    assert plain["count"] == 400 - (checked & ~true).sum()
    assert corrected["count"] == pytest.approx(true.sum(), rel=0.05)
    assert len(sl.plot.precision(sl.survey.precision(project, found, by="site")).data) == 4
    shown = sl.widgets.review(project, found).progress([0])["precision"]
    assert shown["threshold"] == sl.survey.threshold(project, found)["threshold"].item()


def test_examples_that_were_drawn_do_not_flatter_the_sample(world):
    project, found, _ = world
    project.annotations.reject(found[::10])
    drawn = found[1::10]
    project.annotations.add(drawn.assign(start=drawn["start"] + 0.1, score=np.nan))
    with pytest.warns(sl.SlangWarning, match="only the checked"):
        sl.survey.precision(project)
    lowest = sl.survey.precision(project, found).iloc[-1]
    assert (lowest["precision"], lowest["checked"]) == (0.1, 40)
    assert sl.survey.threshold(project, found)["threshold"].isna().all()


def test_the_commands_alone_go_from_a_sheet_and_scores_to_findings(world, tmp_path):
    project, found, true = world

    def run(*words):
        result = CliRunner().invoke(
            app, [*map(str, words), "--project", str(project.path)], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout and pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)

    (tmp_path / "sites.csv").write_text("Site,Lat,Lon\nwood,48.4,2.7\npond,48.5,2.6\n")
    assert list(run("metadata", tmp_path / "sites.csv")) == ["recording", "site"]
    assert run("clock", "--zone", "0")["utc_offset"].tolist() == [0, 0]
    headers = {
        "recording": "File",
        "start": "Start (s)",
        "end": "End (s)",
        "label": "Common name",
        "score": "Confidence",
    }
    found.rename(columns=headers).assign(**{"Scientific name": "Strix"}).to_csv(
        tmp_path / "birdnet.csv", index=False
    )
    run("import", tmp_path / "birdnet.csv")
    sample = run("survey", "sample", "--count", 100)
    is_right = sample["score"] >= np.where(sample["recording"] == WOOD, 0.5, 0.8)
    sample.assign(correct=np.where(is_right, "yes", "no")).to_csv(
        tmp_path / "checked.csv", index=False
    )
    run("import", tmp_path / "checked.csv")
    verdicts = run("survey", "detections")["verdict"].value_counts()
    assert (verdicts["confirmed"], verdicts["unchecked"], verdicts.sum()) == (
        is_right.sum(),
        300,
        400,
    )
    checked = run("survey", "threshold").iloc[0]
    assert checked["low"] <= true[found["score"] >= checked["threshold"]].mean() <= checked["high"]
    rates = run("survey", "rates", "--by", "site", "--by", "sunrise", "--precision", 0.9)
    assert rates.groupby("site")["hours"].sum().tolist() == pytest.approx([1, 1])
    assert run("survey", "history").astype(str).to_numpy().tolist() == [
        ["pond", "NA", "1"],
        ["wood", "1", "NA"],
    ]
    run("undo")
    assert set(run("survey", "detections")["verdict"]) == {"unchecked"}
