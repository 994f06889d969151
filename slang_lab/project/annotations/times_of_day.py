"""Label files whose times are, or may be, times of day."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ...annotations.fields import refuse
from ...annotations.formats import LabelFile
from ..recording import Recording

DAY = 24 * 3600


def elapsed(file: LabelFile, on: list[Recording], time_of_day: bool | None) -> pd.DataFrame:
    """The file's spans with times from the start of their recordings, which are `on`."""
    spans, clock, where = file.spans, file.clock, file.where
    if time_of_day and clock is None and len(spans):
        raise InputError(f"{where(0)}: times of day must all be h:mm, or all h:mm:ss.")
    if time_of_day is False or clock is None:
        return spans
    began, lengths = np.array([(_began(each), each.duration) for each in on]).T
    start = ((clock["start"] - began) % DAY).round(9)
    end = (start + (clock["end"] - clock["start"]) % DAY).round(9)
    if time_of_day is None:
        if (start <= lengths).all() and not np.allclose(start, spans["start"]):
            raise InputError(
                f"{where(0)}: its times could be times of day, or count from the recording's "
                "start. Give time_of_day=True or time_of_day=False."
            )
        return spans
    refuse(start.isna(), where, lambda i: f"{on[i].name} does not say when it began")
    refuse(start > lengths, where, lambda i: f"{on[i].name} was not running at that time of day")
    refuse(start + DAY < lengths, where, lambda i: f"{on[i].name} passes that time of day twice")
    return spans.assign(start=start, end=end)


def _began(recording: Recording) -> float:
    at = recording.clock.started_at
    return at.hour * 3600 + at.minute * 60 + at.second + at.microsecond / 1e6 if at else math.nan
