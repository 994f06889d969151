"""NIST's RTTM: who speaks when, a turn on each line."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ..fields import IMPORT, MODEL, refuse
from .common.numbers import decimal_mark, numbers
from .common.source import Hints, LabelFile, at_line, check_rows

NOTHING = "<NA>"
OTHER_TYPES = {
    *("SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER"),
    *("EDIT", "IP", "SU", "CB", "A/P", "SPKR-INFO"),
}
_TURN = re.compile(r"^[ \t]*SPEAKER[ \t]+\S+[ \t]+\S+[ \t]+\S+[ \t]+\S+[ \t]+<NA>", re.M | re.I)
_UNSAFE = re.compile(r"""[\s%<,;]|^[=+\-@"]""")


def recognises(text: str) -> bool:
    return bool(_TURN.search(text, 0, 1 << 18))


def read(name: str, text: str, hints: Hints) -> LabelFile:
    check_rows(name, text.count("\n"))
    where, turns, others = at_line(name), {}, set()
    for line, content in enumerate(text.split("\n"), 1):
        cells = content.split()
        if not cells or cells[0].startswith((";;", "#")):
            continue
        if cells[0].upper() in OTHER_TYPES:
            others.add(cells[0].upper())
        elif cells[0].upper() != "SPEAKER" or not 8 <= len(cells) <= 10:
            raise InputError(f"{where(line)}: expected SPEAKER and 9 fields, none with a space.")
        else:
            turns[line] = [*cells[1:5], cells[7], cells[8] if len(cells) > 8 else ""]
    names = ["recording", "channel", "start", "duration", "label", "score"]
    rows = pd.DataFrame(list(turns.values()), list(turns), names, dtype=object)
    mark = hints.decimal or decimal_mark([rows["start"], rows["duration"]])
    channel, start, duration, score = (
        numbers(rows[field], field, where, mark) for field in (*names[1:4], "score")
    )
    refuse(start.isna() | duration.isna(), where, lambda _: "it needs a start and a duration")
    spans = pd.DataFrame(
        {
            "recording": rows["recording"].map(unquote),
            "start": start,
            "end": (start + duration).round(9),
            "label": rows["label"].mask(rows["label"] == NOTHING, "").map(unquote),
            "score": score,
            "channel": (channel - 1).where(channel > 1),  # Most tools write 1 whatever they heard.
            "origin": MODEL if (score % 1 > 0).any() else IMPORT,
        }
    )
    left_out = ", ".join(sorted(others - {"SPKR-INFO"}))
    remarks = [f"Only SPEAKER lines are read, not {left_out}."] if left_out else []
    lines = list(turns)
    return LabelFile("rttm", spans.reset_index(drop=True), lambda i: where(lines[i]), {}, remarks)


def write(spans: pd.DataFrame) -> str:
    """Recordings go by their names without the ending, unless that would make two the same."""
    stems = {
        name: name.removesuffix(PurePosixPath(name).suffix) for name in spans["recording"].unique()
    }
    distinct = len(set(stems.values())) == len(stems)
    guessed = ~spans["origin"].isin(["person", IMPORT])
    columns = (
        spans["recording"].map(stems) if distinct else spans["recording"],
        spans["channel"].fillna(0) + 1,
        spans["start"],
        spans["end"] - spans["start"],
        spans["label"],
        spans["score"].where(guessed),
    )
    return "".join(
        f"SPEAKER {_word(name)} {channel} {_number(start)} {_number(duration)} <NA> <NA> "
        f"{_word(label)} {_number(score)} <NA>\n"
        for name, channel, start, duration, label, score in zip(*columns, strict=True)
    )


def _word(text: str) -> str:
    """Percent-encoded where it would split the line or start a formula."""
    return _UNSAFE.sub(lambda hit: quote(hit[0], safe="").replace("-", "%2D"), text) or NOTHING


def _number(value: float) -> str:
    return NOTHING if np.isnan(value) else np.format_float_positional(value, 9, trim="0")
