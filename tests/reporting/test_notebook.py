"""Notebooks as HTML, from a run and from their saved outputs."""

import base64
import io
import re

import nbformat
import numpy as np
import pytest
import soundfile as sf
from pages import (
    SECRETS,
    SONGS,
    TALKING,
    TALKS_AT,
    USER,
    heard,
    leaks,
    opened,
    words_of,
)
from PIL import Image
from sounds import RATE
from talk import TALK
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.cli.application import app
from slang_lab.reporting.notebook import export_notebook


def notebook(path, *cells):
    made = [nbformat.v4.new_code_cell(each) if isinstance(each, str) else each for each in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=made), path)
    return path


def showing(*forms):
    outputs = [nbformat.v4.new_output("display_data", each) for each in forms]
    return nbformat.v4.new_code_cell("...", outputs=outputs)


@pytest.mark.slow
@pytest.mark.browser
def test_a_notebook_is_run_and_works_offline(project, tmp_path, chromium_page):
    source = notebook(
        tmp_path / "n.ipynb",
        f"import slang_lab as sl\nproject = sl.Project({str(project.path)!r})\nproject.path",
        f"song, talk = project.recordings.recording[0], {TALKING!r}\nproject.annotations.table()",
        "whistles = sl.spans.table(song, [0, 2], [0.17, 2.17], '<b>bold</b>')\n"
        f"sl.hear(project, sl.spans.table([song, talk], [0, {TALKS_AT}], [0.17, {TALKS_AT + 3}]))",
        # This is only hiss, but so near the talk that the screen withholds it.
        f"near = sl.spans.table(talk, {TALKS_AT + TALK + 0.5}, {TALKS_AT + TALK + 1})\n"
        "kept = sl.hear(project, near)",
        "kept",
        "sl.audio.Sound(project.sound(talk, near.start[0], near.end[0]).samples * 2, 16_000)",
        f"sl.audio.Sound(project.audio(talk).read(), {RATE})",
        "sl.plot.occurrences(project, whistles)",
        "sl.widgets.timeline(project, song, 0, 0.2)",
        f"sl.widgets.review(project, sl.spans.table(talk, [1, {TALKS_AT}], [2, {TALKS_AT + 1}]))",
        "sl.widgets.features(project, song, 4.3, 6)",
        "sl.widgets.diary(project, find=())",
        "sl.widgets.codebook_map(project, project.annotations.table())",
        "sl.diary.notes(project)",
        "print(*project.annotations.table().iloc[0, -3:], round(5150734 / 1e5, 4), sep=' and ')",
        "sl.widgets.timeline(project, song, 2.741333, 2.997333).close()",
        "open(project.path / 'missing')",
        "print('never' * 2)",
    )
    before = source.read_bytes()
    with pytest.warns(SlangWarning, match="Cell 17 failed.*FileNotFoundError"):
        path = export_notebook(source, tmp_path / "n.html")
    assert source.read_bytes() == before
    assert leaks(path) == []
    assert not re.search(r"stood at|51\.5073", path.read_text("utf-8"))
    assert "song, 2.741333, 2.997333)" in words_of(path)
    page = opened(chromium_page, path)
    assert "…/missing" in page.inner_text(".error")
    assert "nevernever" not in page.inner_text("main")
    assert page.locator(".absent:has-text('may hold speech')").count() == 3
    assert page.locator(".sl-view").count() == 5
    page.locator("audio").evaluate(
        "it => new Promise(on => { it.ontimeupdate = on; it.muted = true; it.play() })"
    )
    assert page.locator("audio").evaluate("it => it.duration") < 1
    assert "This row lacks 1 sound" in page.inner_text("main")
    assert "<b>bold</b>" in page.text_content(".js-plotly-plot")
    page.wait_for_selector(".sl-timeline[data-drawn^=audio]")
    pitch, _ = heard(page, page.locator(".sl-timeline").get_by_text("▶ Play"))
    assert pitch == pytest.approx(3000, abs=20)
    remarks = page.locator(".sl-review .sl-clip").evaluate_all(
        "all => all.map(it => it.dataset.remark)"
    )
    assert remarks == ["", "withheld"]


@pytest.mark.slow
@pytest.mark.browser
def test_spans_at_one_time_on_two_cards_and_channels_each_play_their_own(
    project, tmp_path, chromium_page
):
    times = np.arange(2 * RATE) / RATE
    sf.write(tmp_path / "a.wav", 0.2 * np.sin(2 * np.pi * np.outer(times, [6000, 8000])), RATE)
    where = "path=[None, 'a.wav', 'a.wav'], channel=[None, 0, 1]"
    spans = f"{SONGS[0]!r}, 0, 0.17, 'x', [0.9, 0.8, 0.7], {where}"
    source = notebook(
        tmp_path / "n.ipynb",
        f"import slang_lab as sl\nproject = sl.Project({str(project.path)!r})",
        f"sl.widgets.review(project, sl.spans.table({spans}))",
    )
    page = opened(chromium_page, export_notebook(source, tmp_path / "n.html"))
    pitches = [heard(page, clip)[0] for clip in page.locator(".sl-review .sl-clip").all()]
    assert pitches == pytest.approx([3000, 6000, 8000], abs=30)


@pytest.fixture
def saved(project, tmp_path):
    """A notebook with outputs, and a cell that must not run."""
    tagged, photo, exif = io.BytesIO(), io.BytesIO(), Image.Exif()
    with sf.SoundFile(tagged, "w", RATE, 1, format="WAV") as file:
        file.comment = "51.50735 -0.12776"
        file.write(project.sound(SONGS[0], 0, 2).samples)
    exif[0x010E] = "51.50735 -0.12776"
    Image.new("RGB", (9, 9)).save(photo, "JPEG", exif=exif)
    wav, jpeg = (base64.b64encode(each.getvalue()).decode() for each in (tagged, photo))
    spoken = project.sound(TALKING)._repr_html_()
    slowed = sl.audio.playback.data_url(project.sound(TALKING, 11, 17).samples, RATE / 10)
    attack = "<script>throw Error()</script><img src=https://example.invalid/x onerror=alert(1)>"
    cells = [
        nbformat.v4.new_markdown_cell(f"# By {USER}\n{attack} [x](javascript:alert(1))"),
        "raise SystemExit",
        showing({"text/html": f'<audio><source src="data:audio/wav;base64,{wav}"></audio>'}),
        showing({"text/html": spoken}, {"text/plain": spoken}, {"text/html": attack}),
        showing({"text/html": f'<audio src="{slowed}"></audio> slowed 10 times'}),
        showing({"text/html": '<audio src="https://example.invalid/a.mp3"></audio>'}),
        showing({"image/jpeg": jpeg}, {"text/plain": str(project.annotations.table().iloc[0])}),
        showing({"image/svg+xml": f'<svg id="{project.path}"><text>{USER}</text></svg>'}),
        showing({"application/vnd.plotly.v1+json": {"data": [{"lat": [51.50735]}]}}),
        showing({"application/vnd.jupyter.widget-view+json": {"model_id": "a"}}),
    ]
    book = nbformat.read(notebook(tmp_path / "n.ipynb", *cells), 4)
    book.metadata["widgets"] = {"state": {"a": {"path": str(project.path)}}}
    nbformat.write(book, tmp_path / "n.ipynb")
    return tmp_path / "n.ipynb"


@pytest.mark.browser
def test_saved_outputs_are_screened_and_stay_text(saved, chromium_page):
    with pytest.warns(SlangWarning, match="--run, widgets work"):
        path = export_notebook(saved, saved.with_suffix(".html"))
    assert leaks(path) == []
    embedded = re.findall(r"data:(\w+)/[\w+]+;base64,([\w+/=]+)", path.read_text("utf-8"))
    assert [kind for kind, _ in embedded] == ["audio", "image", "image"]
    decoded = b"".join(base64.b64decode(content) for _, content in embedded)
    assert [each for each in SECRETS if each.encode() in decoded] == []
    page = opened(chromium_page, path)
    assert page.inner_text("h1") == "By [user]"
    assert page.locator("[href], [onerror]").count() == 0
    assert "3 of its 4 sounds cannot be played" in page.inner_text("#withheld")


def test_running_a_notebook_prints_nothing_about_its_kernel(tmp_path, capfd):
    path = export_notebook(notebook(tmp_path / "n.ipynb", "6 * 7"), tmp_path / "n.html")
    assert "42" in words_of(path)
    assert not re.search("kernel|warning", "".join(capfd.readouterr()), re.IGNORECASE)


@pytest.mark.filterwarnings("ignore:These are the saved")
@pytest.mark.parametrize(("option", "players"), [("--speech", 3), ("--no-clips", 0)])
def test_the_export_command(saved, option, players):
    result = CliRunner().invoke(app, ["export-notebook", str(saved), option])
    assert result.exit_code == 0, result.output
    assert saved.with_suffix(".html").read_text("utf-8").count("data:audio") == players


@pytest.mark.parametrize("content", [b"", b"[1]", b"{}", b"\xff\x00"])
def test_what_is_not_a_notebook_is_refused(tmp_path, content):
    (tmp_path / "n.ipynb").write_bytes(content)
    with pytest.raises(InputError, match="not a notebook"):
        export_notebook(tmp_path / "n.ipynb", tmp_path / "n.html")
