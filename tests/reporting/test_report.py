"""What a report says, and that it works offline."""

import re
import shutil
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pages import (
    HOSTILE,
    SECRETS,
    SONGS,
    data_of,
    downloads,
    heard,
    leaks,
    opened,
    sections_of,
    words_of,
)
from sounds import noise, write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.cli.application import app
from slang_lab.project.effort import Effort
from slang_lab.reporting import findings, frozen, media, sections


def test_the_findings_come_first_and_an_empty_section_is_left_out(project, written):
    found, words = sections_of(written), words_of(written)
    assert found[:2] == ["summary", "left-out"]
    assert found[2] == "detections"
    assert found[-5:] == ["diary", "patterns", "map", "network", "settings"]
    assert "from 18 May 2024 at 06:00 to 19 May 2024 at 21:30" in words
    assert "1 file held no audio" in words
    assert f"U1, is heard {(sl.find.units(project).label == 'U1').sum()} times" in words
    assert "12 detections" in words
    assert "most often between 06:00 and 07:00; its busiest day was 18 May 2024" in words


def test_the_size_has_a_limit(project, tmp_path, monkeypatch):
    monkeypatch.setattr(media, "MOST_SOUND_BYTES", 30_000)
    path = sl.report(project, tmp_path / "r.html", sections="network")
    assert 0 < sum(len(each.get("sound", "")) for each in data_of(path)["clips"]) <= 30_000
    assert "left out to keep the file small" in words_of(path)


def test_no_slow_work_is_started_unasked(tmp_path, card, monkeypatch):
    project = sl.Project(tmp_path / "p")
    project.add(card)
    project.learn(size=32)
    monkeypatch.setattr(sections, "UNASKED_UNITS_SECONDS", 0)
    monkeypatch.setattr("slang_lab.widgets._codebook_map.layout.Projection._start", pytest.fail)
    path = sl.report(project, tmp_path / "r.html", audio=False)
    assert "map" in sections_of(path)
    assert "not sorted into types" in words_of(path)
    sl.find.units(project)
    assert "not sorted" not in words_of(sl.report(project, path, sections="common", audio=False))


def test_a_long_project_is_mined_in_a_sample_that_the_report_names(project, tmp_path, monkeypatch):
    monkeypatch.setattr(sections, "UNASKED_PATTERNS_SECONDS", project.durations.sum() - 1)
    monkeypatch.setattr(sections, "UNASKED_UNITS_SECONDS", 0)
    monkeypatch.setattr(sections, "has_units", lambda _: False)
    counted, activity = [], findings.activity
    whole = activity(Effort(project), sl.spans.table(by=""))
    monkeypatch.setattr(findings, "activity", lambda *x: counted.append(activity(*x)) or counted[0])
    words = words_of(sl.report(project, tmp_path / "r.html", sections="common", audio=False))
    assert "a random sample of 2 recordings" in words
    assert "in a sample of the recordings" in words
    assert 0 < sum(counted[0]["hours"]) < sum(whole["hours"])
    named = sl.report(project, tmp_path / "r.html", sections="patterns", audio=False)
    assert "random sample" not in words_of(named)


def test_a_report_is_made_when_the_audio_is_unplugged(card, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(shutil.copytree(card, tmp_path / "card"))
    project.learn(size=32)
    shutil.rmtree(tmp_path / "card")
    assert "out of reach" in words_of(sl.report(project, tmp_path / "r.html"))


def test_detections_count_by_hour_and_day_also_outside_the_project(project, tmp_path):
    outside = write(tmp_path / "20240521_030000.wav", noise(2))
    found = pd.concat(
        [
            sl.spans.table(SONGS[0], [1, 2], [2, 3], "owl", path=project.audio(SONGS[0]).path),
            sl.spans.table(outside.name, [0, 0.5, 1], 1.5, "owl", path=outside),
        ]
    )
    path = sl.report(project, tmp_path / "r.html", sections="detections", detections=found)
    row = re.search(r"<tr><th><bdi>owl.*?</tr>", path.read_text("utf-8"), re.DOTALL)[0]
    counts = re.findall(r'title="([^"]+: [1-9])"', row)
    assert counts == ["03:00: 3", "06:00: 2", "18 May 2024: 2", "21 May 2024: 3"]
    assert "unchecked" in row


def test_each_model_says_how_it_was_tested(project, tmp_path):
    truth = sl.spans.table(SONGS[0], np.arange(4.0), np.arange(4) + 0.5, "owl")
    reviewed = sl.spans.table(SONGS[0], 0, 40)
    evaluation = sl.metrics.evaluate_events(truth, truth[:3], reviewed.assign(labels=[("owl",)]))
    matcher = sl.Detector.from_pattern(project, sl.find.patterns(project, top=1, mass=0.99))
    classifier = sl.Classifier().fit(project)
    models = {HOSTILE: evaluation, "Tune": matcher, "Clips": classifier}
    path = sl.report(project, tmp_path / "r.html", sections=["models", "detections"], models=models)
    words = words_of(path)
    low, high = (f"{it.loc['(all)', 'recall']:.0%}" for it in (evaluation.low, evaluation.high))
    assert f"finds 75% ({low} to {high}) of what is there, and is right in 100%" in words
    assert words.count("This model has not been tested") == 2  # Each label is in one recording.
    assert "75%" not in words.partition("Nothing skipped")[0].partition("Left out")[0]
    assert f"P1 found by a model, unchecked {len(matcher.predict(project))}" in words
    assert leaks(path) == []


def test_the_settings_give_the_same_snips_again(card, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = sl.Project("p")
    project.add(card / "a.wav")
    project.learn(
        sl.features.Grid(**vars(sl.features.PRESETS["speech"]) | {"hop": 1 / 70}),
        band=(300, 5000),
        size=16,
        seed=3,
    )
    page = sl.report(project, "r.html", sections="settings").read_text("utf-8")
    code = unescape(re.search(r"<pre>(.*?)sl\.report", page, re.DOTALL)[1])
    exec(code.replace('"AUDIO"', repr(str(card / "a.wav"))), {})
    assert np.array_equal(sl.Project("again.slang").snips("a.wav"), project.snips("a.wav"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sections": "dairy"}, "no section 'dairy'.*diary"),
        ({"notes": {"top": "x"}}, "no section 'top'"),
        ({"models": ["owl.model"]}, "not a str"),
        ({"detections": sl.spans.table("other.wav", 0, 1)}, "no recording 'other.wav'"),
        ({"path": "a.wav"}, "must end in .html"),
    ],
)
def test_mistakes_are_named(project, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        sl.report(project, **{"path": tmp_path / "r.html"} | options)


def test_the_command(project, tmp_path):
    path = tmp_path / "r.html"
    options = ["--section", "odd", "--note", "One.", "--note", "Two.", "--no-clips"]
    result = CliRunner().invoke(
        app, ["report", str(path), "--project", str(project.path), *options]
    )
    assert result.exit_code == 0, result.output
    assert sections_of(path) == ["summary", "left-out", "odd"]
    assert "One. Two." in words_of(path)
    assert "data:audio" not in path.read_text("utf-8")


@pytest.mark.browser
def test_the_report_works_offline(project, written, chromium_page):
    page = opened(chromium_page, written)
    assert page.inner_text("h1") == f"</title>{HOSTILE}"
    assert page.inner_text("#units aside") == "</script>Heard"
    assert "<b>empty.wav" in page.inner_text("#left-out")
    assert HOSTILE in page.inner_text("#detections")
    assert page.locator("main img, input[aria-label=Label]:visible").count() == 0

    unit = sl.find.units(project).query("label == 'U1'").median(numeric_only=True)
    for card in ("#common .sl-card", "#units .sl-examples .sl-card", "#units .sl-card"):
        assert unit["low"] < heard(page, page.locator(card).first)[0] < unit["high"]
    pattern = sl.spans.summary(sl.find.patterns(project, top=10)).iloc[0]
    seconds = heard(page, page.locator("#patterns .sl-card").first)[1]
    assert seconds == pytest.approx(min(pattern["median_duration"], 3), rel=0.3)
    assert heard(page, page.locator("#diary .sl-clip[data-remark='']").first)[1] == pytest.approx(
        5, 0.02
    )

    page.locator(".sl-clip[data-remark=withheld]").first.click()
    page.wait_for_selector(".sl-problem:has-text('may hold speech')")

    codebook = project.codebook()
    snip = codebook.letters[codebook.halos().sum(axis=1).argmax()]
    page.fill("#network [aria-label='Find a snip']", snip)
    for key, mass in (("Enter", 0.95), ("[", 0.93), ("[", 0.9)):
        page.keyboard.press(key)
        page.wait_for_selector(f"#network output:text-is('{mass:.0%}')")
        page.wait_for_selector("#network .sl-members")
        members = page.locator("#network .sl-members b").all_inner_texts()
        assert sorted(members) == sorted(codebook.halo(snip, mass).index)

    page.locator("#map .sl-view").press("ArrowRight")
    page.wait_for_selector("#map .sl-preview .sl-clip[data-remark]")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.browser
def test_in_the_diary_only_what_can_be_heard_invites_a_click(
    project, tmp_path, chromium_page, monkeypatch
):
    monkeypatch.setattr(frozen, "MOST_SCENES", 1)
    monkeypatch.setattr(frozen, "LANE_SOUNDS", 2)
    found = sl.spans.table(SONGS[1], np.arange(40.0), np.arange(40) + 0.9, "owl", 0.9)
    path = sl.report(project, tmp_path / "r.html", sections="diary", detections=found)
    page = opened(chromium_page, path)
    canvas = page.locator("#diary .sl-chart canvas")
    canvas.scroll_into_view_if_needed()
    points = canvas.evaluate("""(canvas) => {
        const [{ x, y, width, height }, found] = [canvas.getBoundingClientRect(), []];
        for (let clientY = y; clientY < y + height; clientY += 12) {
          for (let clientX = x; clientX < x + width; clientX += 5) {
            canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
            const tip = document.querySelector(".sl-tip");
            if (!tip.hidden) found.push([clientX, clientY, canvas.style.cursor === "pointer"]);
          }
        }
        return found;
    }""")
    inviting, silent = ([it[:2] for it in points if it[2] == wanted] for wanted in (True, False))
    assert min(len(inviting), len(silent)) >= 5
    for point in silent[:: len(silent) // 5]:
        page.mouse.click(*point)
    assert page.evaluate("window.heard") is None
    for point in inviting[:: len(inviting) // 5]:
        page.evaluate("delete document.documentElement.dataset.heard")
        page.mouse.click(*point)
        page.wait_for_selector("html[data-heard]", state="attached")
    assert page.locator(".sl-problem:visible").count() == 0
    assert "not among them" not in page.inner_text("#diary")


def test_no_download_holds_what_the_page_withholds(written):
    files = downloads(written)
    assert {"labels.csv", "rates.csv"} < set(files)
    assert [each for each in SECRETS if each in "".join(files.values())] == []
    figures = [ElementTree.fromstring(it) for name, it in files.items() if name.endswith(".svg")]
    assert f"{HOSTILE} by hour" in [each[0].text for each in figures]


def test_a_label_leads_with_its_clips_counts_and_rates_by_site(card, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(card)
    project.learn(size=16)
    project.metadata.set(site="wood", latitude=48.123456)
    project.metadata.set("a.wav", site="=pond")
    found = sl.spans.table("a.wav", range(12), range(1, 13), "owl", [n / 12 for n in range(12)])
    project.annotations.reject(found[:3])
    project.annotations.accept(found[3:8])
    path = sl.report(project, tmp_path / "r.html", sections="detections", detections=found)
    words, page = words_of(path), path.read_text("utf-8")
    assert "9 detections 5 confirmed and 4 unchecked; 3 more were rejected" in words
    assert "2 sites" in words
    assert all(title in page for title in ("Best", "Typical", "Lowest score"))
    table = downloads(path)["rates.csv"]
    assert "owl,'=pond,9,0.0056,1620.0" in table
    assert "48.12" not in page + table
    lost = found.assign(origin="detector")
    words = words_of(sl.report(project, path, sections="detections", detections=lost))
    assert "There are no rates, because nothing says which recordings" in words
