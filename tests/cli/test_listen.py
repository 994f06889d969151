"""`slang-lab listen`, as a process that is left running."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
import soundfile as sf
from events import RATE, heard, scene
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app
from slang_lab.cli.commands.listen import _until_signal

SAMPLES, TRUTH = scene(15, seed=5)
PCM = ["-", "--rate", str(RATE), "--format", "f32le"]
RAW = SAMPLES.astype("<f4").tobytes()
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals and limits")


@pytest.fixture
def detector(known_sounds):
    return known_sounds[1]


@pytest.fixture
def project(known_sounds):
    return known_sounds[0]


@pytest.fixture(autouse=True)
def folder(detector, tmp_path, monkeypatch):
    detector.save(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    usual = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
    yield
    for each in usual.items():
        signal.signal(*each)


def started(*options):
    command = [sys.executable, "-m", "slang_lab.cli", "listen", "model", *PCM, *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, **pipes)


def feed(process):
    """Give all the sound, leave the input open, and return the first line."""
    process.stdin.write(RAW)
    process.stdin.flush()
    return process.stdout.readline()


def invoked(*arguments):
    result = CliRunner().invoke(app, ["listen", *map(str, arguments)], RAW, catch_exceptions=False)
    return [json.loads(each) for each in result.stdout.splitlines()]


def test_a_line_is_printed_for_each_event_as_it_happens(tmp_path, detector):
    with started("--count", "rise:2:7", "--clips", "clips") as process:
        first = feed(process)
        process.stdin.close()
        lines = [json.loads(each) for each in [first, *process.stdout]]
    assert process.returncode == 0
    found = [each for each in lines if each["origin"] == "detector"]
    assert [each["label"] for each in found] == list(TRUTH["label"])
    starts = [each["start"] for each in found]
    assert np.allclose(starts, detector.predict(heard(SAMPLES))["start"], atol=1e-3)
    assert np.allclose(starts, TRUTH["start"], atol=0.1)
    assert [each["label"] for each in lines if each not in found] == ["2 rise in 7 s"]
    assert len(list((tmp_path / "clips").iterdir())) == len(lines)


@posix
def test_sigterm_ends_it_tidily_while_the_input_is_open(tmp_path):
    with started("--record", "kept") as process:
        first = json.loads(feed(process))
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(60)
        process.terminate()  # Python misses a signal that comes just as it begins to read.
        assert (process.wait(), process.stderr.read()) == (0, b"")
    kept, _ = sf.read(next((tmp_path / "kept").iterdir()))
    assert len(kept) > first["end"] * RATE
    assert np.allclose(kept, SAMPLES[: len(kept)], atol=1e-6)


def test_a_signal_never_cuts_into_a_block():
    blocks = _until_signal(sl.live.arrays([SAMPLES] * 3, RATE), threading.Event())
    next(blocks)
    signal.raise_signal(signal.SIGTERM)
    assert list(blocks) == []


@posix
def test_a_closed_pipe_ends_it_quietly():
    with started() as process:
        process.stdout.close()
        _, errors = process.communicate(RAW)
    assert (process.returncode, errors) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process")
def test_a_full_disk_is_named_and_the_events_go_on(tmp_path):
    import resource

    with started("--clips", "clips", "--record", "kept") as process:
        first = feed(process)  # By now numba has cached what it had to compile.
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        process.stdin.write(RAW)
        process.stdin.close()
        lines, errors = [first, *process.stdout], process.stderr.read().decode().splitlines()
    assert (process.returncode, len(lines)) == (1, 2 * len(TRUTH))
    assert all("the disk is full" in each for each in errors)
    assert {each.split()[0] for each in errors} == {"Recording", "The"}
    assert all(sf.info(each).frames for each in tmp_path.glob("*/*"))


def test_it_opens_a_mixture(project, tmp_path):
    mixture = sl.Mixture().fit(project, scene(24, seed=100, name="0.wav")[1], complete=True)
    mixture.save("mixture")
    expected = mixture.predict(heard(SAMPLES))
    lines = invoked("mixture", *PCM)
    assert [each["label"] for each in lines] == list(expected["label"]) != []
    assert np.allclose([each["start"] for each in lines], expected["start"], atol=0.001)


def test_it_opens_a_project_in_which_a_sound_was_taught(tmp_path):
    samples, truth = scene(20, seed=3)
    pipeline = sl.live.Pipeline(sl.Project("room"))
    with pytest.raises(sl.SlangError, match="No sound has been taught"):
        invoked("room", *PCM)
    pipeline.run(sl.live.replay(heard(samples), speed=math.inf))
    pipeline.teach("rise", truth.query("label == 'rise'")[["start", "end"]].to_numpy())
    pipeline.wait()
    starts = [each["start"] for each in invoked("room", *PCM)]
    assert np.allclose(starts, TRUTH.query("label == 'rise'")["start"], atol=0.1)
    assert len(invoked("room", *PCM, "--threshold", 1)) < len(starts)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([*PCM, "--count", "rose:2:7"], "no label 'rose'. Try 'rise'"),
        ([*PCM, "--count", "rise"], "LABEL:TIMES:SECONDS"),
        ([*PCM, "--device", "USB"], "not both"),
        ([*PCM, "--annotate"], "needs --project"),
        (["-"], "Give --rate"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(sl.SlangError, match=words):
        invoked("model", *options)
