"""Which recordings come from one recorder, and which follow each other without a gap.

`recordings` is a table of `recording`, `duration` and `started_at`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import pandas as pd

from ...audio.clock import STAMP, STAMP_TO_THE_MINUTE

SLACK_SECONDS = 2.0
"""Clocks count whole seconds, and a recorder takes a moment to open its next file."""
NAMES_KEPT = 1 << 17  # A view or a report asks about the same names many times.
DATED_FOLDER = re.compile(r"(?:19|20)\d\d[-_./]?\d\d[-_./]?\d\d/")


def clock_seconds(times: pd.Series) -> pd.Series:
    """A recorder's clock has no zone, so it is counted as if it were UTC."""
    return (times - pd.Timestamp(0)).dt.total_seconds()


def recorders(recordings: pd.DataFrame) -> pd.Series:
    """A name for each one's recorder. It is "" unless recordings run at the same time: then they
    are told apart by folder, or also by what their names hold besides the time."""
    names = recordings["recording"]
    slack = (recordings["duration"] / 2).clip(upper=SLACK_SECONDS)  # Short clips overlap too.
    best, fewest = names, len(names) + 1
    for key in _ever_finer(names):
        if (overlaps := (_gaps(recordings, key) < -slack).sum()) < fewest:
            best, fewest = key, overlaps
        if not fewest:
            break
    return best.str.strip("/")


def _ever_finer(names: pd.Series) -> Iterator[pd.Series]:
    yield pd.Series("", names.index, names.dtype)
    yield (folders := names.map(_folder))
    yield folders + names.map(_lasting_part)


def timelines(recordings: pd.DataFrame) -> list[list[str]]:
    """Runs of consecutive recordings, in the order of the clock. One with no clock stands alone."""
    ordered = recordings.sort_values("started_at", kind="stable")
    recorder = recorders(ordered)
    opens = ~(_gaps(ordered, recorder).abs() <= SLACK_SECONDS)
    runs = defaultdict(list)
    numbers = opens.groupby(recorder).cumsum()
    for name, *run in zip(
        *(x.tolist() for x in (ordered["recording"], recorder, numbers)), strict=True
    ):
        runs[tuple(run)].append(name)
    return list(runs.values())


def _gaps(recordings: pd.DataFrame, recorder: pd.Series) -> pd.Series:
    """Seconds from the end of its recorder's previous recording to the start of each."""
    starts = clock_seconds(recordings["started_at"]).sort_values(kind="stable")
    ends = (starts + recordings["duration"]).loc[starts.index]
    return (starts - ends.groupby(recorder).shift()).loc[recordings.index]


@lru_cache(maxsize=NAMES_KEPT)
def _folder(name: str) -> str:
    return DATED_FOLDER.sub("", name[: name.rfind("/") + 1])


@lru_cache(maxsize=NAMES_KEPT)
def _lasting_part(name: str) -> str:
    """A file's name without its time or counter: "S4A03895" of "S4A03895_20190522_000000.wav"."""
    stem = name.rpartition("/")[2].rpartition(".")[0]
    rest = STAMP_TO_THE_MINUTE.sub(" ", STAMP.sub(" ", stem))
    counter = r"\d+\D*$" if rest == stem else r"(?<![^\W_])\d{3,4}(?![^\W_])"
    return re.sub(counter, "", rest).strip(" _-.")
