"""The frequencies, times and levels of sounds."""

from __future__ import annotations

import pandas as pd

from .._base.parallel import Client
from ..annotations import fields
from ..project import Project, SpanSource, checked_project
from ..project.acoustics import measurements


def measure(
    project: Project, spans: fields.SpansLike, *, client: Client | None = None
) -> pd.DataFrame:
    """Measure each span from its audio, inside its box in time and frequency.

    Parameters
    ----------
    project : Project
        One that has learned.
    spans : pandas.DataFrame
        Any spans, such as events, annotations or detections. One without `low` and `high` is
        measured in the part of the project's band that rises with it.
    client : distributed.Client, optional
        A dask cluster, whose workers share the reading of the audio.

    Returns
    -------
    pandas.DataFrame
        The same rows, with these columns. Frequencies are in hertz, and times in seconds. A value
        is empty for silence, for a point in time, and where the audio is missing.

        - `peak_frequency`: where the spectrogram is strongest.
        - `start_frequency`, `end_frequency`: the strongest frequency at the first and the last
          moment within 15 dB of that peak.
        - `frequency_5`, `frequency_95`: below these lie 5% and 95% of the energy.
        - `bandwidth`: the distance between those two.
        - `slope`: how fast the strongest frequency rises, in hertz a second.
        - `time_5`, `time_95`: when 5% and 95% of the energy have passed, counted as `start` is.
        - `level`: the mean power, in dB of full scale. A sine of amplitude 1 has -3.
        - `snr`: the decibels by which that exceeds the background around the span, in its band.
        - `fundamental`: the pitch at the peak. It is empty for a sound without one.
        - `interval`: the time since the previous span of that label and recording began.

    Examples
    --------
    >>> calls = sl.measure(project, project.annotations.table())
    >>> calls.groupby("label")[["peak_frequency", "bandwidth", "snr"]].median()
    """
    checked_project(project)
    given = fields.as_table(spans)
    rows = fields.checked(given)
    measured = measurements(project, rows, project.snipper.grid, client)
    sound = pd.factorize(pd.Series(SpanSource.of_each(rows), dtype=object))[0]
    in_order = rows.assign(sound=sound).sort_values("start", kind="stable")
    measured["interval"] = in_order.groupby(["sound", "label"])["start"].diff()
    table = given.assign(**dict(measured.items()))
    return table.set_axis(spans.index) if isinstance(spans, pd.DataFrame) else table
