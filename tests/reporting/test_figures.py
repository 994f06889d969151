"""Figures on a page of their own."""

import pandas as pd
import pytest
from pages import (
    HOSTILE,
)

import slang_lab as sl


@pytest.mark.browser
def test_every_figure_draws_and_keeps_labels_as_text(project, tmp_path, chromium_page):
    name = project.recordings.recording[0]
    spans = sl.find.patterns(project, top=1).assign(label="<b>bold</b>")
    figures = [
        sl.plot.spectrogram(project, name, spans=spans, alphabets=["timbre", "rhythm"]),
        sl.plot.examples(project, spans),
        sl.plot.occurrences(project, spans),
        sl.plot.lines(pd.DataFrame({"<b>bold</b>": [1, 3], "plain": [2, 1]})),
        sl.plot.features(project.sound(name, 0, 2), ["log_mel", "entropy"]),
        sl.plot.network(project, edges="succession", halo=5),
        sl.plot.size_curve(project.size_curve(sizes=[4, 8])),
    ]
    html = [each.to_html(full_html=False, include_plotlyjs=each is figures[0]) for each in figures]
    (tmp_path / "f.html").write_text('<meta charset="utf-8">' + "".join(html), "utf-8")
    chromium_page.goto((tmp_path / "f.html").as_uri())
    plots = chromium_page.locator(".js-plotly-plot")
    for index in range(len(figures)):
        plots.nth(index).locator(".hm image, .point, .js-line").first.wait_for(state="attached")
    for index in range(4):
        assert "<b>bold</b>" in plots.nth(index).text_content()
    assert HOSTILE in plots.first.text_content()
