import numpy as np
import pytest
import soundfile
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


def test_the_lifted_sound_is_kept_once_and_can_be_taken_back(project):
    brush = sl.widgets.brush(project, "a.wav", 0, 4, band=(0, HIGH))
    brush.paint(ON_CALL)
    brush.paint(ON_INTRUDER, foreground=False)
    for _ in range(2):
        name = brush.keep("../call")
        kept = sl.Project(project.path).sound(name)
        assert error(kept, CALLS[round(brush.span.start[0] * RATE) :][: kept.length]) < 0.02
        assert project.annotations.truth()[["recording", "label"]].values.tolist() == [
            [name, "../call"]
        ]
        assert len(project.snips(name))
        with pytest.raises(sl.SlangError, match="this very sound already"):
            brush.keep("song")
        brush.undo()
        assert project.recordings["recording"].tolist() == ["a.wav", "b.wav"]
        assert project.annotations.truth().empty
    first = brush.keep("call")
    brush.confine([0, 0, 0.5, 1])
    assert brush.keep("call") != first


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

    view.focus()
    press("Space")
    expect(view.get_by_role("alert")).to_contain_text("Nothing is chosen yet")
    assert drag(ON_CALL)[2] < 1500
    expect(view.get_by_role("alert")).to_be_hidden()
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
    expect(view.locator(".sl-status")).to_contain_text("Saved as <b>call</b>: a box")
    stored = project.annotations.truth().iloc[0]
    assert stored["label"] == "<b>call</b>"
    assert stored[["start", "end", "low"]].tolist() == pytest.approx(edges(), abs=1e-3)
    with lab.page.expect_download() as download:
        press("d")
    lifted, rate = soundfile.read(download.value.path())
    call = CALLS[round(stored["start"] * rate) :][: len(lifted)]
    assert np.var(lifted - call) < 0.05 * np.var(call)
    press("k")
    expect(view.locator(".sl-status")).to_contain_text("Kept the sound alone")
    kept = project.annotations.truth().query("recording != 'a.wav'").iloc[0]
    assert kept["label"] == "<b>call</b>"
    assert project.sound(kept["recording"]).samples == pytest.approx(lifted)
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
