"""Fixtures that drive Chromium, alone or on a real JupyterLab. Import the ones that you need."""

import atexit
import functools
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from slang_lab.cli.commands.lab import quiet_widgets

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
    # With no graphics card, drawing through an emulated one is far slower than drawing plainly.
    *("--disable-accelerated-2d-canvas", "--disable-gpu-compositing"),
]
VIEWPORT = {"width": 1400, "height": 1100}
PATIENCE = 90  # Seconds. Only a failing test waits this long.
LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
}
LAB_SCRIPT = Path(__file__).with_name("lab.js")


@functools.cache
def driver():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright


@functools.cache
def chromium(*flags):
    """One browser with these further flags for the whole process, whichever modules ask."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("SLANG_LAB_REQUIRE_BROWSER") else pytest.skip
        stop("browser tests need Chromium on PATH")
    return driver().chromium.launch(executable_path=program, args=[*FLAGS, *flags])


def microphone_flags(path):
    """With these, Chromium's microphone plays a 44.1 kHz WAV file over and over."""
    fakes = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    return [*fakes, f"--use-file-for-fake-audio-capture={path}"]


def new_page(allowed="about:", flags=()):
    """A page that lists its script errors in `errors`, and what it tried to load in `fetched`."""
    page = chromium(*flags).new_context(viewport=VIEWPORT).new_page()
    page.set_default_timeout(PATIENCE * 1000)
    page.errors, page.fetched = [], []
    local = (allowed, "file:", "data:", "blob:")
    page.on("pageerror", lambda error: page.errors.append(error.stack or error.message))
    page.on("request", lambda it: it.url.startswith(local) or page.fetched.append(it.url))
    return page


@pytest.fixture
def chromium_page():
    """An empty page with no network. The test fails on a script error or a request."""
    page = new_page()
    page.context.set_offline(True)
    yield page
    page.context.close()
    assert (page.errors, page.fetched) == ([], [])


def served(server, runtime, log):
    """A Jupyter server's own description, once it is whole and the server takes connections."""
    deadline = time.monotonic() + PATIENCE
    while True:
        for path in runtime.glob("jpserver-*.json"):
            with suppress(ValueError, OSError):
                described = json.loads(path.read_text())
                socket.create_connection(("127.0.0.1", described["port"])).close()
                return described
        assert server.poll() is None, log.read_text()
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


class Lab:
    """A JupyterLab on loopback with one open notebook."""

    def __init__(self, flags=()):
        chromium(*flags)
        self.folder = Path(tempfile.mkdtemp(prefix="slang-lab-"))
        self.notebook = self.folder / "work" / "test.ipynb"
        self._server = None
        try:
            address, token = self._serve()
            self.page = new_page(address, flags)
            self.page.add_init_script(path=LAB_SCRIPT)
            self.page.goto(f"{address}lab/tree/{self.notebook.name}?token={token}")
            self.page.evaluate("lab.open()")
        except BaseException:
            self.close()
            raise

    def _serve(self, port=0):
        for name, values in LAB_SETTINGS.items():
            path = self.folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        empty = {"cells": [], "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}
        self.notebook.parent.mkdir()
        self.notebook.write_text(json.dumps(empty))
        token, log = secrets.token_hex(16), self.folder / "server.log"
        places = {
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "JUPYTER_RUNTIME_DIR": "runtime",
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
            "IPYTHONDIR": "ipython",
        }
        options = [
            *quiet_widgets(),
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",
        ]
        environment = {name: str(self.folder / place) for name, place in places.items()}
        with log.open("w") as output:
            self._server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *options],
                cwd=self.notebook.parent,
                env=os.environ | environment | {"JUPYTER_TOKEN": token},
                stdout=output,
                stderr=output,
            )
        return served(self._server, self.folder / "runtime", log)["url"], token

    def close(self):
        if self._server:
            self._server.terminate()
            self._server.wait(PATIENCE)
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self, code):
        """Run Python in the kernel, outside any cell, and return what it printed."""
        reply = self.page.evaluate("code => lab.run(code)", code)
        assert not reply["error"], reply["error"]
        return reply["printed"]

    def value(self, expression):
        """A Python expression's value, through JSON, once every view has had its answers."""
        self.settle()
        return json.loads(self.run(f"print(__import__('json').dumps({expression}, default=str))"))

    def show(self, code):
        """Run `code` in a new cell, and return its view once that has drawn."""
        error = self.page.evaluate("code => lab.show(code)", code)
        assert not error, error
        cell = self.page.locator(".jp-Notebook .jp-Cell").nth(self.cell_count() - 1)
        view = cell.locator(".sl-view[data-ready]").last
        view.scroll_into_view_if_needed()
        self.settle()
        return view

    def settle(self):
        """Wait until no view is waiting for the kernel."""
        self.page.evaluate("seconds => lab.settle(seconds)", PATIENCE)

    def clear(self):
        self.page.evaluate("lab.clear()")

    def restart(self):
        self.page.evaluate("lab.restart()")

    def save(self):
        """Save the notebook with its widgets' state, and return its path."""
        self.page.evaluate("lab.save()")
        return self.notebook

    def theme(self, name):
        """Switch to "Light" or "Dark"."""
        self.page.evaluate("name => lab.theme(name)", f"JupyterLab {name}")
        self.settle()

    def cell_count(self):
        return self.page.locator(".jp-Notebook .jp-Cell").count()


@functools.cache
def shared_lab():
    started = Lab()
    atexit.register(started.close)
    return started


@pytest.fixture
def lab():
    """The process's one JupyterLab and kernel, with an empty notebook and `sl` imported."""
    shared = shared_lab()
    shared.run("import slang_lab as sl")
    shared.page.errors.clear()
    yield shared
    shared.run("import ipywidgets; ipywidgets.Widget.close_all()")
    shared.clear()
    assert [error for error in shared.page.errors if "blob:" in error] == []
    assert shared.page.fetched == []
