"""A notebook that was worked in and saved shows that work: as pictures, and in an export."""

import base64
import io
import json
import shutil

import nbformat
import numpy as np
import pytest
from pages import HOSTILE, SONGS, USER, data_of, heard, leaks, opened
from PIL import Image
from playwright.sync_api import expect

import slang_lab as sl
from slang_lab.reporting import records, stills
from slang_lab.reporting.companion import RECORD
from slang_lab.reporting.frozen import freeze
from slang_lab.reporting.media import Media, Sharing
from slang_lab.reporting.notebook import export_notebook
from slang_lab.reporting.records import rebuilt, record
from slang_lab.reporting.redaction import Redactor
from slang_lab.widgets._base.view import pack


def evaluation(project):
    truth = project.annotations.truth()
    return sl.metrics.evaluate_clips(truth, truth.assign(label=HOSTILE, score=0.5))


VIEWS = {
    "timeline": lambda p: sl.widgets.timeline(p, SONGS[0], 1, 5, lanes=p.annotations.table()),
    "review": lambda p: sl.widgets.review(p, p.annotations.table(), page=4),
    "confusion": lambda p: sl.widgets.confusion(p, evaluation(p)),
    "network": lambda p: sl.widgets.network(p, edges="succession", halo=3),
    "map": lambda p: sl.widgets.codebook_map(p, p.annotations.table(), method="pca"),
    "patterns": lambda p: sl.widgets.patterns(p, p.annotations.table()),
    "units": sl.widgets.units,
    "diary": lambda p: sl.widgets.diary(p, lanes=p.annotations.table(), find=()),
    "features": lambda p: sl.widgets.features(p, SONGS[0], 1, 2, preset="speech"),
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_is_made_again_from_its_record(project, tmp_path, monkeypatch, name):
    monkeypatch.chdir(project.path.parent)
    written, text = [], stills.ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        stills.ImageDraw.ImageDraw, "text", lambda *it: (written.append(it[2]), text(*it))
    )
    view = VIEWS[name](project)
    picture, saved = stills.Still(Redactor()).jpeg(view), json.dumps(pack(record(view), []))
    (tmp_path / "still.jpg").write_bytes(picture)
    assert len(picture) + len(saved) < 100_000
    assert not any(secret in "".join(written) for secret in ("private-place", USER, "51.50735"))
    again = rebuilt(json.loads(saved), project, project.path.parent)
    assert stills.Still(Redactor()).jpeg(again) == picture
    assert freeze(again, Media(project, Sharing(audio=False)))["folder"] == view.folder
    sl.widgets.selection(project).update(snips=[])
    view.close(), again.close()


@pytest.mark.parametrize("most", [100, 20])
def test_a_review_is_saved_at_its_page_and_with_no_threshold_from_that_alone(
    project, monkeypatch, most
):
    monkeypatch.setattr(records, "MOST_ROWS", most)
    starts = np.arange(30) * 0.7 + 0.3
    grid = sl.widgets.review(
        project, sl.spans.table(SONGS[1], starts, starts + 0.1, "tit", starts), page=6
    )
    grid.arrange("bands")
    rows = grid.page(2)["row"].tolist()
    for row in rows:
        grid.judge(row, "accept")
    seen = grid.progress(rows)
    again = rebuilt(json.loads(json.dumps(pack(record(grid), []))), project, project.path.parent)
    answers = freeze(again, Media(project, Sharing(audio=False)))["answers"]
    for _ in rows:
        grid.undo()
    assert [it["start"] for it in answers["page"][0][1]] == pytest.approx(starts[rows])
    assert answers["progress"][0][1]["precision"] == (
        pytest.approx(seen["precision"]) if most > 30 else None
    )
    assert seen["precision"]


@pytest.mark.browser
def test_an_export_shows_what_the_notebook_showed(project, lab, tmp_path, chromium_page):
    copy = shutil.copytree(project.path, lab.notebook.parent / tmp_path.name / "p.slang")
    lab.run(f"project, song = sl.Project({str(copy)!r}), {SONGS[0]!r}")
    lab.show("timeline = sl.widgets.timeline(project, song, 0, 4); timeline")
    # As in the tour, what is searched for is no part of the code.
    lab.run("hits = sl.spans.table(song, [21, 23, 25], [21.17, 23.17, 25.17], 'tit', 1)")
    grid = lab.show(
        "import time\n"
        "with sl._base.progress.progress('Waiting', 2) as bar:\n"
        "    time.sleep(1.1); bar.update()\n"
        "sl.widgets.review(project, hits)"
    )
    pictures = lab.page.locator(".jp-RenderedImage img")
    before = pictures.last.get_attribute("src")
    grid.focus()
    lab.page.keyboard.press("a")
    lab.settle()
    lab.page.keyboard.press("x")
    lab.run("timeline.go(song, 19, 23)")
    lab.settle()
    expect(pictures.last).not_to_have_attribute("src", before)
    assert [each.is_visible() for each in pictures.all()] == [False, False]
    for _ in range(100):
        lab.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        if '"start": 19' in lab.notebook.read_text():
            break
        lab.page.wait_for_timeout(100)

    outputs = [
        it for cell in nbformat.read(lab.notebook, 4).cells for it in cell.get("outputs", [])
    ]
    assert [it for it in ("Waiting", " object at ", str(copy)) if it in json.dumps(outputs)] == []
    *_, last = (each.data for each in outputs if RECORD in each.get("data", ()))
    assert Image.open(io.BytesIO(base64.b64decode(last["image/jpeg"]))).width == stills.WIDTH
    lab.run("del hits")
    path = export_notebook(lab.notebook, tmp_path / "n.html")
    assert leaks(path) == []
    page = opened(chromium_page, path)
    verdicts = page.locator(".sl-review .sl-verdict")
    expect(verdicts).to_have_text(["✓ tit", "✗ not tit", ""])
    samples = project.sound(SONGS[0], 21, 21.17).samples
    strongest = pytest.approx(np.abs(np.fft.rfft(samples)).argmax() / 0.17, abs=50)
    assert heard(page, page.locator(".sl-review .sl-clip").first)[0] == strongest
    assert data_of(path)["views"][0]["state"]["place"]["start"] == 19
    expect(page.locator(".sl-timeline .sl-chosen")).to_contain_text("170 ms")
    assert page.locator(".sl-problem:visible").all_inner_texts() == []

    shutil.rmtree(copy)
    with pytest.warns(sl.SlangWarning, match="project is gone"):
        export_notebook(lab.notebook, path)
    assert path.read_text("utf-8").count('<img alt="" src="data:image/jpeg') == 2
    assert not copy.exists()
