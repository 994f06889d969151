import json
import queue
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from places import RATE, walk
from playwright.sync_api import expect
from sounds import write

import slang_lab as sl
from slang_lab.diary.pages import Pages
from slang_lab.plot.colors import CATEGORIES
from slang_lab.widgets._base import linker

MORNING = "20240520_090000.wav"


@pytest.fixture
def project(walk_project):
    return walk_project


def test_the_overview_lays_out_recordings_with_and_without_a_clock(project):
    sl.diary.name(project, "place 2", "rain")
    sl.diary.note(project, "tea", MORNING, 12)
    project.annotations.add(sl.spans.table(MORNING, 0, 9, "owl"))
    overview = Pages(project).overview({})
    assert [each["clocked"] for each in overview["sections"]] == [True, False]
    assert (overview["recordings"]["at"] % 86_400).tolist() == [86_280, 86_370, 32_400, 0]
    assert overview["recordings"]["run"].tolist() == [0, 0, 1, 2]
    assert overview["scenes"]["labels"] == ["place 1", "rain", "place 3"]
    assert overview["notes"]["labels"] == ["tea"]
    (lane,) = overview["lanes"]
    assert (lane["labels"], lane["hours"][0][9]) == (["owl"], 0.1)


def find_all(diary):
    states = queue.Queue()
    diary.observe(lambda change: states.put(change["new"]), "finding")
    diary.find(list(diary.finding))
    while "…" in states.get(timeout=90).values():
        pass


def test_a_lane_is_not_passed_off_as_complete_when_audio_is_missing(project, tmp_path, monkeypatch):
    path = write(tmp_path / "gone.wav", walk([("fan", 2)]), RATE)
    project.add(path)
    project.learn()
    path.unlink()
    monkeypatch.setattr(sl.find, "music", lambda _: sl.spans.table())
    diary = sl.widgets.diary(project, find="music")
    find_all(diary)
    assert diary.finding["music"].startswith("Incomplete: gone.wav")


def test_a_large_project_opens_before_its_scenes_are_found(project, monkeypatch):
    monkeypatch.setattr("slang_lab.diary.pages.MOST_AWAITED", 0)
    monkeypatch.setattr("slang_lab.find._scenes.NAME", "scenes-not-stored")
    diary = sl.widgets.diary(project, find=())
    assert (diary.finding, diary.overview()["scenes"]["labels"]) == ({"scenes": ""}, [])
    find_all(diary)
    assert (diary.finding, len(diary.overview()["scenes"]["labels"])) == ({}, 3)
    assert sl.widgets.diary(project, find=()).finding == {}
    assert sl.widgets.diary(project, places=2).scenes["label"].nunique() == 2


def test_finders_wait_to_be_asked_and_one_failure_spares_the_rest(walked, monkeypatch):
    def fail(_):
        raise sl.SlangError("The disk is gone.")

    music = sl.spans.table(MORNING, 1, 9, "music")
    monkeypatch.setattr(sl.find, "speech", fail)
    monkeypatch.setattr(sl.find, "music", lambda _: music)
    diary = sl.widgets.diary(walked, lanes={"repeats": music})
    assert [lane["name"] for lane in diary.overview()["lanes"]] == ["repeats"]
    assert diary.finding == {"speech": "", "music": ""}
    find_all(diary)
    assert diary.finding == {"speech": "Failed: The disk is gone."}
    assert [lane["name"] for lane in diary.overview()["lanes"]] == ["repeats", "music"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"find": "birds"}, "finder 'birds'"),
        ({"lanes": {"scenes": sl.spans.table()}}, "another name"),
        ({"lanes": sl.spans.table("other.wav", 0, 1)}, "other.wav"),
        ({"calendar": pd.DataFrame()}, "starts_at"),
    ],
)
def test_bad_options_are_refused(walked, options, cause):
    with pytest.raises(sl.SlangError, match=cause):
        sl.widgets.diary(walked, **options)


@pytest.mark.browser
def test_the_diary_works_with_no_kernel(chromium_page, project, tmp_path):
    sl.diary.name(project, "place 1", "<b>road</b>")
    sl.diary.note(project, "tea", MORNING, 40)
    overview = Pages(project).overview({"owls": sl.spans.table()}) | {"colors": CATEGORIES}
    page, path = chromium_page, tmp_path / "page.html"
    parts = (linker.FOLDER / "_parts" / "style.css").read_text("utf-8")
    path.write_text(f"<style>{linker.style('_diary')}{parts}</style><body></body>", "utf-8")
    page.goto(path.as_uri())
    page.add_script_tag(path=Path(__file__).with_name("offline.js"))
    scripts = [linker.script("_diary/index.js"), linker.script("_base/standin.js")]
    page.evaluate(
        "all => start(...all)", [json.dumps(overview, default=np.ndarray.tolist), *scripts]
    )
    view = page.locator(".sl-view[data-ready]")
    about, canvas = view.locator(".sl-about"), view.locator(".sl-chart canvas")
    expect(about).to_have_text("6 scenes in 3 places")
    view.locator(".sl-chip").first.click()
    expect(about).to_contain_text("<b>road</b>Mon 2024-05-20 at 09:00:")
    expect(about).to_contain_text("09:00:40tea")
    # Monday's row is the second. Its morning is widened, and begins with the fan.
    nine = 120 + (canvas.bounding_box()["width"] - 184) * 9 / 24
    canvas.click(position={"x": nine + 6, "y": 150})
    expect(about).to_contain_text("place 3Mon 2024-05-20 at 09:00:00")
    view.get_by_role("checkbox").uncheck()
    canvas.click(position={"x": nine + 20, "y": 150})
    expect(about).to_have_text("6 scenes in 3 places")
    expect(view.locator(".sl-problem")).to_be_hidden()


@pytest.mark.browser
def test_a_large_project_shows_its_days_and_then_its_scenes_unasked(lab, project):
    lab.run(
        "import threading; from slang_lab.diary import pages; go = threading.Event()\n"
        "real = pages.MOST_AWAITED, pages.unnamed_scenes; pages.MOST_AWAITED = 0\n"
        "pages.unnamed_scenes = lambda *given: go.wait() and real[1](*given)"
    )
    try:
        lab.show(f"sl.widgets.diary(sl.Project({str(project.path)!r}), places=7, find=())")
        view = lab.page.locator(".sl-diary")
        expect(view.locator(".sl-awaited")).to_have_text("Finding scenes…")
        expect(view.locator(".sl-problem")).to_be_hidden()
    finally:
        lab.run("go.set(); pages.MOST_AWAITED, pages.unnamed_scenes = real")
    expect(view.locator(".sl-about")).to_contain_text("scenes in")
    expect(view.locator(".sl-awaited")).to_have_count(0)
    expect(view.locator(".sl-card").first).to_be_visible()


@pytest.mark.browser
def test_a_scene_is_named_noted_and_opened_in_the_timeline(lab, project):
    lab.run("sl.find.music, real = lambda p: sl.find.scenes(p)[:1], sl.find.music")
    try:
        lab.show(
            f"diary = sl.widgets.diary(sl.Project({str(project.path)!r}), find='music'); diary"
        )
        view, keyboard = lab.page.locator(".sl-diary"), lab.page.keyboard
        expect(view.locator(".sl-chip:has(.sl-dash)")).to_contain_text("music")
    finally:
        lab.run("sl.find.music = real")
    lab.settle()
    view.locator(".sl-card").nth(2).click()
    expect(view.locator(".sl-gallery")).to_contain_text("of 2 visits to place 3")
    expect(lab.page.locator(".sl-timeline[data-ready]")).to_be_attached()
    assert lab.value("diary.timeline.place['recording']") == "20240519_235930.wav"
    for key, label, text in ("Enter", "Name", "fan"), ("w", "Note", "Too loud"):
        view.focus()
        keyboard.press(key)
        expect(view.get_by_label(label, exact=True)).to_be_focused()
        keyboard.insert_text(text)
        keyboard.press("Enter")
        expect(view.locator(".sl-heading")).to_have_text("fan")
        lab.settle()
    expect(view.locator(".sl-about textarea")).to_have_count(3)
    assert sl.find.scenes(project)["label"].tolist().count("fan") == 2
    assert sl.diary.notes(project)["label"].tolist() == ["Too loud"]
    (note := view.locator(".sl-about textarea").nth(1)).fill("Far too loud, and long. " * 6)
    assert note.evaluate("it => it.scrollHeight <= it.clientHeight + 1 && it.clientHeight > 50")
    note.fill("")
    keyboard.press("Enter")
    expect(view.locator(".sl-about textarea")).to_have_count(2)
    assert sl.diary.notes(project).empty
    keyboard.press("n")
    expect(view.locator(".sl-about")).to_contain_text("09:00:00")
    assert lab.value("diary.selection.span['recording'][0]") == MORNING
    expect(view.locator(".sl-problem")).to_be_hidden()
    places = view.locator(".sl-chip:has(.sl-dot)")
    count = places.count()
    view.locator(".sl-chip", has_text="place 1").click()
    view.get_by_label("Name", exact=True).fill("fan")
    keyboard.press("Enter")
    expect(places).to_have_count(count - 1)
    view.get_by_role("button", name="Undo").click()
    expect(places).to_have_count(count)


def test_a_calendar_takes_the_zone_that_its_error_asks_for(project, tmp_path):
    event = "BEGIN:VEVENT\nUID:1\nDTSTART:20240520T070000Z\nSUMMARY:Walk\nEND:VEVENT"
    (path := tmp_path / "work.ics").write_text(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n")
    with pytest.raises(sl.SlangError, match="zone="):
        sl.widgets.diary(project, calendar=path, find=())
    (entry,) = sl.widgets.diary(project, calendar=path, zone=2, find=()).overview()["calendar"]
    assert entry["from"] % 86_400 == 9 * 3600


@pytest.mark.browser
def test_an_inferred_name_says_so_and_a_naming_is_undone(lab, project, tmp_path):
    sl.diary.name(project, "place 1", "road")
    project.add(write(tmp_path / "20240519_120000.wav", walk([("road", 40)], 9), RATE))
    project.learn()
    lab.show(f"sl.widgets.diary(sl.Project({str(project.path)!r}), find=())").focus()
    view = lab.page.locator(".sl-diary")
    lab.page.keyboard.press("ArrowRight")
    expect(view.locator(".sl-about")).to_contain_text("This name is inferred")
    lab.settle()
    view.screenshot(path=tmp_path / "inferred.png")
    view.get_by_role("button", name="Undo").click()
    expect(view.locator(".sl-about .sl-heading")).to_have_text("place 1")
