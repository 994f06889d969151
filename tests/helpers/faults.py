"""Jobs that meet a fault, each in a fork of one warm process: python faults.py SCENARIO FOLDER."""

import ctypes
import hashlib
import os
import resource
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import numpy as np
from sounds import melody, write

import slang_lab as sl
from slang_lab.project import adding, snipping
from slang_lab.snips import pieces

CAPABILITY_VERSION = 0x20080522
KILLS_PER_STAGE = 4
NOTES = 6
FORMAT_1 = Path(__file__).parents[1] / "project" / "stored" / "format-1"


def add(folder):
    sl.Project(folder / "p").add(folder.parent / "card")


def learn(folder):
    sl.Project(folder / "p").learn(size=16)


def import_labels(folder):
    sl.Project(folder / "p").annotations.read(folder.parent / "labels.csv", complete=True)


def annotate(folder):
    """Each note is acknowledged in a file's name once `add` has returned."""
    store = sl.Project(folder / "p").annotations
    for number in range(len(store.table(label="note")), NOTES):
        store.add(sl.spans.table(["0.wav"], [number], [number + 0.5], ["note"]))
        (folder / f"acknowledged-{number}").touch()


def train(folder):
    sl.Detector("call").fit(sl.Project(folder / "p")).save(folder / "model")


STAGES = [add, learn, import_labels, annotate, train]


def outcome(folder):
    project = sl.Project(folder / "p")
    parts = [project.recordings.to_csv(), project.annotations.table().to_csv()]
    if project.is_learned:
        parts += [(each.codes.tobytes(), each.levels.tobytes()) for each in project.corpus()]
    if (folder / "model").exists():
        parts.append((folder / "model").read_bytes())
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def forked(job, *arguments):
    """The exit code of `job` in a process of its own."""
    if process := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    try:
        job(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def run_until(stage, folder, fatal):
    """Die at the `fatal`-th call to a file or the database, and return how many there were."""
    calls = 0

    def watch(frame, event, called):
        nonlocal calls
        if event == "c_return" and called.__name__ in ("execute", "executemany", "write", "fsync"):
            calls += 1
            if calls == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    stage(folder)
    sys.setprofile(None)
    return calls


def stages(root):
    """Each stage, its number of calls, its right outcome, and a way to get the state before it."""
    rows = ["recording,start,end,label"]
    for number in range(5):
        write(root / "card" / f"{number}.wav", melody(7, seed=number))
        rows += [f"{number}.wav,{start},{start + 0.6},call" for start in (1, 4)]
    (root / "labels.csv").write_text("\n".join(rows))
    adding.FILES_PER_COMMIT, pieces.PIECE_FRAMES, snipping.CHECKPOINT_SECONDS = 2, 128, -1
    (root / "unbroken").mkdir()

    def before():
        shutil.rmtree(root / "trial", ignore_errors=True)
        return shutil.copytree(root / "before", root / "trial")

    for stage in STAGES:
        shutil.rmtree(root / "before", ignore_errors=True)
        shutil.copytree(root / "unbroken", root / "before")
        calls = run_until(stage, root / "unbroken", None)
        yield stage, calls, outcome(root / "unbroken"), before


def recovers(stage, folder, expected):
    project = sl.Project(folder / "p")
    assert project.database.read("PRAGMA integrity_check")[0][0] == "ok"
    assert len(project.annotations.table(label="call")) in (0, 10)
    notes = len(project.annotations.table(label="note"))
    assert notes >= len(list(folder.glob("acknowledged-*")))
    stage(folder)
    assert outcome(folder) == expected, stage.__name__


def killed(root):
    rng = np.random.default_rng(0)
    for stage, calls, expected, before in stages(root):
        for fatal in rng.integers(1, calls, 2 if stage is train else KILLS_PER_STAGE):
            folder = before()
            assert forked(run_until, stage, folder, fatal) == -signal.SIGKILL
            recovers(stage, folder, expected)


def refused(stage, folder, cause):
    try:
        stage(folder)
    except sl.SlangError as error:
        message = str(error)
    else:
        message = "nothing was refused"
    assert cause in message, f"{stage.__name__}: {message}"


def full(root):
    def cramped(stage, folder, size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        refused(stage, folder, "full")

    for stage, _, expected, before in stages(root):
        for size in (0, 6000):
            folder = before()
            assert forked(cramped, stage, folder, size) == 0
            recovers(stage, folder, expected)


def writers(root):
    """Whatever writes a file names a full disk, and leaves no part of that file."""
    project = sl.Project(root / "p")
    project.add(write(root / "a.wav", melody(7)))
    project.learn(size=64)
    project.annotations.add(
        sl.spans.table("a.wav", np.arange(300) / 50, 6.5, [*map(str, range(300))])
    )
    graph, out = project.network(), root / "out"
    jobs = [
        lambda _: project.add(melody(3), sample_rate=8000),
        lambda _: project.annotations.write(out / "labels.csv"),
        lambda _: project.annotations.write_clips(out, project.annotations.table()[:1]),
        lambda _: sl.privacy.export(project, out / "share"),
        lambda _: sl.snips.write_graphml(graph, out / "network.graphml"),
    ]

    def cramped(job):
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
        refused(job, root, "full")

    for job in jobs:
        assert forked(cramped, job) == 0
    assert not [each for each in (*out.rglob("*"), *root.glob("p/audio/*")) if each.is_file()]


def locked_out(job, folder, *arguments):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)
    if os.geteuid() == 0:  # Permissions hold for root once it gives up its capabilities.
        header, none = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0
    job(*arguments)


def read_only(root):
    def reads(folder, expected):
        assert outcome(folder) == expected
        assert explore(folder) == found

    def explore(folder):
        project = sl.Project(folder / "p")
        project.add(root / "card")
        project.learn()
        finders = (sl.find.patterns, sl.find.units, sl.find.repeats)
        return [finder(project).to_csv() for finder in finders]

    try:
        for stage, _, _, before in stages(root):
            folder = before()
            assert forked(locked_out, refused, folder, stage, folder, "read-only") == 0
            unlock(folder)
        expected = outcome(folder)
        found = explore(root / "unbroken")
        assert forked(locked_out, reads, folder, folder, expected) == 0
    finally:
        unlock(root / "trial")


def upgraded(root):
    """A project of format 1 is opened under a kill at every few calls, cramped and read-only."""

    def before():
        unlock(root / "trial")
        shutil.rmtree(root / "trial", ignore_errors=True)
        shutil.copytree(FORMAT_1, root / "trial" / "p")
        return root / "trial"

    def reads(folder):
        assert outcome(folder) == expected

    def cramped(folder):
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
        refused(outcome, folder, "full")

    calls = run_until(outcome, before(), None)
    expected = outcome(root / "trial")
    for fatal in range(1, calls, 3):
        folder = before()
        assert forked(run_until, outcome, folder, fatal) == -signal.SIGKILL
        reads(folder)
        assert (folder / "p" / "project.sqlite.format-1").exists()
    assert forked(cramped, before()) == 0
    reads(folder)
    assert forked(locked_out, reads, before(), folder) == 0
    assert forked(locked_out, refused, folder, learn, folder, "read-only") == 0
    stored = (each / "project.sqlite" for each in (FORMAT_1, folder / "p"))
    assert len({each.read_bytes() for each in stored}) == 1
    unlock(folder)


def unlock(folder):
    for path in [folder, *folder.rglob("*")]:
        with suppress(OSError):
            path.chmod(0o755)


if __name__ == "__main__":
    scenarios = {each.__name__: each for each in (killed, full, read_only, upgraded, writers)}
    scenarios[sys.argv[1]](Path(sys.argv[2]))
