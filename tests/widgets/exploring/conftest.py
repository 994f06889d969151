import shutil

import numpy as np
import pytest
from exploring import events
from sounds import RATE, noise, sweep, write

import slang_lab as sl


@pytest.fixture(scope="session")
def songs_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("songs")
    notes = [sweep(0.075, pitch, pitch) for pitch in (2e3, 4e3, 2e3, 7e3, 4e3, 2e3, 5e3, 4e3)]
    sounds = {"song": np.concatenate(notes), "hoot": sweep(0.6, 400, 600, level=0.05)}
    for seed, (name, rows) in enumerate(events().groupby("recording")):
        samples = noise(18, seed=seed)
        for row in rows.itertuples():
            samples[round(row.start * RATE) :][: len(sounds[row.label])] += sounds[row.label]
        write(folder / "audio" / name, samples)
    project = sl.Project(folder / "songs.slang")
    project.add(folder / "audio")
    project.learn("general", size=48)
    return project.path


@pytest.fixture
def songs(songs_folder, tmp_path):
    """A learned project of `events`, with no annotations, that the test may change."""
    return sl.Project(shutil.copytree(songs_folder, tmp_path / "songs.slang"))


class Hands:
    def __init__(self, lab, project):
        self.lab, self.page, self.value = lab, lab.page, lab.value
        lab.run(f"import pandas as pd; project = sl.Project({str(project.path)!r})")
        lab.run(f"events = pd.DataFrame({events().to_dict('list')!r})")

    def show(self, call):
        """The widget is `view` in the kernel."""
        self.view = self.lab.show(f"view = sl.widgets.{call}; view")
        self.view.focus()
        self.heard()
        return self.view

    def press(self, *keys):
        self.lab.settle()  # A view takes up a selection from Python only once it is idle.
        for key in keys:
            self.page.keyboard.press(key)
            self.lab.settle()

    def label(self, text):
        self.press("Enter")
        self.page.keyboard.insert_text(text)
        self.press("Enter")

    def click(self, selector, nth=0):
        self.lab.settle()
        self.view.locator(selector).nth(nth).click()
        self.lab.settle()

    def heard(self):
        """The seconds of each sound that has gone to the speakers since the last call."""
        self.lab.settle()
        sounds = self.page.evaluate("heard.splice(0)")
        assert all(each["peak"] > 0.01 for each in sounds)
        return [each["seconds"] for each in sounds]

    def pixels(self, places):
        """Where on the page a view's plane shows each of `places`."""
        box = self.view.locator(".sl-plane").bounding_box()
        half = np.array([box["width"], box["height"]]) / 2
        fits = (half - 30) / np.abs(places).max(axis=0)
        return [box["x"], box["y"]] + half + places * np.minimum(fits, 1.25 * fits.min()) * [1, -1]

    def picture(self, selector):
        self.lab.settle()
        return self.view.locator(selector).first.evaluate("canvas => canvas.toDataURL()")

    def is_unharmed(self):
        return not self.view.locator("img").count() and not self.page.evaluate("window.hacked")


@pytest.fixture
def hands(lab, songs):
    """The kernel has `project`, which is `songs`, and `events`. No view may show an error."""
    yield Hands(lab, songs)
    assert lab.page.locator(".sl-problem:visible").all_inner_texts() == []
