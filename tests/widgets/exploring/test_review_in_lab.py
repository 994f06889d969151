"""The review grid, its loop and the confusion matrix in a real JupyterLab."""

import pytest
from exploring import HOSTILE, NAMES, REJECTED, STORED, events
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

TOP = (
    events().sort_values("score", ascending=False)[["recording", "start", "label"]].values.tolist()
)


def test_one_key_judges_moves_on_and_survives_a_new_grid(hands):
    view = hands.show("review(project, events, page=4, labels=['wren'])")
    cells = hands.lab.cell_count()
    hands.press("a", "x", "1")
    hands.label(HOSTILE)
    relabelled = [[*TOP[2][:2], "wren"], [*TOP[3][:2], HOSTILE]]
    assert hands.value(STORED) == sorted([TOP[0], *relabelled])
    assert hands.value(REJECTED) == sorted(TOP[1:4])
    assert hands.heard() == pytest.approx([0.6] * 4, abs=0.01)
    assert hands.value("view.selection.span[['recording', 'start']].values.tolist()") == [
        TOP[4][:2]
    ]
    expect(view).to_contain_text("5 to 8 of 32")
    expect(view.locator(".sl-tally")).to_contain_text(
        "1 accepted, 1 rejected, 2 relabelled, 28 to go"
    )
    hands.press("p")
    expect(view.locator(".sl-verdict").last).to_have_text(f"→ {HOSTILE}")
    assert hands.is_unharmed()

    hands.press("Control+z")
    assert (hands.value(STORED), hands.value(REJECTED)) == (
        sorted([TOP[0], relabelled[0]]),
        sorted(TOP[1:3]),
    )
    assert hands.lab.cell_count() == cells
    again = hands.show("review(project, events, page=4)")
    expect(again.locator(".sl-verdict")).to_have_text(
        [f"✓ {TOP[0][2]}", f"✗ not {TOP[1][2]}", "→ wren", ""]
    )
    expect(again.locator(".sl-card").last).to_have_attribute("aria-current", "true")


def test_the_mouse_filters_hears_and_judges(hands):
    view = hands.show("review(project, events, order='table', context=0.5)")
    view.get_by_label("Label", exact=True).first.select_option(label="hoot (8)")
    expect(view.locator(".sl-card")).to_have_count(8)
    view.locator(".sl-card").nth(2).click(modifiers=["Shift"])
    assert hands.heard() == pytest.approx([1.6], abs=0.01)
    hands.click("button:has-text('Accept')")
    assert hands.value(STORED) == [[NAMES[2], 6, "hoot"]]
    hands.lab.run("project.annotations.reject(events.iloc[-1])")
    expect(view.locator(".sl-verdict").last).to_have_text("✗ not hoot")


def test_edges_are_dragged_before_and_after_a_verdict(hands, tmp_path):
    view = hands.show("review(project, events[:4].assign(end=events.end + 2), order='table')")
    edges = "project.annotations.table()[['start', 'end']].values.tolist()"

    def drag(side, share):
        hands.lab.settle()
        clip = view.locator(".sl-clip").first.bounding_box()
        view.locator(f".sl-handle[data-side={side}]").first.hover()
        hands.page.mouse.down()
        hands.page.mouse.move(clip["x"] + share * clip["width"], clip["y"] + 50, steps=3)
        hands.page.mouse.up()

    drag("end", (0.65 + 0.6) / 3.9)  # The picture has a quarter of the clip on each side.
    assert hands.value(edges) == []
    assert hands.heard() == pytest.approx([0.6], abs=0.03)
    hands.press("a")
    assert hands.value(edges) == [[1, pytest.approx(1.6, abs=0.03)]]
    drag("start", 0)
    assert hands.value(edges) == [pytest.approx([0.85, 1.6], abs=0.03)]
    hands.press("Control+z", ">")
    assert hands.value(edges) == [pytest.approx([1, 1.636], abs=0.03)]
    expect(view.locator(".sl-verdict").first).to_have_text("✓ song")
    view.screenshot(path=tmp_path / "edges.png")


def test_a_held_key_judges_once_and_a_failed_save_shows(hands):
    view = hands.show("review(project, events.assign(end=[99, *events.end[1:]]), order='table')")
    hands.press("a")
    expect(view.get_by_role("alert")).to_contain_text("Not saved")
    expect(view.locator(".sl-verdict").first).to_have_text("")
    hands.click("button:has-text('Dismiss')")
    for _ in range(3):
        hands.page.keyboard.down("a")
    hands.page.keyboard.up("a")
    assert hands.value(STORED) == [[NAMES[0], 3, "song"]]
    expect(hands.show("review(project, events[:0])")).to_contain_text("no spans to review")


def test_a_key_too_many_does_not_overwrite_the_last_verdict(hands):
    hands.show("review(project, events[:2], order='table')")
    hands.press("a", "a", "x")
    assert (len(hands.value(STORED)), hands.value(REJECTED)) == (2, [])
    hands.press("ArrowRight", "x")
    assert hands.value(REJECTED) == [[NAMES[0], 3, "song"]]


def test_the_loop_retrains_after_each_page(hands):
    hands.lab.run("project.annotations.accept(events.iloc[0])")
    hands.lab.run("project.annotations.reject(events[-1:].assign(label='song'))")
    view = hands.show("review(project, sl.Detector('song').review(project), page=4)")
    curve, truth = hands.picture(".sl-curve canvas"), events().query("label == 'song'")
    for row in range(8):
        name, start, end = hands.value(f"view.verdicts.iloc[{row}, :3].tolist()")
        near = (truth["start"] + 0.3).between(start, end) & (truth["recording"] == name)
        hands.press("a" if near.any() else "x")
    assert hands.value("view.curve.verdicts.tolist()") == [2, 6, 10]
    assert len(hands.value(STORED)) + len(hands.value(REJECTED)) == 10
    expect(view).to_contain_text("9 to 12 of 12")
    assert hands.picture(".sl-curve canvas") != curve
    hands.press("r")
    assert hands.value("len(view.verdicts.drop_duplicates(['recording', 'start']))") == 16
    hands.press("Control+z")
    assert len(hands.value(STORED)) + len(hands.value(REJECTED)) == 9
    expect(view).to_contain_text("5 to 8 of 16")


def test_why_a_detection_fired_shows_in_the_grid_and_on_the_timeline(hands):
    hands.lab.run("detector = sl.Detector('song').fit(project, events, complete=True)")
    timeline = hands.lab.show("timeline = sl.widgets.timeline(project); timeline")
    view = hands.show(
        "review(project, detector.predict(project), page=4, model=detector, timeline=timeline)"
    )
    hands.press("ArrowRight", "w")
    expect(view.locator(".sl-why")).to_contain_text("What spoke for song")
    expect(view.locator(".sl-nearest canvas")).to_have_count(4)
    expect(timeline).to_contain_text("why: snips")
    strongest = hands.value(
        "detector.why(view.selection.span.assign(label='song'), project).snips.label[0]"
    )
    assert strongest in view.locator(".sl-evidence > span").all_text_contents()
    assert hands.value("view.selection.span.recording[0] in set(timeline.visible.recording)")


def test_a_cell_of_the_confusion_matrix_plays_its_mistakes_and_fixes_a_label(hands):
    hands.lab.run(
        f"said = events.replace('hoot', {HOSTILE!r}); truth = said.drop(columns='score')\n"
        f"truth.loc[[1, 2], 'label'] = {HOSTILE!r}; truth.loc[31, 'label'] = 'song'\n"
        "project.annotations.add(truth); from slang_lab.metrics import evaluate_clips"
    )
    view = hands.show("confusion(project, evaluate_clips(truth, said))")
    expect(view.locator(".sl-matrix button")).to_have_text(["7", "2", "1", "22"])
    assert hands.value("len(view.shown)") == 3
    hands.click(".sl-matrix button", 1)
    assert sorted(hands.value("view.shown.start.tolist()")) == [3, 5]
    assert hands.heard() == pytest.approx([0.6], abs=0.01)
    expect(view.locator(".sl-verdict")).to_have_text(["", ""])
    expect(view.get_by_role("button", name="Accept as")).to_contain_text(HOSTILE)
    hands.press("1", "1")  # The project's first label, as in every view.
    expect(view.locator(".sl-verdict")).to_have_text(["→ song"] * 2)
    assert [label for name, _, label in hands.value(STORED) if name == NAMES[0]] == ["song"] * 8
    hands.press("Shift+ArrowDown", "Shift+ArrowLeft")
    assert hands.value("view.shown[['start', 'truth']].values.tolist()") == [[16, "song"]]
    assert HOSTILE in view.locator("th").all_inner_texts()
    assert hands.is_unharmed()
