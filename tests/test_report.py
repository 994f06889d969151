import shutil

import numpy as np
import pytest
from browser import chromium_page  # noqa: F401
from sounds import RATE, melody, noise, write

import slang_lab as sl
from slang_lab.errors import InputError

HOSTILE = "<img src=x onerror=alert(1)> & %{x}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One tune, played many times between other notes."""
    folder = tmp_path_factory.mktemp("private-place")
    parts = [part for seed in range(1, 25) for part in (melody(1.2), melody(2.013, seed=seed))]
    samples = np.concatenate(parts)
    write(folder / "card" / f"{HOSTILE}.wav", samples + noise(len(samples) / RATE, seed=99))
    (folder / "card" / "<b>empty.wav").touch()
    project = sl.Project(folder / "p.slang")
    project.add(folder / "card")
    project.learn(size=128)
    return project


@pytest.mark.browser
def test_the_report_works_offline(project, tmp_path, chromium_page):  # noqa: F811
    page = chromium_page
    page.goto(sl.report(project, tmp_path / "r.html", title=f"</title>{HOSTILE}").as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")
    assert page.inner_text("h1") == f"</title>{HOSTILE}"
    assert page.locator("figcaption").first.inner_text().startswith(HOSTILE)
    assert "<b>empty.wav" in page.inner_text("#left-out")
    assert page.locator(".figure .main-svg .cartesianlayer").count() == 4

    page.locator("[data-clip]").first.click()
    heard = page.locator("audio")
    heard.evaluate("audio => new Promise((played) => (audio.ontimeupdate = played))")
    assert 0.5 < heard.evaluate("audio => audio.duration") < 3

    point = page.locator("#network .trace").last.locator(".point").nth(20)
    point.hover(force=True)
    page.wait_for_selector("#network .hovertext")
    point.click(force=True)
    chosen = page.locator("#halo:not(:empty)").inner_text().split()[2].rstrip(":")
    glowing = page.evaluate("document.getElementById('network').data[1].x.length")
    assert glowing == len(project.codebook().halo(chosen))


def test_the_report_gives_away_no_path_and_can_hold_no_sound(project, tmp_path):
    assert "data:audio/mpeg" in (
        whole := sl.report(project, tmp_path / "a.html").read_text("utf-8")
    )
    assert "private-place" not in whole
    assert "data:audio/mpeg" not in sl.report(project, tmp_path / "b.html", audio=False).read_text(
        "utf-8"
    )


def test_a_report_is_made_when_the_audio_is_unplugged(project, tmp_path):
    shutil.copytree(project.path.parent / "card", tmp_path / "card")
    other = sl.Project(tmp_path / "p")
    other.add(tmp_path / "card")
    other.learn(size=128)
    shutil.rmtree(tmp_path / "card")
    assert "out of reach" in sl.report(other, tmp_path / "r.html").read_text("utf-8")


def test_a_report_never_replaces_another_kind_of_file(project, tmp_path):
    with pytest.raises(InputError, match="html"):
        sl.report(project, write(tmp_path / "a.wav", melody(1)))


@pytest.mark.browser
def test_every_figure_draws_and_keeps_labels_as_text(project, tmp_path, chromium_page):  # noqa: F811
    name = project.recordings.recording[0]
    spans = sl.find.patterns(project, top=1).assign(label="<b>bold</b>")
    figures = [
        sl.plot.spectrogram(project, name, spans=spans, alphabets=["timbre", "rhythm"]),
        sl.plot.examples(project, spans),
        sl.plot.occurrences(project, spans),
        sl.plot.features(project.sound(name, 0, 2), ["log_mel", "entropy"]),
        sl.plot.network(project, edges="succession", halo=5),
        sl.plot.size_curve(project.size_curve(sizes=[4, 8])),
    ]
    html = [each.to_html(full_html=False, include_plotlyjs=each is figures[0]) for each in figures]
    (tmp_path / "f.html").write_text('<meta charset="utf-8">' + "".join(html), "utf-8")
    chromium_page.goto((tmp_path / "f.html").as_uri())
    plots = chromium_page.locator(".js-plotly-plot")
    for index in range(len(figures)):
        plots.nth(index).locator(".hm image, .point").first.wait_for(state="attached")
    for index in range(3):
        assert "<b>bold</b>" in plots.nth(index).text_content()
    assert HOSTILE in plots.first.text_content()
