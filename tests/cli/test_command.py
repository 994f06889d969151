import json
import os
import socket
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import networkx as nx
import pytest
from browser import served

import slang_lab as sl
from slang_lab.cli.commands.lab import copy_notebooks

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "slang_lab.cli"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)


def test_analyze_makes_a_project_a_report_and_a_network(card, tmp_path):
    outputs = ["--report", "r.html", "--graphml", "n.graphml", "--band", "200", "6000"]
    done = run("analyze", card, "--project", "p", "--size", "32", *outputs, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert "Chose 'general'" in done.stderr
    assert len(sl.Project(tmp_path / "p").corpus()) == 3
    grid = sl.Project(tmp_path / "p").snipper.grid
    assert (grid.low, grid.high) == (200, 6000)
    assert "3 recordings" in (tmp_path / "r.html").read_text("utf-8")
    assert len(nx.read_graphml(tmp_path / "n.graphml")) == 32


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "no file or folder"),
        (["."], "no audio files"),
        ([".", "--report", "a.wav"], "html"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, arguments, cause):
    done = run("analyze", *arguments, "--project", "p", cwd=tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_stdout_gets_one_line(learned):
    command = [sys.executable, "-m", "slang_lab.cli", "find", "topics", "--project", learned.path]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("Error: The output cannot be written: the disk is full.\n")


def test_help_loads_nothing_heavy():
    script = "import sys, slang_lab.cli; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_lab_names_missing_audio_and_makes_nothing(tmp_path):
    done = run("lab", "misspelt", cwd=tmp_path)
    assert done.returncode == 1
    assert "misspelt" in done.stderr
    assert not list(tmp_path.iterdir())


def test_notebooks_are_copied_but_never_overwritten(tmp_path):
    first, second, *_ = copy_notebooks(tmp_path / "work")
    first.write_text("my edits")
    second.unlink()
    copy_notebooks(tmp_path / "work")
    assert first.read_text() == "my edits"
    assert second.read_bytes() == (ROOT / "notebooks" / second.name).read_bytes()


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="uses make")
def test_make_passes_any_folder_name_to_lab_untouched(tmp_path):
    (tmp_path / "slang-lab").write_text('#!/bin/sh\nprintf "%s|" "$@"')
    (tmp_path / "slang-lab").chmod(0o755)
    make = ["make", "-s", "-o", ".venv/lab.installed", "lab", f"BIN={tmp_path}"]
    name = "my card's `x`; $HOME"
    for given, passed in ([], "lab|"), ([f"AUDIO={name}"], f"lab|{name}|"):
        clean = {"PATH": os.environ["PATH"]}
        assert subprocess.check_output(make + given, cwd=ROOT, env=clean, text=True) == passed


@pytest.mark.slow
def test_lab_from_a_wheel_serves_the_first_notebook_behind_a_token(card, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "site/slang_lab/notebooks/99-wheel.ipynb").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    places = {
        "PYTHONPATH": "site",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTER_CONFIG_DIR": "config",
    }
    environment = os.environ | {name: str(tmp_path / place) for name, place in places.items()}
    command = [*COMMAND, "lab", card, "--no-browser", "--port", str(port)]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=log, stderr=log)
    try:
        info = served(server, tmp_path / "runtime", tmp_path / "log")
        assert info["url"].startswith("http://127.0.0.1:")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            direct.open(f"{info['url']}api/contents")
        with direct.open(f"{info['url']}api/contents?token={info['token']}") as reply:
            names = {each["name"] for each in json.load(reply)["content"]}
        assert {"00-tour.ipynb", "99-wheel.ipynb"} <= names
        assert "/lab/tree/00-tour.ipynb" in (tmp_path / "log").read_text()
        assert (tmp_path / "slang-lab/course-audio.txt").read_text() == str(card.resolve())
    finally:
        server.terminate()
        server.wait()
