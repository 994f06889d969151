"""The pattern browser and the codebook map in a real JupyterLab."""

import numpy as np
import pytest
from exploring import HOSTILE, NAMES, STORED, events
from playwright.sync_api import expect

import slang_lab as sl

pytestmark = pytest.mark.browser


def lasso(hands, pixels):
    (left, top), (right, bottom) = pixels.min(axis=0) - 2, pixels.max(axis=0) + 2
    hands.page.mouse.move(left, top)
    hands.page.mouse.down()
    for corner in [(right, top), (right, bottom), (left, bottom)]:
        hands.page.mouse.move(*corner, steps=2)
    hands.page.mouse.up()


def placed(hands):
    return hands.pixels(np.array(hands.value("view.points[['x', 'y']].values.tolist()")))


def test_naming_a_pattern_annotates_all_but_what_is_left_out(hands, songs):
    best = sl.find.patterns(songs).query("label == 'P1'")
    places = best[["recording", "start"]].values.tolist()
    view = hands.show("patterns(project)")
    assert view.locator(".sl-letters > span").all_inner_texts() == best["pattern"].iloc[0].split()
    hands.click(".sl-entry")
    assert set(hands.value("view.selection.snips")) == set(best["pattern"].iloc[0].split())
    assert hands.value("view.selection.span[['recording', 'start']].values.tolist()") == places[:1]
    assert len(hands.heard()) == 1
    hands.press("x")
    hands.label(HOSTILE)
    assert hands.value(STORED) == [[*place, HOSTILE] for place in places[1:]]
    expect(view.locator(".sl-name").first).to_have_text(f"✓ {HOSTILE}")
    assert hands.is_unharmed()
    hands.label("song")
    assert hands.value(STORED) == [[*place, "song"] for place in places[1:]]
    assert hands.value("[view.names, len(project.annotations.rejections())]") == [{"P1": "song"}, 0]
    hands.press("Control+z", "Control+z")
    assert hands.value(STORED) == []


def test_one_key_turns_a_pattern_into_a_review_or_a_detector(hands, songs):
    best = sl.find.patterns(songs).query("label == 'P1'")
    hands.show("patterns(project)")
    view, grid = (hands.page.locator(f".sl-{name}[data-ready]") for name in ("patterns", "review"))
    hands.press("r")
    expect(grid).to_be_focused()
    hands.press("a")
    surest = best.nlargest(1, "likeness").iloc[0]
    label = " ".join(["P1", *surest.pattern.split()[:3]])
    assert hands.value(STORED) == [[surest.recording, surest.start, label]]
    hands.press("Control+z")
    view.focus()
    hands.label("../song")
    hands.press("d")
    expect(view).to_contain_text("It finds 24 events")
    expect(grid).to_have_count(1)
    expect(grid).to_be_focused()
    (saved,) = songs.path.glob("detectors/*")
    assert (saved.name, sl.Detector.load(saved).labels) == ("song-1.slangmodel", ["../song"])
    view.focus()
    hands.press("r")
    assert hands.value("view.review.loop.label") == "../song"


def test_any_spans_are_browsed_by_label_and_by_time(hands):
    view = hands.show("patterns(project, events)")
    expect(view.locator(".sl-entry b")).to_have_text(["song", "hoot"])
    expect(view).to_contain_text("page 1 of 2")
    when = view.locator(".sl-when")
    when.click(position={"x": when.bounding_box()["width"] - 3, "y": 20})
    expect(view.locator(".sl-card")).to_have_count(8)
    hands.press("ArrowRight")
    assert hands.value("view.selection.span[['recording', 'start']].values.tolist()") == [
        [NAMES[2], 3]
    ]
    hands.press("ArrowDown")
    expect(view.locator(".sl-about")).to_contain_text("8 occurrences in 1 recording,")
    expect(hands.show("patterns(project, events[:0])")).to_contain_text("No pattern recurs")


def test_spans_are_seen_heard_and_labelled_by_lasso(hands):
    view = hands.show("codebook_map(project, events.assign(label=''), method='pca', height=400)")
    pixels, is_hoot = placed(hands), (events()["label"] == "hoot").to_numpy()
    hands.page.mouse.move(*pixels[-1])
    expect(view.locator(".sl-preview")).to_contain_text(NAMES[2])
    hands.page.mouse.click(*pixels[-1])
    assert hands.heard() == pytest.approx([0.6], abs=0.01)
    assert hands.value("view.selection.span.start[0] % 2") == 0
    lasso(hands, pixels[is_hoot])
    assert hands.value("view.lassoed.index.tolist()") == np.flatnonzero(is_hoot).tolist()
    hands.label(HOSTILE)
    assert hands.value(STORED) == [[NAMES[2], start, HOSTILE] for start in range(2, 18, 2)]
    expect(view.locator(".sl-legend .sl-line")).to_have_text(["no label", HOSTILE])
    assert hands.is_unharmed()
    hands.click(".sl-legend button")
    assert hands.value("len(view.lassoed)") == 24
    pictures = {hands.picture(".sl-plane canvas")}
    for color in ["level", "time"]:
        hands.press("c")
        assert hands.value("view.color") == color
        pictures.add(hands.picture(".sl-plane canvas"))
    assert len(pictures) == 3
    hands.press("Control+z")
    assert hands.value(STORED) == []


def test_measured_spans_are_coloured_by_a_measurement(hands):
    view = hands.show(
        "codebook_map(project, sl.measure(project, events), color='peak_frequency', method='pca')"
    )
    lowest, highest = hands.value("view.points.peak_frequency.agg(['min', 'max']).tolist()")
    expect(view.locator(".sl-ticks span")).to_have_count(2)
    ticks = view.locator(".sl-ticks span").all_inner_texts()
    shown = [float(each.removesuffix(" Hz")) for each in ticks]
    assert shown == pytest.approx([lowest, highest], rel=0.02)


def test_measurements_are_the_axes_and_metadata_the_colours(hands, songs):
    songs.metadata.set(NAMES[:2], site=HOSTILE)
    view = hands.show("codebook_map(project, sl.measure(project, events), method='pca')")
    view.get_by_label("Across").select_option("peak_frequency")
    view.get_by_label("Up").select_option("interval")
    view.get_by_label("Colour").select_option("site")
    expect(view.locator(".sl-legend button")).to_have_text([f"●{HOSTILE}16", "●no site16"])
    assert hands.value("view.axes") == ["peak_frequency", "interval"]
    assert hands.value("view.points.x.corr(view.points.peak_frequency)") == pytest.approx(1)
    pixels, is_hoot = placed(hands), (events()["label"] == "hoot").to_numpy()
    lasso(hands, pixels[is_hoot])
    assert hands.value("view.lassoed.label.tolist()") == ["hoot"] * 8
    hands.lab.run(f"project.metadata.set({NAMES[2]!r}, site='pond'); view.axes = []")
    view.focus()
    hands.lab.run("view.check()")
    expect(view.locator(".sl-legend")).to_contain_text("pond")
    expect(view.locator(".sl-plane")).to_have_attribute("data-method", "pca")
    assert hands.is_unharmed()


def test_snips_are_chosen_by_key_and_a_passage_is_rebuilt(hands):
    network = hands.lab.show("sl.widgets.network(project, height=300)")
    hands.show("codebook_map(project, method='pca', height=300)")
    hands.press("ArrowUp")
    (snip,) = hands.value("view.selection.snips")
    expect(network.locator(".sl-heading")).to_have_text(snip)
    assert len(hands.heard()) == 1
    hands.press("g", "g", "g", "g", "g")
    assert len(hands.value("view.selection.snips")) == 19
    count = hands.value("len(view.lassoed)")
    hands.label("mixed")
    assert len(hands.value(STORED)) == count > 0
    hands.lab.run(f"view.selection.set({NAMES[0]!r}, 0.5, 2.5)")
    hands.press("o", "r")
    assert hands.heard() == pytest.approx([2, 2], abs=0.03)


@pytest.mark.slow
def test_umap_follows_the_first_picture_and_is_stored(hands, songs):
    plane = hands.show("codebook_map(project, events)").locator(".sl-plane")
    expect(plane).to_have_attribute("data-method", "pca")
    before = placed(hands)
    expect(plane).to_have_attribute("data-method", "umap", timeout=600_000)
    pixels, is_hoot = placed(hands), (events()["label"] == "hoot").to_numpy()
    assert np.abs(pixels - before).max() > 5
    lasso(hands, pixels[is_hoot])
    assert hands.value("view.lassoed.label.tolist()") == ["hoot"] * 8
    assert not hands.value("'umap' in __import__('sys').modules")
    stored = sl.widgets.codebook_map(songs, events()).placement()
    assert (stored["method"], stored["working"]) == ("umap", False)


def test_a_models_names_are_suggested_and_only_a_person_gives_one(hands, songs, tiny):
    view = hands.show("patterns(project, events)")
    expect(view.locator(".sl-suggested")).to_be_hidden()
    songs.embed(tiny, sample_rate=16_000)
    hands.press("ArrowDown", "ArrowUp")
    expected = sl.find.likely_names(songs, events()).query("label == 'song'")
    offered = [f"{each.name} {each.score:.2f}" for each in expected.itertuples()]
    expect(view.locator(".sl-suggested button")).to_have_text(offered)
    hands.click(".sl-suggested button")
    assert hands.value(STORED) == []
    hands.press("Enter")
    assert [label for *_, label in hands.value(STORED)] == [expected["name"].iloc[0]] * 24
    expect(hands.show("units(project)").locator(".sl-suggested")).to_contain_text("tiny suggests")
