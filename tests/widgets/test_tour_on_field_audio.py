"""The tour as a new user takes it, on a real chorus: what was seen is what is saved and shared."""

import shutil
from contextlib import closing

import nbformat
import pandas as pd
import pytest
from browser import Lab
from lessons import NOTEBOOKS
from pages import data_of, opened
from playwright.sync_api import expect

import slang_lab as sl
from slang_lab.reporting.notebook import export_notebook

pytestmark = [pytest.mark.browser, pytest.mark.slow]

SONGS = "W54431S25613_20191102_064000.flac"
CARD = [SONGS, "W54431S25613_20191104_154000.flac", "W54448S25622_20191101_125000.flac"]
LATER = "W54448S25622_20191101_073000.flac"  # It comes before the others on the timeline.
OPEN, BOX, JUDGE, *_ = (
    cell.source for cell in nbformat.read(NOTEBOOKS[0], 4).cells if cell.cell_type == "code"
)


@pytest.fixture
def lab():
    with closing(Lab()) as own:
        yield own


def drag_round(lab, timeline, song):
    start = song.start - 2
    lab.run(f"timeline.go({song.recording!r}, {start}, {start + 5})")
    lab.settle()
    area = timeline.locator(".sl-spectrogram").bounding_box()

    def point(second, hertz):
        across, down = (second - start) / 5, 1 - hertz / 11_000
        return area["x"] + area["width"] * across, area["y"] + area["height"] * down

    lab.page.mouse.move(*point(song.start, song.high))
    lab.page.mouse.down()
    lab.page.mouse.move(*point(song.end, song.low), steps=3)
    lab.page.mouse.up()
    lab.settle()


def press(lab, *keys):
    for key in keys:
        lab.page.keyboard.press(key)
        lab.settle()


def save(lab):
    """Once the timeline's record has caught up with it. Gives the place that it shows."""
    (place,) = lab.value("timeline.visible[['recording', 'start', 'end']].to_dict('records')")
    for _ in range(300):
        lab.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        if f'"start": {place["start"]}' in lab.notebook.read_text("utf-8"):
            break
        lab.page.wait_for_timeout(100)
    return place


def test_a_boxed_and_judged_sound_is_exported_before_and_after_more_work(
    lab, real_data, tmp_path, chromium_page
):
    (card := tmp_path / "card").mkdir()
    for name in CARD:
        shutil.copy(real_data / "chorus" / name, card)
    truth = pd.read_csv(real_data / "chorus" / "labels.csv")
    song = truth[truth["recording"] == SONGS].iloc[1]
    assert not lab.page.evaluate(
        "code => lab.show(code)",
        OPEN.replace('# sl.course.use("~/my/folder")', f"sl.course.use({str(card)!r})"),
    )
    drag_round(lab, lab.show(BOX), song)
    box = lab.value("timeline.selection.span[['start', 'end', 'low', 'high']].values[0].tolist()")
    assert box == pytest.approx(song[["start", "end", "low", "high"]].tolist(), rel=0.02)
    grid = lab.show(JUDGE.replace("my sound", "goldcrest"))
    picture = lab.page.locator(".jp-RenderedImage img").last
    unjudged = picture.get_attribute("src")
    grid.locator(".sl-clip").first.click()
    press(lab, *"aaaaa")
    expect(picture).not_to_have_attribute("src", unjudged)
    place, tally = save(lab), grid.locator(".sl-tally").text_content()
    project = sl.Project(lab.value("project.path.resolve()"))
    accepted = project.annotations.truth(label="goldcrest")
    assert len(accepted) == len(sl.spans.algebra.meeting(accepted, truth)[0]) == 5
    titles = [each.get_attribute("title") for each in grid.locator(".sl-clip").all()]

    def exported():
        page = opened(chromium_page, path := export_notebook(lab.notebook, tmp_path / "tour.html"))
        shown = data_of(path)["views"][0]["state"]["place"]
        assert {key: shown[key] for key in place} == pytest.approx(place)
        expect(page.locator(".sl-timeline .sl-chosen")).to_be_visible()
        clips = page.locator(".sl-review .sl-clip").all()
        assert [each.get_attribute("title")[-20:] for each in clips] == [it[-20:] for it in titles]
        assert page.locator(".sl-tally").text_content() == tally
        assert "jp-OutputArea" not in page.locator("main").inner_html()
        return page.locator(".sl-review .sl-verdict").all_inner_texts()[:7]

    assert exported() == ["✓ goldcrest"] * 5 + ["", ""]

    for label in "wren", "a slip":
        press(lab, "Enter")
        lab.page.keyboard.type(label)
        press(lab, "Enter")
    press(lab, "Control+z")
    place, tally = save(lab), grid.locator(".sl-tally").text_content()
    lab.restart()
    grid.locator(".sl-clip").first.click()
    expect(grid).to_contain_text("Run its cell again")
    shutil.copy(real_data / "chorus" / LATER, card)
    lab.run("import slang_lab as sl; assert len(sl.course.project().recordings) == 4")
    lab.run("sl.course.use(None)")
    assert exported() == ["✓ goldcrest"] * 5 + ["→ wren", ""]
    assert len(lab.notebook.read_bytes()) < 200_000

    lab.page.reload()
    lab.page.evaluate("lab.open()")
    lost = lab.page.locator(".jp-OutputArea-output", has_text="model not found")
    expect(lost).to_have_count(2)
    assert [each.is_visible() for each in lost.all()] == [False, False]
    pictures = lab.page.locator(".jp-RenderedImage img")
    assert [each.is_visible() for each in pictures.all()] == [True, True]
