"""Figures have the views' colours."""

import re

import pytest
from surveys import events, surveyed

import slang_lab as sl
from slang_lab.plot.colors import CATEGORIES, RAMPS, label_hues
from slang_lab.plot.style import heat
from slang_lab.widgets._base import linker


def test_labels_have_colours_of_their_own_that_later_labels_leave_alone():
    labels = [f"kind {number}" for number in range(25)]
    hues = label_hues([], labels)
    assert sorted(list(hues.values())[: len(CATEGORIES)]) == list(range(len(CATEGORIES)))
    assert len(set(hues.values())) == 25
    assert label_hues(["a stranger"], labels[:5]).items() > dict(list(hues.items())[:5]).items()


def test_numbered_types_keep_their_colours_in_any_company_and_stay_apart():
    every = label_hues(f"U{number}" for number in range(1, 12))
    for label, hue in every.items():
        assert label_hues([label, "U14", "U25", "wren"])[label] == hue
    assert len(set(label_hues(["U3", "U14", "U25"]).values())) == 3


def test_a_label_has_one_colour_in_every_figure(tmp_path):
    project = surveyed(tmp_path, {(name := "20240501_060000.wav"): 1})
    for second, label in enumerate(["wren", "owl", "dog"]):
        project.annotations.add(events({name: [5 * second]}, label, None))
    project.annotations.edit(1, end=2)
    assert sl.Project(project.path).annotations.labels_by_age() == ["wren", "owl", "dog"]
    owls = project.annotations.table(label="owl")
    colours = {
        sl.plot.occurrences(project, project.annotations.table()).data[1].marker.line.color,
        sl.plot.occurrences(project, owls).data[0].marker.line.color,
        sl.plot.activity(sl.survey.rates(project, owls, by="hour")).data[0].marker.color,
    }
    assert len(colours) == 1


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_a_spectrogram_follows_the_theme_of_jupyterlab(tmp_path, monkeypatch, theme):
    monkeypatch.setenv("JUPYTERLAB_SETTINGS_DIR", str(tmp_path))
    (folder := tmp_path / "@jupyterlab/apputils-extension").mkdir(parents=True)
    text = f'{{\n  // "theme": "JupyterLab Dark"\n  "theme": "JupyterLab {theme}"\n}}'
    (folder / "themes.jupyterlab-settings").write_text(text)
    script = (linker.FOLDER / "_base/picture.js").read_text("utf-8")
    stops = re.findall(r"\w{6}", re.search(rf"{theme.lower()}: \[(.*)\]", script)[1])
    assert heat() == [f"#{each}" for each in stops] == RAMPS[theme.lower()].split()
