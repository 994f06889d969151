"""The timeline in a real JupyterLab: mouse and keys in, and the result read in Python."""

import re
import shutil

import pytest
from browser import VIEWPORT
from playwright.sync_api import expect
from sounds import noise, write

import slang_lab as sl

pytestmark = pytest.mark.browser

STORED = "project.annotations.table()[['start', 'end', 'label']].values.tolist()"
VISIBLE = "timeline.visible[['recording', 'start', 'end']].values.tolist()"
SELECTED = "timeline.selection.state"
WATCH_DATES = """() => {
  window.dates = {};
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    if (/^2024-/.test(text)) dates[text] = x / this.canvas.clientWidth;
    fillText.call(this, text, x, y);
  };
}"""


class Driver:
    """Points at the timeline in seconds and hertz, while it shows 0 to 10 s and 0 to 10 kHz."""

    def __init__(self, lab, options=""):
        self.lab, self.mouse = lab, lab.page.mouse
        call = f"sl.widgets.timeline(project, 'a.wav', 0, 10, band=(0, 10_000), {options})"
        self.view = lab.show(f"timeline = {call}; timeline")
        lab.page.evaluate("heard.splice(0)")

    def point(self, second, hertz=5000, track=".sl-spectrogram"):
        box = self.view.locator(track).first.bounding_box()
        return box["x"] + box["width"] * second / 10, box["y"] + box["height"] * (1 - hertz / 1e4)

    def drag(self, start, end, track=".sl-spectrogram"):
        self.mouse.move(*self.point(*start, track=track))
        self.mouse.down()
        self.mouse.move(*self.point(*end, track=track), steps=3)
        self.mouse.up()
        self.lab.settle()

    def click(self, second, track=".sl-spectrogram"):
        self.mouse.click(*self.point(second, track=track))
        self.lab.settle()

    def press(self, *keys):
        for key in keys:
            self.lab.page.keyboard.press(key)
            self.lab.settle()

    def heard(self):
        return self.lab.page.evaluate("heard.splice(0)")


def near(value, within=0.03):
    return pytest.approx(value, abs=within)


@pytest.fixture
def folder(lab, learned, tmp_path):
    """The kernel's `project` is a copy of the learned one, in this folder."""
    copy = shutil.copytree(learned.path, tmp_path / "copy.slang")
    lab.run(f"project = sl.Project({str(copy)!r})")
    return copy


def test_draw_label_resize_delete_and_undo(lab, folder):
    driver = Driver(lab, "labels=['wren', 'robin']")
    cells = lab.cell_count()
    driver.drag((1, 6000), (2, 3000))
    assert lab.value(SELECTED)["band"] == near([3000, 6000], 60)
    lab.page.keyboard.type("21")  # The second key comes before the first is answered.
    assert lab.value(STORED) == [[near(1), near(2), "wren"]]
    driver.drag((2, 4500), (3, 4500))
    driver.drag((2, 6000), (2, 8000))
    assert lab.value(STORED) == [[near(1), near(3), "wren"]]
    assert lab.value("project.annotations.truth().high.tolist()") == near([8000], 60)

    hostile = "<img src=x onerror=alert(1)> dd"
    driver.drag((5, 5000), (6, 5000))
    driver.press("Enter")
    lab.page.keyboard.type(hostile)
    driver.press("Enter", "Shift+ArrowRight")
    assert lab.value(STORED)[1] == [near(5), near(6.05), hostile]
    assert lab.value("project.annotations.table().low.isna().tolist()") == [False, True]
    expect(driver.view.locator(".sl-chips")).to_contain_text(hostile)
    assert driver.view.locator("img").count() == 0

    driver.click(1.5, "[data-lane=annotations]")
    driver.press("Delete")
    assert [row[2] for row in lab.value(STORED)] == [hostile]
    driver.press("Control+z")
    assert len(lab.value(STORED)) == 2
    driver.press("Control+Shift+z")
    assert len(lab.value(STORED)) == 1

    driver.press("Control+a", "r")
    driver.view.get_by_label("robin", exact=True).uncheck()
    driver.view.get_by_role("button", name="Mark reviewed").click()
    reviewed = "project.annotations.reviewed()[['start', 'end', 'labels']].values.tolist()"
    assert lab.value(reviewed) == [[0, 20, ["wren"]]]
    expect(driver.view.locator("[data-lane=reviewed]")).to_be_visible()

    driver.press("a", "b", "d", "d", "m", "x", "?")  # These would edit the notebook.
    assert lab.cell_count() == cells
    expect(driver.view.locator(".sl-shortcuts")).to_contain_text("Find more like")
    driver.press("Shift+Enter")  # Running the cell is still JupyterLab's.
    expect(lab.page.locator(".jp-Notebook .jp-Cell")).to_have_count(cells + 1)


def test_moving_about(lab, folder):
    driver = Driver(lab)
    driver.drag((6,), (4,), ".sl-ruler")
    assert lab.value(VISIBLE) == [["a.wav", near(2), near(12)]]
    driver.press("+", "ArrowLeft")
    assert lab.value(VISIBLE) == [["a.wav", near(3.25), near(8.25)]]
    driver.mouse.move(*driver.point(0.01))
    for _ in range(25):
        driver.mouse.wheel(0, -200)
    assert lab.value(VISIBLE) == [["a.wav", near(3.25), near(3.25)]]
    assert lab.value("(timeline.visible.end - timeline.visible.start)[0]") == near(0.002, 1e-6)
    driver.press("]")
    assert lab.value(VISIBLE) == [["b.wav", 0, 20]]
    driver.click(9.9, ".sl-overview")
    assert lab.value(VISIBLE) == [["night/c.flac", 0, 20]]
    driver.press("0")
    assert len(lab.value(VISIBLE)) == 3
    lab.run("timeline.go('b.wav', 4, 6)")
    assert lab.value(VISIBLE) == [["b.wav", 4, 6]]
    lab.run("timeline.selection.set('a.wav', 7, 7.5, low=1000, high=2000)")
    assert lab.value(VISIBLE) == [["a.wav", 6.25, 8.25]]
    expect(driver.view.locator(".sl-chosen")).to_contain_text("500 ms")


def test_playing(lab, folder):
    driver = Driver(lab)
    driver.click(2)
    playing = lab.value(SELECTED)["playing"]
    assert playing == {"recording": "a.wav", "start": near(2), "end": 20, "speed": 1}
    assert driver.heard()[0]["peak"] > 0.3
    playhead = driver.view.locator(".sl-playhead")
    before = playhead.evaluate("line => line.style.transform")
    moved = "([line, before]) => line.style.transform !== before"
    lab.page.wait_for_function(moved, arg=[playhead.element_handle(), before])
    driver.press("Space")
    assert lab.value("len(timeline.selection.playing)") == 0

    driver.drag((1,), (1.5,), ".sl-wave")
    driver.view.get_by_label("Speed").select_option("0.25")
    driver.heard()
    driver.press("l", "Space")
    assert [(each["seconds"], each["loop"]) for each in driver.heard()] == [(near(2, 0.1), True)]
    driver.press("Escape")
    assert lab.value(SELECTED)["playing"] is None


def test_lanes_search_and_halo(lab, folder):
    lab.run("calls = sl.spans.table('a.wav', [1, 4, 15], [2, 5, 16], 'owl', 0.9)")
    driver = Driver(lab, "lanes={'calls': calls}, labels='wren'")
    driver.click(1.5, "[data-lane=calls]")
    driver.press("a", "n", "x", "n")
    assert lab.value(STORED) == [[1, 2, "owl"]]
    assert lab.value("project.annotations.rejections().start.tolist()") == [4]
    assert lab.value(VISIBLE) == [["a.wav", 10, 20]]

    driver.press("f", "n", "n", "1")
    second = lab.value("timeline.found[['start', 'end']].values.tolist()")[1]
    assert [near(second[0], 1e-6), near(second[1], 1e-6), "wren"] in lab.value(STORED)

    lab.run("timeline.go('a.wav', 1, 1.5)")
    lab.settle()
    driver.click(5, ".sl-ribbon")
    assert lab.value("timeline.selection.snips") == [
        lab.value("project.snips('a.wav', 1.25 - 0.0107, 1.25 + 0.0107).text()")
    ]
    expect(driver.view.locator(".sl-lit")).to_be_visible()


def test_the_hits_of_a_labelled_box_are_judged_and_the_next_search_goes_on(lab, folder):
    driver, found = Driver(lab, "labels='wren'"), "timeline.found.start.tolist()"
    driver.drag((1, 6000), (1.5, 3000))
    driver.press("1", "f", "n", "a", "n", "x")
    first = lab.value(found)
    stored = lab.value("project.annotations.truth(label='wren')[['start', 'low']].values.tolist()")
    assert sorted(stored) == [[near(each), near(3000, 60)] for each in sorted([1, first[0]])]
    assert lab.value("project.annotations.rejections(label='wren').start.tolist()") == [first[1]]

    driver.press("f", "n")
    second = lab.value(found)
    assert not {*first[:2]} & {*second}
    assert lab.value(SELECTED)["span"]["start"] == second[0]


def test_a_new_verdict_on_a_detection_replaces_the_old(lab, folder):
    lab.run("project.annotations.add(sl.spans.table('a.wav', 1, 2, 'c'))")
    driver = Driver(lab, "lanes=sl.spans.table('a.wav', 0.9, 2.1, 'c', 0.9), labels=['g', 'a']")
    for key, label in ("a", "c"), ("1", "g"), ("2", "a"), ("a", "c"):
        driver.click(1.5, "[data-lane=spans]")
        driver.press(key)
        assert lab.value(STORED) == [[1, 2, label]]
    driver.click(1.5, "[data-lane=spans]")
    driver.press("x")
    assert lab.value(
        "[len(project.annotations.table()), len(project.annotations.rejections())]"
    ) == [0, 1]
    driver.press("Control+z", "Control+z")
    assert lab.value(STORED) == [[1, 2, "a"]]


def test_a_rejected_hit_looks_so_until_the_verdict_is_undone(lab, folder):
    driver = Driver(lab, "lanes=sl.spans.table('a.wav', 1, 3, 'owl', 0.9)")
    lane, chosen = driver.view.locator("[data-lane=spans]"), driver.view.locator(".sl-chosen")

    def picture():
        driver.press("Escape", "Escape")
        return lane.evaluate("it => (it.querySelector('canvas') ?? it).toDataURL()")

    plain = picture()
    driver.click(2, "[data-lane=spans]")
    driver.press("x")
    expect(chosen).to_contain_text("not owl")
    assert picture() != plain
    driver.press("Control+z")
    assert picture() == plain


def test_a_snip_that_is_out_of_sight_offers_its_next_occurrence(lab, folder):
    view = lab.show("timeline = sl.widgets.timeline(project, 'night/c.flac', 19.9, 20); timeline")
    offer = view.get_by_role("button", name="Next occurrence")
    expect(offer).to_be_hidden()
    project = sl.Project(folder)
    name = project.snipper.names[0]
    snip = int(project.snips("a.wav")[name][project.snips("a.wav").levels.argmax()])
    lab.run(f"timeline.selection.update(alphabet={name!r}, snips=[{snip}], mass=0.01)")
    offer.click()
    ((recording, start, end),) = lab.value(VISIBLE)
    assert recording == "a.wav"
    assert snip in project.snips(recording, start, end)[name]
    expect(offer).to_be_hidden()


def test_labels_keep_their_keys_and_colours_in_a_new_view(lab, folder):
    driver = Driver(lab)
    for second, label in enumerate(["wren", "owl", "robin"]):
        lab.run(f"timeline.annotate(recording='a.wav', start={second}, end=4, label={label!r})")
    lab.run(f"project = sl.Project({str(folder)!r})")
    chips = "all => all.map(it => [it.title, it.querySelector('i').style.background])"
    before, after = (
        each.view.locator(".sl-chips button").evaluate_all(chips) for each in (driver, Driver(lab))
    )
    assert [title for title, _ in after] == ["wren (1)", "owl (2)", "robin (3)"]
    assert before == after
    mapped = lab.show(
        "sl.widgets.codebook_map(project, project.annotations.truth(), method='pca', color='label')"
    )
    swatches = mapped.locator(".sl-entry > :first-child").evaluate_all(
        "all => all.map(it => it.style.color)"
    )
    assert set(swatches) == {color for _, color in after}
    for call in (
        "codebook_map(project, method='pca')",
        "review(project, sl.spans.table('a.wav', 1, 2))",
    ):
        keys = lab.show(f"sl.widgets.{call}").locator(".sl-keyed button")
        expect(keys).to_have_text(["1wren", "2owl", "3robin"])


def test_each_stave_has_a_ribbon_and_its_snips_can_be_chosen(lab, tmp_path):
    chorus = sl.datasets.chorus()
    songs = chorus.labels.query("label == 'warbler'")
    name, start, end = songs[["recording", "start", "end"]].iloc[0]
    lab.run(f"project = sl.Project({str(tmp_path / 'chorus.slang')!r})")
    lab.run(f"project.add({str(chorus.audio / name)!r}); project.learn('general', size=32)")
    name, first = name.rpartition("/")[2], max(start - 4, 0)
    view = lab.show(
        f"timeline = sl.widgets.timeline(project, {name!r}, {first}, {first + 10}); timeline"
    )
    view.get_by_role("button", name="Display").click()
    view.get_by_label("Snips").select_option("staves")
    ribbons = view.locator(".sl-ribbon")
    names = lab.value("project.snipper.staves.names")
    assert ribbons.evaluate_all("all => all.map(it => it.dataset.alphabet)") == names[::-1]

    bands = lab.value("project.snipper.staves.bands.tolist()")
    stave = next(n for n, (low, high) in zip(names, bands, strict=True) if low <= 4800 < high)
    frames = f"project.snips({name!r}, {start}, {end})"
    loudest = f"{frames}.tiles[:, 1, {names.index(stave)}].argmax()"
    second = lab.value(f"float({frames}.times[{loudest}] + project.snipper.grid.hop / 2)")
    ribbon = view.locator(f"[data-alphabet={stave}]")
    view.screenshot(path=tmp_path / "staves.png")
    ribbon.click(position={"x": ribbon.bounding_box()["width"] * (second - first) / 10, "y": 8})
    chosen = lab.value(SELECTED)
    assert chosen["alphabet"] == stave
    assert chosen["snips"] == [lab.value(f"int({frames}[{stave!r}][{loudest}])")]
    expect(view.locator(".sl-lit")).to_be_visible()
    expect(ribbons).to_have_count(len(names))

    for call in "network(project, height=300)", "codebook_map(project, method='pca', height=300)":
        other = lab.show(f"sl.widgets.{call}")
        expect(other.locator("option:checked").first).to_contain_text(
            re.compile(f"{stave}, .* kHz")
        )
    assert lab.page.locator(".sl-problem:visible").all_inner_texts() == []


def test_views_share_the_selection_and_the_theme(lab, folder):
    driver = Driver(lab, "height=120")
    explorer = lab.show("explorer = sl.widgets.features(project, features='mfcc'); explorer")
    driver.view.scroll_into_view_if_needed()
    driver.drag((3,), (4,))
    expect(explorer.locator(".sl-status")).to_contain_text("a.wav from 0:03.0")
    explorer.get_by_label("Preset").select_option("speech")
    explorer.get_by_role("button", name="chroma").click()
    assert lab.value("[explorer.grid.name, explorer.features]") == ["speech", ["mfcc", "chroma"]]
    assert lab.value("explorer.table('chroma').shape") == [near(98, 2), 12]
    driver.press("ArrowUp")
    explorer.get_by_label("Bands").select_option("24")
    assert lab.value("[explorer.grid.name, explorer.grid.bands]") == ["custom", 24]
    assert lab.value("explorer.grid.window") == near(0.037, 0.001)
    explorer.get_by_label("Preset").select_option("bats")
    expect(explorer.get_by_role("alert")).to_contain_text("outside the band")

    corner = "canvas => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[0]"
    picture = driver.view.locator(".sl-spectrogram")
    assert picture.evaluate(corner) > 200
    lab.theme("Dark")
    try:
        assert 0 < picture.evaluate(corner) < 100
    finally:
        lab.theme("Light")
    saved = lab.save()
    assert "widget-state" in saved.read_text("utf-8")
    assert saved.stat().st_size < 2_000_000


def test_a_date_stands_where_its_day_begins_or_nowhere(lab, tmp_path):
    days = [1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]
    for hour, day in enumerate(days):
        write(tmp_path / f"card/202405{day:02}_{hour:02}0000.wav", noise(1))
    sl.Project(tmp_path / "days.slang").add(tmp_path / "card")
    lab.show(f"sl.widgets.timeline(sl.Project({str(tmp_path / 'days.slang')!r}))")
    lab.page.evaluate(WATCH_DATES)
    lab.page.set_viewport_size({"width": 1000, "height": 1100})
    try:
        lab.page.wait_for_function("'2024-05-03' in dates")
        lab.settle()
        dates = lab.page.evaluate("dates")
    finally:
        lab.page.set_viewport_size(VIEWPORT)
    assert dates == {"2024-05-01": near(0, 0.02), "2024-05-03": near(5 / 16, 0.02)}


def test_projects_that_are_empty_or_not_learned(lab, card, tmp_path):
    lab.run(f"project = sl.Project({str(tmp_path / 'new.slang')!r})")
    view = lab.show("timeline = sl.widgets.timeline(project); timeline")
    expect(view).to_contain_text("No recordings yet")
    lab.run(f"project.add({str(card)!r})")
    assert len(lab.value(VISIBLE)) == 3
    view.focus()
    for key in "sf":
        lab.page.keyboard.press(key)
    expect(view.get_by_role("alert")).to_contain_text("project.learn()")
    lab.run("project.learn(size=16)")
    expect(view.locator(".sl-ribbon")).to_be_visible()
    expect(view.get_by_role("alert")).to_be_hidden()


def test_a_failed_save_is_shown_and_a_good_one_outlives_the_kernel(lab, folder):
    driver = Driver(lab, "labels='wren'")
    driver.drag((1,), (2,))
    driver.press("1")
    driver.drag((4,), (5,))
    refuse = "CREATE TRIGGER full BEFORE INSERT ON step BEGIN SELECT raise(FAIL, 'no room'); END"
    lab.run(f"project.database.read({refuse!r})")
    driver.press("1")
    expect(driver.view.get_by_role("alert")).to_contain_text("Not saved")
    expect(driver.view.get_by_role("alert")).to_contain_text("no room")
    expect(driver.view.locator(".sl-status")).not_to_contain_text("Saved")
    driver.view.get_by_role("button", name="Dismiss").click()

    lab.restart()
    driver.view.focus()
    lab.page.keyboard.press("1")
    expect(driver.view).to_contain_text(re.compile("Not saved.*un (its|this) cell again"))
    expect(driver.view).not_to_contain_text("Cannot send")
    lab.clear()
    lab.run(f"import slang_lab as sl; project = sl.Project({str(folder)!r})")
    assert lab.value(STORED) == [[near(1), near(2), "wren"]]
    Driver(lab).click(1.5, "[data-lane=annotations]")
    assert lab.value(SELECTED)["span"]["end"] == near(2)
