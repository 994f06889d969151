"""A slow signal is shown as a signal."""

import numpy as np
import pytest
from playwright.sync_api import expect

import slang_lab as sl

pytestmark = pytest.mark.browser

RATE = 360
INKED_ROWS = """canvas => {
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const isInk = (at) => data[4 * at + 3] > 200 && data[4 * at] < 90;
  const inked = Array.from({ length: width * height }, (_, at) => at).filter(isInk);
  return [(inked.at(-1) - inked[0]) / width, inked.length / (width * height)];
}"""


@pytest.fixture
def heart(lab, tmp_path):
    times = np.arange(90 * RATE) / RATE
    beats = np.exp(-(((times % 0.8 - 0.4) / 0.012) ** 2))
    project = sl.Project(tmp_path / "heart.slang")
    hiss = np.random.default_rng(0).normal(0, 0.002, len(times))
    project.add(0.5 * beats + hiss, sample_rate=RATE, name="heart")
    project.learn(size=16)
    lab.run(f"project = sl.Project({str(project.path)!r}); beats = sl.find.events(project)")


def test_the_timeline_and_the_review_grid_open_on_the_waveform(lab, heart):
    timeline = lab.show("view = sl.widgets.timeline(project); view")
    assert lab.value("view.visible[['start', 'end']].values.tolist()") == [[0, 10]]
    rows, share = timeline.locator(".sl-wave").evaluate(INKED_ROWS)
    assert (rows > 240, share < 0.1) == (True, True)
    timeline.focus()
    lab.page.keyboard.press("v")
    expect(timeline.locator(".sl-spectrogram")).to_have_css("height", "280px")
    expect(timeline.locator(".sl-wave")).to_have_css("height", "40px")

    grid = lab.show("sl.widgets.review(project, beats)")
    expect(grid.locator(".sl-clip[data-shows=waveform]")).to_have_count(12)
    rows, share = grid.locator(".sl-clip canvas").first.evaluate(INKED_ROWS)
    assert (rows > 90, share < 0.1) == (True, True)
    grid.focus()
    lab.page.keyboard.press("v")
    expect(grid.locator(".sl-clip[data-shows=spectrogram]")).to_have_count(12)
