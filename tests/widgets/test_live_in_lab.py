"""The live view in a real JupyterLab, with a file as Chromium's microphone."""

import re
from contextlib import contextmanager

import pytest
from browser import Lab, chromium, microphone_flags
from playwright.sync_api import expect
from sounds import noise, sweep, write

import slang_lab as sl

pytestmark = pytest.mark.browser

RATE, NOTE = 44_100, 0.3
COMPILING = 600_000  # Milliseconds, should numba have no cache.
WATCH_DEVICES = """() => {
  window.tracks = [];
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wanted) => {
    if (window.refusal) throw new DOMException("", window.refusal);
    const media = await open(wanted);
    tracks.push(...media.getTracks());
    return media;
  };
  const { createMediaStreamSource } = AudioContext.prototype;
  AudioContext.prototype.createMediaStreamSource = function (media) {
    window.microphoneClock = this;
    return createMediaStreamSource.call(this, media);
  };
}"""
RELEASED = "tracks.length > 0 && tracks.every((each) => each.readyState === 'ended')"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """Its microphone hears a whistle every second, so any hold of over a second has one."""
    samples = noise(4, rate=RATE)
    for second in range(4):
        note = sweep(NOTE, 900, 2400, RATE)
        samples[second * RATE + RATE // 3 :][: len(note)] += note
    path = write(tmp_path_factory.mktemp("microphone") / "whistles.wav", samples, RATE)
    lab = Lab(flags := microphone_flags(path))
    lab.page.evaluate(WATCH_DEVICES)
    yield lab
    lab.close()
    chromium(*flags).close()


@pytest.fixture
def lab(studio):
    studio.run("import slang_lab as sl")
    studio.page.evaluate("tracks.length = 0; window.refusal = null")
    yield studio
    studio.run("import ipywidgets; ipywidgets.Widget.close_all()")
    studio.clear()
    assert [error for error in studio.page.errors if "blob:" in error] == []


def show(lab, path):
    return lab.show(f"view = sl.widgets.live(sl.Project({str(path)!r})); view")


def click(view, text):
    view.get_by_role("button", name=text, exact=True).click()


def hear(lab, seconds):
    """Wait until the kernel has had this much more of the stream."""
    now = "view.pipeline.stream.history.duration if view.pipeline.stream else 0"
    until = lab.value(now) + seconds
    wait_for(lab, f"({now}) >= {until}")


def wait_for(lab, condition):
    for _ in range(2000):
        if lab.value(condition):
            return
        lab.page.wait_for_timeout(100)
    pytest.fail(f"still waiting for {condition}")


def hold(lab, seconds):
    lab.page.keyboard.down("Space")
    pass_time(lab, seconds)
    lab.page.keyboard.up("Space")


def test_a_sound_is_taught_through_the_microphone_and_then_detected(lab, tmp_path):
    view = show(lab, tmp_path / "empty.slang")
    assert lab.page.evaluate("tracks.length") == 0
    click(view, "Listen")
    expect(view.locator(".sl-on")).to_be_visible()
    settings = lab.page.evaluate("tracks[0].getSettings()")
    assert not any(map(settings.get, ["echoCancellation", "noiseSuppression", "autoGainControl"]))
    hear(lab, 2)
    assert not list(tmp_path.rglob("*.wav"))

    for _ in range(40):  # A hold can fall in audio that a loaded machine lost.
        hold(lab, 1.3)
        if lab.value("sum(len(each.examples) for each in view.pipeline.teacher.takes)") >= 3:
            break
    lab.page.keyboard.press("Enter")
    lab.page.keyboard.type("<b>whistle")
    lab.page.keyboard.press("Enter")
    entry = view.locator(".sl-log .sl-entry").first
    expect(entry).to_contain_text("<b>whistle", timeout=COMPILING)
    expect(view.get_by_role("meter", name="<b>whistle")).to_be_visible()
    expect(view.locator(".sl-plane")).to_have_attribute("data-heard", re.compile(r"\w"))
    expect(view.locator(".sl-transcript")).to_have_text(re.compile(r"[a-z]\d* [a-z]\d*"))

    click(view, "Stop")
    lab.page.wait_for_function(RELEASED)
    expect(view.locator(".sl-on")).to_be_hidden()
    entry.click()
    lab.page.wait_for_function("heard.some((each) => each.peak > 0)")
    view.get_by_role("button", name="Wrong").first.click()
    expect(view.locator("[data-verdict=rejected]")).to_have_count(1)
    lab.run("view.pipeline.wait()")
    assert len(sl.Project(tmp_path / "empty.slang").annotations.rejections()) == 1
    project = sl.Project(tmp_path / "empty.slang")
    examples = project.annotations.truth()[["recording", "start", "end"]].to_numpy()
    assert len(examples) >= 3
    # A starved microphone breaks whistles up, so their lengths prove nothing.
    assert max(project.sound(*each).samples.std() for each in examples) > 0.05
    saved = lab.save().read_text()
    assert '"buffers"' not in saved
    assert "whistle" not in saved

    click(view, "Undo")
    expect(view.locator("[data-verdict=rejected]")).to_have_count(0)
    view.get_by_label("Name of <b>whistle").fill("chirp")
    lab.page.keyboard.press("Enter")
    expect(view.get_by_role("meter")).to_have_attribute("aria-label", "chirp")
    click(view, "Remove")
    expect(view.get_by_role("meter")).to_have_count(0)
    click(view, "Undo")
    expect(view.get_by_role("meter", name="chirp")).to_be_visible()
    assert project.annotations.table()["label"].tolist() == ["chirp"] * len(examples)


@contextmanager
def busy(lab, folder):
    """Hold the view's messages back, as a running cell does."""
    lab.run(
        "import threading; free = threading.Event(); from pathlib import Path\n"
        "def block():\n"
        "    with view.pipeline.lock:\n"
        f"        while not Path({str(folder / 'go')!r}).exists(): free.wait(0.05)\n"
        "threading.Thread(target=block).start()"
    )
    try:
        yield
    finally:
        (folder / "go").touch()


def pass_time(lab, seconds):
    """By the audio clock, which a loaded machine holds back."""
    until = lab.page.evaluate("microphoneClock.currentTime") + seconds
    lab.page.wait_for_function("until => microphoneClock.currentTime > until", arg=until)


def test_a_busy_kernel_loses_counted_audio_but_nothing_of_a_recording(lab, tmp_path):
    view = show(lab, tmp_path / "empty.slang")
    # At this rate the browser's usual buffer is full within three seconds.
    lab.page.evaluate(
        """() => {
          window.Usual = AudioContext;
          window.AudioContext = function () { return new Usual({ sampleRate: 384000 }); };
        }"""
    )
    click(view, "Listen")
    hear(lab, 0.1)
    lab.page.evaluate("() => { window.AudioContext = Usual; }")
    record = view.get_by_role("button", name="Record", exact=True)
    press = "(button) => (button.click(), microphoneClock.currentTime)"
    with busy(lab, tmp_path):
        expect(view.locator(".sl-lost")).to_contain_text(re.compile(r"2\.7\d s behind; .* lost"))
        began = record.evaluate(press)
        expect(view.get_by_role("status")).to_contain_text("; recording")
        pass_time(lab, 3)
        ended = record.evaluate(press)
        expect(record).to_have_attribute("aria-pressed", "false")
        pass_time(lab, 0.5)
    expect(view.locator(".sl-lost")).to_have_text(re.compile(r"^[\d.]+ \w+ lost$"))
    expect(view.locator(".sl-kept")).to_contain_text(".wav")
    click(view, "Stop")
    (take,) = sl.Project(tmp_path / "empty.slang").recordings.itertuples()
    assert (take.sample_rate, take.duration) == (384_000, pytest.approx(ended - began, abs=0.3))
    expect(view.locator(".sl-kept")).to_contain_text(take.recording)
    click(view, "Open")
    expect(lab.page.locator(".sl-timeline[data-ready]")).to_be_visible()
    assert lab.value("view.timeline.visible['recording'].tolist()") == [take.recording]


def test_a_take_joins_the_project_when_its_page_falls_silent(lab, tmp_path):
    view = show(lab, tmp_path / "empty.slang")
    lab.run(f"view.pipeline.when(None, sl.live.save_clip({str(tmp_path / 'owls')!r}))")
    lab.run("import slang_lab.widgets._live.widget as live; live.TICK = 0.1")
    click(view, "Listen")
    expect(view.get_by_role("status")).to_contain_text("clips of events are kept in owls")
    click(view, "Record")
    expect(view.get_by_role("status")).to_contain_text(re.compile(r"recording \w+\.wav"))
    # As when a tab closes with no last word.
    lab.page.evaluate("microphoneClock.onstatechange = null; microphoneClock.suspend()")
    wait_for(lab, "len(view.pipeline.takes.kept) > 0")
    lab.run("live.TICK = 0.5")
    again = lab.show("view")
    expect(again.locator(".sl-kept")).to_contain_text(lab.value("view.pipeline.takes.kept[-1][0]"))
    expect(again.get_by_role("status")).not_to_contain_text("recording")


def test_a_missing_or_forbidden_microphone_is_explained_and_a_replay_offered(lab, learned):
    view = show(lab, learned.path)
    for refusal, words in [("NotAllowedError", "blocked"), ("NotFoundError", "no microphone")]:
        lab.page.evaluate("name => { window.refusal = name; }", refusal)
        click(view, "Listen")
        expect(view.get_by_role("alert")).to_contain_text(words)
    hide = "Object.defineProperty(navigator, 'mediaDevices', { configurable: true })"
    lab.page.evaluate(f"() => {{ {hide}; }}")
    click(view, "Listen")
    expect(view.get_by_role("alert")).to_contain_text("https")
    lab.page.evaluate("delete navigator.mediaDevices")

    view.get_by_label("Source").select_option(label="Replay a.wav")
    click(view, "Listen")
    expect(view.locator(".sl-plane")).to_have_attribute("data-heard", re.compile(r"\w"))
    expect(view.locator(".sl-transcript")).not_to_be_empty()
    expect(view.get_by_role("button", name="Record", exact=True)).to_be_disabled()
    lab.run("view.pipeline.stop()")
    expect(view.get_by_role("button", name="Listen")).to_be_visible()
    written = view.locator(".sl-transcript").inner_text()
    assert f" {written} " in f" {learned.snips('a.wav').text()} "
    expect(view.locator(".sl-on")).to_be_hidden()


def test_a_suspended_microphone_is_resumed_or_else_shown_as_off(lab, learned):
    view = show(lab, learned.path)
    click(view, "Listen")
    expect(view.locator(".sl-on")).to_be_visible()
    lab.page.evaluate("microphoneClock.suspend()")
    lab.page.wait_for_function("microphoneClock.state === 'running'")
    lab.page.evaluate("microphoneClock.resume = async () => {}; microphoneClock.suspend()")
    expect(view.get_by_role("alert")).to_contain_text("will not start its audio")
    expect(view.locator(".sl-on")).to_be_hidden()
    lab.page.wait_for_function(RELEASED)


def test_an_action_prints_under_its_cell_and_other_cells_can_use_the_pipeline(lab, learned):
    always = "sl.live.Window('any', seconds=0.1, trigger=lambda *_: True)"
    view = lab.show(
        f"view = sl.widgets.live(sl.Project({str(learned.path)!r}))\n"
        f"view.pipeline.when({always}, lambda event: print('Heard', event.label)); view"
    )
    lab.run("print('Something else has run since')")
    click(view, "Listen")
    expect(lab.page.locator(".jp-OutputArea").last).to_contain_text("Heard any")
    # JupyterLab 4.6 answers the view on another thread while this runs, and 4.7 afterwards.
    lab.run(
        "for _ in range(100): view.pipeline.events, view.pipeline.meters, view.project.recordings"
    )
    hear(lab, 0.5)
    lab.run("view.pipeline.stop()")
    lab.page.wait_for_function(RELEASED)
    assert lab.value("view.pipeline.reports.has_failed") is False


def test_the_microphone_is_released_when_the_view_closes_or_the_kernel_goes(lab, tmp_path):
    click(show(lab, tmp_path / "empty.slang"), "Listen")
    hear(lab, 0.1)
    lab.clear()
    lab.page.wait_for_function(RELEASED)
    lab.run("assert view.pipeline.stream.stopped.wait(60)")

    assert not list(tmp_path.rglob("*.wav"))

    click(view := show(lab, tmp_path / "empty.slang"), "Listen")
    click(view, "Record")
    expect(view.get_by_role("status")).to_contain_text(".wav")
    assert not lab.page.evaluate(RELEASED)
    lab.restart()
    lab.page.wait_for_function(RELEASED)
    expect(view.get_by_role("status")).not_to_contain_text("; recording")
    lab.run("import slang_lab as sl")
    (take,) = tmp_path.rglob("*.wav")
    expect(show(lab, tmp_path / "empty.slang").locator(".sl-kept")).to_contain_text(take.name)
    assert list(take.parent.iterdir()) == [take]
