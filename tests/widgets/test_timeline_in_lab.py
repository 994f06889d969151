import pytest

pytestmark = pytest.mark.browser


def test_a_click_selects_and_keys_stay_in_the_view(lab, learned):
    lab.run(f"project = sl.Project({str(learned.path)!r})")
    view = lab.show("timeline = sl.widgets.timeline(project); timeline")
    cells = lab.cell_count()
    view.locator("canvas").click()
    assert lab.value("timeline.selection.span.end.tolist()") == [5]
    for key in ["a", "b", "Space", "?"]:
        lab.page.keyboard.press(key)
    assert lab.value("timeline.selection.playing.recording.tolist()") == ["a.wav"]
    lab.page.keyboard.press("Escape")
    assert lab.value("len(timeline.selection.playing)") == 0
    assert lab.cell_count() == cells
