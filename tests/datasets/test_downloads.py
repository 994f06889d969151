"""Every download here comes from a server that the test starts on the loopback address."""

import hashlib
import importlib
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pooch
import pytest
import soundfile

import slang_lab as sl
from slang_lab.datasets import DatasetError, downloadable

DOG, RAIN = "001 - Dog bark/1-11-A.ogg", "002 - Rain/4-22-B.ogg"


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        name = unquote(self.path[1:])
        self.server.asked.append(name)
        if name not in self.server.files:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.files[name])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SLANG_LAB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Publisher)
    server.files, server.asked, server.url = {}, [], f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    go_offline(server)


def go_offline(server):
    server.shutdown()
    server.server_close()


def ogg(seconds):
    file = io.BytesIO()
    soundfile.write(file, 0.3 * np.sin(np.arange(seconds * 8000) / 3), 8000, format="OGG")
    return file.getvalue()


def checksums(server):
    return {name: hashlib.sha256(content).hexdigest() for name, content in server.files.items()}


@pytest.fixture
def esc10(server, tmp_path, monkeypatch):
    """Fetches a stand-in for ESC-10, with two clips."""
    server.files = {DOG: ogg(1), RAIN: ogg(2)}
    listing = tmp_path / "checksums.csv"
    pd.DataFrame(checksums(server).items(), columns=["path", "sha256"]).to_csv(listing, index=False)
    monkeypatch.setattr(downloadable, "ESC10_CHECKSUMS", listing)
    return lambda: sl.datasets.esc10(url=server.url)


@pytest.fixture
def robin(server, tmp_path, monkeypatch):
    """Fetches a stand-in for an example, through librosa's own downloader."""
    module = importlib.import_module("librosa.util.files")
    (fetcher,) = (value for value in vars(module).values() if isinstance(value, pooch.Pooch))
    names = [name for name in fetcher.registry if "robin" in name]
    # librosa 0.11 shows the credit as text, and 1.0 reads it as TOML.
    credit = b'title="Robin"\nattribution="By a test"\ndescription=""\nlicense="CC0-1.0"'
    server.files = {name: ogg(2) if name.endswith(".ogg") else credit for name in names}
    monkeypatch.setattr(fetcher, "base_url", server.url)
    monkeypatch.setattr(fetcher, "urls", {})
    monkeypatch.setattr(fetcher, "path", tmp_path / "librosa")
    monkeypatch.setattr(fetcher, "registry", checksums(server))
    return lambda: sl.datasets.librosa_example("robin")


@pytest.fixture(params=["esc10", "robin"])
def fetch(request):
    return request.getfixturevalue(request.param)


def test_esc10_has_whole_clip_spans_with_folds(esc10, server):
    clips = esc10()
    assert clips.labels[["recording", "start", "end", "label", "fold"]].to_numpy().tolist() == [
        ["dog-bark/1-11-A.ogg", 0, 1, "dog-bark", 1],
        ["rain/4-22-B.ogg", 0, 2, "rain", 4],
    ]
    assert (clips.audio / "rain/4-22-B.ogg").read_bytes() == server.files[RAIN]
    assert "Piczak" in clips.credit
    assert "CC BY 3.0" in (clips.audio.parent / "CREDITS.txt").read_text()


def test_a_librosa_example_keeps_its_credit(robin):
    example = robin()
    assert example.labels[["recording", "end", "label"]].to_numpy().tolist() == [
        ["robin.ogg", 2, "robin"]
    ]
    assert "By a test" in example.credit


def test_a_project_names_the_recordings_as_the_labels_do(fetch, tmp_path):
    dataset = fetch()
    project = sl.Project(tmp_path / "test.slang")
    project.add(dataset.audio)
    assert list(project.recordings["recording"]) == list(dataset.labels["recording"])
    assert project.skipped.empty


def test_a_second_call_needs_no_server(fetch, server):
    first = fetch()
    go_offline(server)
    second = fetch()
    pd.testing.assert_frame_equal(second.labels, first.labels)
    assert second.credit == first.credit


def test_a_corrupt_download_is_refused_and_not_kept(fetch, server, tmp_path):
    server.files = {name: content[:-1] for name, content in server.files.items()}
    with pytest.raises(DatasetError, match=r"refused.*\.ogg"):
        fetch()
    assert not list(tmp_path.rglob("*.ogg"))


def test_being_offline_is_explained(fetch, server):
    go_offline(server)
    with pytest.raises(DatasetError, match=r"cannot be reached.*demo\(\)"):
        fetch()


def test_a_failed_download_resumes(esc10, server):
    rain = server.files.pop(RAIN)
    with pytest.raises(DatasetError, match=r"404.*4-22-B"):
        esc10()
    server.files[RAIN], server.asked = rain, []
    assert len(esc10().labels) == 2
    assert server.asked == [RAIN]


def test_a_clip_damaged_on_disk_is_fetched_again(esc10, server):
    clip = esc10().audio / "dog-bark/1-11-A.ogg"
    clip.write_bytes(b"damaged")
    esc10()
    assert clip.read_bytes() == server.files[DOG]


def test_a_misspelt_example_gets_a_hint(robin, server, tmp_path):
    with pytest.raises(sl.SlangError, match=r"no librosa example 'robbin'\. Try 'robin'"):
        sl.datasets.librosa_example("robbin")
    assert not server.asked
    assert not (tmp_path / "data").exists()


def test_the_shipped_checksums_fit_the_real_clips(server, real_data):
    real = {path.name: path for path in (real_data / "esc10").rglob("*.ogg")}
    paths = pd.read_csv(downloadable.ESC10_CHECKSUMS)["path"]
    server.files = {path: real[path.split("/")[1]].read_bytes() for path in paths}
    labels = sl.datasets.esc10(url=server.url).labels
    expected = pd.read_csv(real_data / "esc10/clips.csv")
    assert len(labels) == len(labels.merge(expected)) == len(expected) == 400
