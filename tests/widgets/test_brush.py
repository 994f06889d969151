import numpy as np
import pytest
from playwright.sync_api import expect
from sounds import RATE, noise, sweep, write

import slang_lab as sl

HIGH = 8000


def placed(*notes, seconds=4):
    track = np.zeros(seconds * RATE, np.float32)
    for start, samples in notes:
        track[round(start * RATE) :][: len(samples)] += samples
    return track


def rising():
    return sweep(0.6, 3000, 4500, level=0.1)


def rumble():
    return sweep(0.8, 900, 700, level=0.3) + sweep(0.8, 1800, 1400, level=0.2)


CALLS, INTRUDER = placed((0.5, rising()), (2.5, rising())), placed((0.4, rumble()))
ON_CALL, ON_INTRUDER = [(0.6, 3250), (0.9, 4000)], [(0.6, 850), (0.6, 1700)]


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "audio" / "a.wav", CALLS + INTRUDER + noise(4))
    apart = placed((1, rumble()), (4, rising()), (6, rumble()), seconds=8)
    write(tmp_path / "audio" / "b.wav", apart + noise(8, seed=1))
    project = sl.Project(tmp_path / "brush.slang")
    project.add(tmp_path / "audio")
    project.learn("general", size=32)
    return project


def error(sound, track):
    return np.var(sound.samples - track) / np.var(track)


def test_a_little_paint_lifts_both_calls_off_the_intruder_and_the_noise(project):
    brush = sl.widgets.brush(project, "a.wav", 0, 4, band=(0, HIGH))
    with pytest.raises(sl.SlangError, match="Paint on the sound first"):
        brush.annotate("call")
    brush.paint(ON_CALL)
    before = brush.mask
    assert error(brush.alone, CALLS) > 1
    brush.paint(ON_INTRUDER, foreground=False)
    assert error(brush.alone, CALLS) < 0.02
    assert error(brush.rest, INTRUDER + noise(4)) < 0.02
    assert brush.mask.to_numpy().mean() < 0.03
    box = brush.span.iloc[0]
    assert [box.start, box.end] == pytest.approx([0.5, 3.1], abs=0.06)
    assert [box.low, box.high] == pytest.approx([3000, 4500], abs=250)
    brush.undo()
    assert brush.mask.equals(before)


def test_the_painted_sound_is_sought_without_what_overlapped_it(project):
    chosen = sl.widgets.selection(project)
    chosen.set("a.wav", 0, 2)
    brush = sl.widgets.brush(project)
    brush.paint(ON_CALL)
    brush.paint(ON_INTRUDER, foreground=False)
    best = brush.similar(2).sort_values("recording")
    assert best["recording"].tolist() == ["a.wav", "b.wav"]
    assert best["start"].tolist() == pytest.approx([2.5, 4], abs=0.2)


def test_misuse_is_named_and_silence_does_no_harm(project):
    project.add(np.zeros(100 * RATE, np.float32), sample_rate=RATE, name="silence")
    name = project.recordings["recording"].iloc[-1]
    brush = sl.widgets.brush(project, name)
    brush.paint([(1, 2000)])
    assert not brush.alone.samples.any()
    for call, cause in [
        (lambda: brush.paint([(9, 100)]), "outside the picture"),
        (lambda: brush.paint([(1, 100), (2,)]), "is a pair"),
        (lambda: sl.widgets.brush(project, name, band=500), "is a pair"),
        (lambda: brush.paint([(1, 100)], size="3"), "size must be"),
        (lambda: brush.paint([(1, 100)], size=0), "size must be"),
        (lambda: sl.widgets.brush(project, name, 0, 100), "to 87.4 s"),
        (lambda: sl.widgets.brush(project, name, band=(20_000, 30_000)), "not a band"),
    ]:
        with pytest.raises(sl.SlangError, match=cause):
            call()


@pytest.mark.browser
def test_a_sound_is_painted_refined_heard_sought_and_labelled(lab, project, tmp_path):
    opened = f"sl.Project({str(project.path)!r})"
    view = lab.show(f"brush = sl.widgets.brush({opened}, 'a.wav', 0, 4, band=(0, {HIGH})); brush")
    mouse, press = lab.page.mouse, lab.page.keyboard.press

    def drag(points):
        view.locator(".sl-strokes").hover()
        box = view.locator(".sl-strokes").bounding_box()
        for at, (seconds, hertz) in enumerate(points):
            x, y = seconds / 4 * box["width"], (1 - hertz / HIGH) * box["height"]
            mouse.move(box["x"] + x, box["y"] + y, steps=4)
            if not at:
                mouse.down()
        mouse.up()
        return edges()

    def edges():
        return lab.value("brush.span[['start', 'end', 'low']].iloc[0].tolist()")

    assert drag(ON_CALL)[2] < 1500
    press("b")
    assert drag(ON_INTRUDER) == pytest.approx([0.5, 3.1, 3000], rel=0.1)
    press("r")
    assert drag([(0.2, 6000), (2, 200)])[1] == pytest.approx(1.1, abs=0.06)
    press("Control+z")
    assert edges()[1] == pytest.approx(3.1, abs=0.06)
    drag([(0.2, 6000), (2, 200)])
    expect(view.locator(".sl-status")).to_contain_text("kHz to 4.")

    lab.page.evaluate("heard.length = 0")
    press("Space")
    lab.page.wait_for_function("heard.some((each) => each.peak > 0.3)")
    press("f")
    expect(view.locator(".sl-card").first).to_be_visible()
    press("Enter")
    lab.page.keyboard.type("<b>call</b>\n")
    expect(view.locator(".sl-status")).to_have_text("Saved as <b>call</b>.")
    stored = project.annotations.truth().iloc[0]
    assert stored["label"] == "<b>call</b>"
    assert stored[["start", "end", "low"]].tolist() == pytest.approx(edges(), abs=1e-3)
    for theme in ("Dark", "Light"):
        lab.theme(theme)
        view.screenshot(path=tmp_path / f"brush-{theme}.png")
        veiled = view.locator(".sl-picture").evaluate(
            "it => [...it.getContext('2d').getImageData(9, 9, 1, 1).data.slice(0, 3)]"
        )
        assert min(veiled) > 200 if theme == "Light" else max(veiled) < 60

    lab.run("brush.selection.set('b.wav', 3, 5)")
    view.get_by_role("button", name="Use selection").click()
    expect(view.locator(".sl-status")).to_contain_text("b.wav: drag along")
    lab.run("brush.paint([(4.1, 3250), (4.4, 4000)])")
    expect(view.locator(".sl-status")).to_contain_text("kHz to 4.")
    expect(view.locator(".sl-problem")).to_be_hidden()
