"""Each step on a day, a season and a month: its CPU seconds, and the most memory that it holds.

    python benchmarks/growth.py [day] [season] [month] [--without STEP ...]

Each size is the baseline of the others. The month needs 3.5 GB of temporary space. Steps that read
all the audio run only on the day, since they take about as long for every hour.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import seconds_and_megabytes, sized
from replicas import replicated

import slang_lab as sl
from slang_lab.algorithms.common.batch import Heard

SIZES = {  # Sites, the files at each, one an hour, and a file's seconds.
    "trial": (2, 2, 60),
    "day": (1, 24, 3600),
    "season": (40, 500, 60),
    "month": (1, 720, 3600),
}
MOST_DECODED_HOURS = 24
DECODING = ("events", "units", "speech", "music")
SPANS_AN_HOUR, BOXES = 250, 5

Step = tuple[str, Callable[[], object]]


def steps(project: sl.Project) -> Iterator[Step]:
    """In the order of a user's work, so each step may use what an earlier one has stored."""
    yield "Reopen and list the recordings", lambda: sl.Project(project.path).recordings
    yield "First use, which checks all snips", project.corpus
    yield "Open the diary, with no scenes stored", lambda: sl.widgets.diary(project).overview()
    yield "`where`", partial(sl.find.where, project, "k3 ? m")
    for name in ("scenes", "anomalies", "topics", "patterns"):
        yield f"`{name}`", partial(getattr(sl.find, name), project)
    boxes = recurring_boxes(project)
    for sense in ("shape", "kind"):
        yield f"`similar`, by {sense}", partial(sl.find.similar, project, boxes[:1], sense=sense)
    project.annotations.add(boxes)
    detector = sl.Detector()
    yield "`fit` from boxes", partial(detector.fit, project)
    yield "`predict`", partial(detector.predict, project)
    yield "A first page of review", lambda: sl.Detector().review(project).propose(12)
    found = scattered(project)
    yield "`rates` by hour", partial(sl.survey.rates, project, found, by="hour")
    yield from views(project, found)
    yield (
        "`report`",
        partial(sl.report, project, project.path.with_name("r.html"), detections=found),
    )
    if project.durations.sum() <= MOST_DECODED_HOURS * 3600:
        for name in DECODING:
            yield f"`{name}`", partial(getattr(sl.find, name), project)


def views(project: sl.Project, found: pd.DataFrame) -> Iterator[Step]:
    """The kernel's part: it makes the view, and answers the browser's first request."""
    widgets = sl.widgets
    yield "Open the timeline", lambda: widgets.timeline(project).contents()
    yield "Open the network", lambda: widgets.network(project).graph(None)
    yield "Open the diary", lambda: widgets.diary(project).overview()
    yield "Open the map", lambda: widgets.codebook_map(project, method="pca").contents()
    yield "Open the patterns", lambda: widgets.patterns(project, found).ranking()
    yield "Open the review grid", lambda: widgets.review(project, found).arrange("top")


def recurring_boxes(project: sl.Project) -> pd.DataFrame:
    """Of the best pattern in the first minute."""
    first = project.all_recordings()[0].name
    with tempfile.TemporaryDirectory() as scratch:
        minute = sl.Project(Path(scratch, "p"))
        minute.add(project.sound(first, 0, 60), name=first)
        minute.learn("general")
        best = sl.find.patterns(minute, top=1, min_count=2).head(BOXES)
    return best[["recording", "start", "end", "low", "high"]].assign(label="call")


def scattered(project: sl.Project) -> pd.DataFrame:
    """Detections at random, since only their number matters to the steps that take them."""
    rng, durations = np.random.default_rng(0), project.durations
    count = round(SPANS_AN_HOUR * durations.sum() / 3600)
    names, start = rng.choice(durations.index, count), rng.uniform(0, durations.min() - 1, count)
    found = sl.spans.table(names, start, start + 0.5, "call", rng.random(count), origin="detector")
    found.attrs["heard"] = Heard.fromkeys(durations.index, "")  # As `predict` gives it.
    return found


def measured(size: str, without: list[str]) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        project = replicated(Path(scratch), *SIZES[size])
        rows = {
            name: seconds_and_megabytes(step, time.process_time)
            for name, step in steps(project)
            if name.strip("`") not in without
        }
    return pd.DataFrame.from_dict(rows, "index", columns=[f"{size}, s", f"{size}, MB"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=sized(list(SIZES)[1:], []))
    parser.add_argument("--without", nargs="+", default=[], metavar="STEP")
    options = parser.parse_args()
    trial = measured("trial", options.without)  # It warms up.
    table = pd.concat([measured(x, options.without) for x in options.sizes] or [trial], axis=1)
    print(f"| Step | {' | '.join(table)} |\n{'|---' * (1 + table.shape[1])}|")
    for name, row in table.iterrows():
        cells = ["" if np.isnan(x) else f"{x:.2g}" if x < 10 else f"{x:,.0f}" for x in row]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
