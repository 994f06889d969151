"""A real scheduler, worker processes and an S3-compatible server, all on loopback."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from sounds import RATE, melody, noise, sweep, write
from talk import talk
from typer.main import get_command
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.parallel import ordered_map
from slang_lab.audio import open_audio
from slang_lab.cli import app
from slang_lab.snips import pieces

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def card(card, tmp_path_factory):
    """The usual card, with lossy and useless files too."""
    folder = shutil.copytree(card, tmp_path_factory.mktemp("mixed") / "card")
    write(folder / "d e.mp3", melody(25, seed=3))
    write(folder / "f.ogg", melody(3, seed=4))
    (folder / "broken.wav").write_bytes(b"not sound" * 100)
    (folder / "notes.txt").write_text("windy")
    (folder / ".hidden.wav").write_bytes(b"")
    return folder


@pytest.fixture(scope="module")
def local(card, tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("local"), card)


@pytest.fixture(scope="module")
def bucket(card):
    """The file system of a server that holds the card at s3://survey/card."""
    import fsspec

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        with pytest.MonkeyPatch.context() as patch:
            for name, value in settings.items():
                patch.setenv(name, value)
            system = fsspec.filesystem("s3", use_listings_cache=False)
            system.mkdir("survey")
            for path in filter(os.path.isfile, card.rglob("*")):
                system.pipe(f"survey/card/{path.relative_to(card).as_posix()}", path.read_bytes())
            yield system
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def client(bucket):
    """It starts after the server, so that its workers inherit the server's settings."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def analysed(folder, audio, client=None):
    project = sl.Project(folder / "p.slang")
    project.add(audio)
    project.learn(size=32, client=client)
    return project


def assert_same_snips(one, other):
    pd.testing.assert_frame_equal(one.recordings, other.recordings)
    pd.testing.assert_frame_equal(one.skipped, other.skipped)
    for ours, theirs in zip(one.corpus(), other.corpus(), strict=True):
        assert np.array_equal(ours.codes, theirs.codes)
        assert np.array_equal(ours.levels, theirs.levels)


def test_tasks_run_in_every_worker_and_come_back_in_order(client):
    def work(task):
        time.sleep(0.05)
        return task, os.getpid()

    tasks = [(len, [number]) for number in range(80)]  # Bare, dask would call these.
    answers, processes = zip(*ordered_map(work, tasks, client), strict=True)
    assert list(answers) == tasks
    assert set(processes) == set(client.run(os.getpid).values())


def test_a_worker_killed_halfway_changes_no_snip(client, card, local, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_FRAMES", 100)
    victim, submit, count = psutil.Process(max(client.run(os.getpid).values())), client.submit, []

    def fatal(*arguments, **options):
        count.append(1)
        if len(count) == 16:
            victim.kill()
        return submit(*arguments, **options)

    monkeypatch.setattr(client, "submit", fatal)
    assert_same_snips(analysed(tmp_path, card, client), local)
    assert len(count) > 30
    client.wait_for_workers(2)


def test_audio_in_a_bucket_gives_the_snips_of_a_disk(client, local, tmp_path):
    project = analysed(tmp_path, "s3://survey/card/", client)
    assert_same_snips(project, local)
    for name in project.recordings.recording:
        assert np.array_equal(project.sound(name, 1, 2), local.sound(name, 1, 2))
    project.add("s3://survey/card")
    project.add("s3://survey/card/a.wav")
    assert len(project.recordings) == len(local.recordings)


def test_predictions_and_repeats_equal_the_local_ones(client, card, local, tmp_path):
    notes = sl.spans.table(["a.wav", "b.wav"] * 3, [1, 4, 7] * 2, [2, 5, 8] * 2, ["x", "y"] * 3)
    for model in (sl.Detector().fit(local, notes), sl.Classifier().fit(local, notes)):
        options = {"threshold": 0.05} if isinstance(model, sl.Detector) else {}
        with pytest.warns(sl.SlangWarning, match="broken.wav"):
            here = model.predict(card, **options)
        with pytest.warns(sl.SlangWarning, match="broken.wav"):
            there = model.predict("s3://survey/card", client=client, **options)
        assert len(here) > 2
        assert there.attrs["skipped"] == here.attrs["skipped"]
        assert there.path.tolist() == ("s3://survey/card/" + here.recording).tolist()
        pd.testing.assert_frame_equal(there.drop(columns="path"), here.drop(columns="path"))

    pitches = np.random.default_rng(0).uniform(300, 3000, 40)
    chime = np.concatenate([sweep(0.1, pitch, pitch) for pitch in pitches])
    for seed in range(2):
        sound = melody(20, seed=20 + seed)
        sound[(5 + seed) * RATE :][: len(chime)] = chime
        write(tmp_path / "bells" / f"{seed}.wav", sound)
    here = sl.find.repeats(analysed(tmp_path / "here", tmp_path / "bells"))
    there = sl.find.repeats(analysed(tmp_path / "there", tmp_path / "bells"), client=client)
    assert len(here) >= 2
    pd.testing.assert_frame_equal(there, here)


SHARED = {
    **{name: ["find", name] for name in ("events", "units", "patterns", "repeats")},
    **{name: ["find", name] for name in ("speech", "music", "speakers")},
    "measure": ["measure"],
    "remove-speech": ["remove-speech", "clean"],
    "embed": ["embed", "tiny.onnx", "--sample-rate", str(RATE)],
}


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """A project in which each finder has something to find."""
    folder = tmp_path_factory.mktemp("varied")
    call = np.r_[sweep(0.15, 1000, 3000), sweep(0.2, 4000, 2000)]
    tune = np.concatenate(
        [sweep(0.4, x, x) for x in np.random.default_rng(0).uniform(300, 2000, 30)]
    )
    for seed in range(3):
        sound = noise(12, seed=seed)
        for second in range(1, 11):
            sound[second * RATE + 100 * seed :][: len(call)] += call
        write(folder / "card" / f"calls {seed}.wav", sound)
    for seed in range(2):
        write(folder / "card" / f"tune {seed}.wav", np.r_[noise(2 + seed, seed=seed), tune])
    write(folder / "card" / "talk.wav", talk(12, 1, 7))
    project = analysed(folder, folder / "card")
    project.annotations.add(sl.spans.table(["calls 0.wav", "calls 2.wav"], 1, 1.4, "call"))
    return project


def test_each_command_with_a_scheduler_is_tried_here():
    top = get_command(app).commands
    having = {
        name
        for name, command in (top | top["find"].commands).items()
        if "scheduler" in [each.name for each in command.params]
    }
    assert having == {*SHARED, "analyze", "predict"}


@pytest.mark.parametrize("name", SHARED)
def test_a_command_gives_the_same_on_the_cluster(name, client, varied, tiny, tmp_path, monkeypatch):
    def run(place, *options):
        project = shutil.copytree(varied.path, tmp_path / place / "p")
        monkeypatch.chdir(project.parent)
        arguments = [str(tiny) if each == "tiny.onnx" else each for each in SHARED[name]]
        done = CliRunner().invoke(app, [*arguments, "--project", "p", *options])
        assert done.exit_code == 0, done.exception
        if name == "embed":
            return [x.windows.rows for x in sl.Project(project).corpus()]
        copies = [path.read_bytes() for path in sorted(project.parent.glob("clean/*.wav"))]
        return [*done.stdout.splitlines(), *copies]

    with distributed.get_task_stream(client) as stream:
        there = run("there", "--scheduler", client.scheduler.address)
    assert stream.data
    assert len(there) > 1
    np.testing.assert_equal(there, run("here"))


def test_the_command_takes_a_scheduler_and_a_url(client, local, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "slang_lab.cli", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    address = ["--scheduler", client.scheduler.address]
    with distributed.get_task_stream(client) as stream:
        done = run("analyze", "s3://survey/card", "--project", "p", "--size", "32", *address)
    assert done.returncode == 0, done.stderr
    assert len(stream.data) >= len(local.recordings)
    assert_same_snips(sl.Project(tmp_path / "p"), local)

    sl.Detector.from_pattern(local, "a1").save(tmp_path / "m")
    done = run("predict", "m", "s3://survey/card/a.wav", *address)
    assert "label" in pd.read_csv(io.StringIO(done.stdout)), done.stderr


def test_objects_that_change_or_go_are_noticed(bucket, card, tmp_path):
    bucket.pipe("survey/own/a.wav", (card / "a.wav").read_bytes())
    project = analysed(tmp_path, "s3://survey/own")
    found = sl.spans.table(["a.wav"], [1], [2], ["x"]).assign(path="s3://survey/own/a.wav")
    project.annotations.add(found)
    assert project.annotations.table().recording.tolist() == ["a.wav"]
    bucket.mv("survey/own/a.wav", "survey/moved/a.wav")
    with pytest.raises(sl.SlangError, match="missing"):
        project.sound("a.wav")
    project.add("s3://survey/moved")
    assert project.sound("a.wav").duration == 20
    bucket.pipe("survey/moved/a.wav", (card / "b.wav").read_bytes())
    with pytest.raises(sl.SlangError, match="has changed"):
        project.sound("a.wav")
    project.add("s3://survey/moved")
    with pytest.raises(sl.SlangError, match="has changed"):
        project.snips("a.wav")


@pytest.mark.parametrize("name", ["a.wav", "d e.mp3"])
def test_a_broken_connection_is_not_taken_for_the_end_of_a_file(bucket, name, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("the line went dead")

    audio = open_audio(f"s3://survey/card/{name}")
    monkeypatch.setattr(bucket, "cat_file", broken)
    with pytest.raises(sl.SlangError, match="the line went dead"):
        audio.read()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://survey/absent", "no file or folder"),
        ("sftp://me:secret@127.0.0.1/card", "password"),
        ("http://127.0.0.1/a.wav?token=secret", "query"),
        ("dask://127.0.0.1/card", "Use one of"),
        ("simplecache::s3://survey/card", "Use one of"),
    ],
)
def test_a_url_that_cannot_be_used_says_why(bucket, tmp_path, url, cause):
    with pytest.raises(sl.SlangError, match=cause) as raised:
        sl.Project(tmp_path / "p").add(url)
    assert "secret" not in str(raised.value)
