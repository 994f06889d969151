"""Figures of very brief, very many or very distant sounds can still be read."""

import numpy as np
from surveys import events, surveyed

import slang_lab as sl


def test_names_on_a_spectrogram_never_run_into_each_other(learned):
    starts = np.arange(100) / 10
    calls = sl.spans.table("a.wav", starts, starts + 0.01, "pipistrelle").assign(low=2e3, high=3e3)
    boxes = sl.plot.spectrogram(learned, "a.wav", 0, 10, spans=calls).layout.shapes
    named = [box.x0 for box in boxes if box.label.text]
    assert len(boxes) == 100
    assert len(named) > 5
    assert np.diff(named).min() > 1


def test_one_frame_is_boxed_in_its_surroundings(learned):
    hop = learned.snipper.grid.hop
    figure = sl.plot.examples(learned, sl.spans.table("a.wav", 5, 5 + hop, "k3"))
    (picture,), (box,) = figure.data, figure.layout.shapes
    assert picture.x0 < 5 - 7 * hop
    assert (box.x0, box.x1) == (5, 5 + hop)


def test_the_clock_is_told_where_each_recording_starts_and_the_year_if_it_changes(tmp_path):
    names = ["20231104_060000.wav", "20231104_170000.wav", "20241104_060000.wav"]
    project = surveyed(tmp_path, dict.fromkeys(names, 1))
    axis = sl.plot.occurrences(project, events({names[0]: [5]}, "wren", None)).layout.xaxis
    assert list(axis.ticktext) == ["06:00<br>04 Nov 23", "17:00", "06:00<br>04 Nov 24"]
