"""Embedding with BirdNET beside LiteRT by itself, and a search of an embedded day.

python benchmarks/embedding.py [HOURS]     24 by default, which needs 4.2 GB of temporary space
"""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from ai_edge_litert.interpreter import Interpreter
from common import birdnet, generated_audio, sized

import slang_lab as sl
from slang_lab._base.parallel import workers

MINUTES, FILES, ROUNDS = sized(15, 0.5), sized(96, 2), sized(3, 1)


def timed(work: Callable[[], object]) -> np.ndarray:
    """Seconds on the clock, and of all cores."""
    started = np.array([time.perf_counter(), time.process_time()])
    work()
    return [time.perf_counter(), time.process_time()] - started


def runtime_alone(windows: int, interpreters: int, threads: int) -> None:
    """On a window that is in memory already, keeping nothing."""
    samples = np.random.default_rng(0).normal(0, 0.1, (1, 144_000)).astype(np.float32)

    def run(count: int) -> None:
        interpreter = Interpreter(str(birdnet()), num_threads=threads)
        interpreter.allocate_tensors()
        for _ in range(count):
            interpreter.set_tensor(0, samples)
            interpreter.invoke()

    with ThreadPoolExecutor(interpreters) as pool:
        list(pool.map(run, map(len, np.array_split(range(windows), interpreters))))


def learned(folder: Path, hours: float, files: int, rate: int) -> sl.Project:
    project = sl.Project(folder.with_suffix(".slang"))
    project.add(generated_audio(folder, hours, files=files, rate=rate))
    project.learn("general")
    return project


def embedding(scratch: Path) -> np.ndarray:
    """Gives the vectors."""
    plain, cores, rounds = learned(scratch / "short", MINUTES / 60, 5, 48_000), workers(), []
    for number in range(ROUNDS):
        project = sl.Project(shutil.copytree(plain.path, scratch / f"{number}.slang"))
        ours = timed(partial(project.embed, birdnet()))
        vectors = np.vstack([each.windows.vectors for each in project.corpus()])
        ways = (partial(runtime_alone, len(vectors), *e) for e in ((cores, 1), (1, cores)))
        rounds.append([ours, *map(timed, ways)])
    titles = "project.embed", "LiteRT, an interpreter a core", "LiteRT, one on all cores"
    print(f"{MINUTES} minutes, {len(vectors)} windows, {cores} cores")
    for title, (clock, cpu) in zip(titles, np.median(rounds, axis=0), strict=True):
        print(f"{title}: {clock:.1f} s, and {cpu:.1f} s of CPU time")
    return vectors


def searching(scratch: Path, hours: float, vectors: np.ndarray) -> None:
    """The day's windows get those vectors in turn, since their values cost a search nothing."""
    project = learned(scratch / "day", hours, FILES, 24_000)
    tables = [
        pd.DataFrame({"recording": name, "start": np.arange(0, duration - 2.99, 1.5)})
        for name, duration in project.durations.items()
    ]
    table = pd.concat(tables).eval("end = start + 3")
    project.embed(table.assign(vector=[vectors[at % len(vectors)] for at in range(len(table))]))
    size = sum(each.stat().st_size for each in project.path.glob("embeddings/*/*"))
    print(f"{hours:g} h: {len(table):,} windows in {size / 1e6:.0f} MB")
    span = {"recording": table["recording"].iloc[0], "start": 10, "end": 12}
    for title, query, sense, embedded in [
        *(("box", span | {"low": 3000, "high": 6000}, "shape", each) for each in (False, True)),
        *(("span", span, sense, each) for sense in ("shape", "kind") for each in (False, True)),
        ("span", span, "embedding", True),
    ]:
        search = partial(sl.find.similar, project, query, sense=sense, embedding=embedded)
        clock, cpu = np.median([timed(search) for _ in range(5)], axis=0)
        print(f"{title} by {sense}, {embedded=}: {clock:.2f} s, and {cpu:.2f} s of CPU time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        hours = float(sys.argv[1]) if len(sys.argv) > 1 else sized(24, 0.05)
        searching(Path(folder), hours, embedding(Path(folder)))
