"""The timeline, the report and the live view in Firefox, which Playwright cannot drive."""

import json
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from browser import LAB_SCRIPT, PATIENCE, Lab
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from pages import CATCH_SOUND

import slang_lab as sl

PREFERENCES = {
    "marionette.port": 0,
    # Nothing but loopback is reached.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # A machine without a sound card gets a speaker, and a microphone that hears a tone.
    "media.cubeb.force_mock_context": True,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
}


class Firefox:
    def __init__(self, driver):
        self.driver = driver
        driver.timeout.script = driver.timeout.implicit = PATIENCE
        driver.set_window_rect(width=1400, height=1100)

    def evaluate(self, script, *arguments):
        """As Playwright's: an expression, or a function to call."""
        call = f"const it = ({script}); return typeof it == 'function' ? it(...arguments) : it"
        return self.driver.execute_script(call, arguments, sandbox=None)

    def wait_for(self, condition):
        is_true = f"Boolean({condition})"
        Wait(self.driver, PATIENCE).until(lambda _: self.evaluate(is_true), message=condition)

    def find(self, selector):
        found = self.driver.find_element(By.CSS_SELECTOR, selector)
        self.evaluate("each => each.scrollIntoView({ block: 'center' })", found)
        return found

    def press(self, text):
        self.driver.find_element(By.XPATH, f"//button[.='{text}' and not(@disabled)]").click()

    def problems(self):
        return self.evaluate(
            "[...document.querySelectorAll('.sl-problem')]"
            ".filter((each) => each.checkVisibility()).map((each) => each.innerText)"
        )


class FirefoxLab(Lab):
    def __init__(self, page):
        self.page, self._server = page, None
        self.folder = Path(tempfile.mkdtemp(prefix="slang-lab-"))
        self.notebook = self.folder / "work" / "test.ipynb"

    def open(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:  # Old servers cannot pick a port.
            port = probe.getsockname()[1]
        address, token = self._serve(port)
        self.page.driver.navigate(f"{address}lab/tree/{self.notebook.name}?token={token}")
        self.page.evaluate(f"() => {{ {LAB_SCRIPT.read_text()} }}")
        self.page.evaluate("lab.open()")

    def show(self, code):
        self.clear()
        assert not self.page.evaluate("code => lab.show(code)", code)
        self.page.find(".sl-view[data-ready]")
        self.settle()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            port = profile / "MarionetteActivePort"
            Wait(None, PATIENCE).until(lambda _: port.exists() and port.read_text().strip())
            driver = Marionette("127.0.0.1", int(port.read_text()))
            driver.start_session({"unhandledPromptBehavior": "accept"})
            yield Firefox(driver)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def lab(firefox, learned, tmp_path_factory):
    copy, lab = tmp_path_factory.mktemp("lab") / "p.slang", FirefoxLab(firefox)
    shutil.copytree(learned.path, copy)
    try:
        lab.open()
        lab.run(f"import slang_lab as sl; project = sl.Project({str(copy)!r})")
        yield lab
    finally:
        lab.close()


def test_a_report_draws_and_plays(firefox, learned, tmp_path):
    path = sl.report(learned, tmp_path / "r.html", sections=["common", "network"], speech=True)
    firefox.driver.navigate(path.as_uri())
    firefox.evaluate(f"() => {{ {CATCH_SOUND} }}")
    firefox.wait_for("'ready' in document.body.dataset")
    firefox.find("#network .sl-view[data-ready]")
    firefox.find("#common .sl-card").click()
    firefox.wait_for("window.heard?.samples.some(Boolean)")
    assert firefox.problems() == []


def test_a_span_is_drawn_labelled_and_heard_in_the_timeline(firefox, lab):
    lab.show("sl.widgets.timeline(project, 'a.wav', 0, 10, labels=['wren'])")
    track = firefox.find(".sl-spectrogram")
    tenth = round(track.rect["width"] / 10)
    mouse = firefox.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, -20, origin=track).pointer_down()
    mouse.pointer_move(tenth, 0, origin=track).pointer_move(2 * tenth, 20, origin=track)
    mouse.pointer_up().perform()
    lab.settle()
    firefox.driver.actions.sequence("key", "keys").send_keys(" ").perform()
    firefox.wait_for("heard.some((each) => each.peak > 0)")
    firefox.driver.actions.sequence("key", "keys").send_keys("1").perform()
    stored = lab.value("project.annotations.table()[['start', 'end', 'label']].values.tolist()")
    assert stored == [[pytest.approx(5, abs=0.1), pytest.approx(7, abs=0.1), "wren"]]
    assert firefox.problems() == []


def test_the_live_view_hears_the_microphone(firefox, lab):
    lab.show("view = sl.widgets.live(project); view")
    firefox.press("Listen")
    firefox.wait_for("document.querySelector('.sl-on').checkVisibility()")
    heard = "view.pipeline.stream.history.duration if view.pipeline.stream else 0"
    Wait(None, PATIENCE).until(lambda _: lab.value(heard) > 1)
    firefox.press("Stop")
    firefox.wait_for("!document.querySelector('.sl-on').checkVisibility()")
    assert firefox.problems() == []
