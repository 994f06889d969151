"""A few spans in a row, as one sound."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..audio import Sound
from ..audio.sound import in_a_row
from ..project import Project, audio_of_each
from ..spans.checks import checked_spans

LONGEST_SECONDS = 10


def spread(spans: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most `most` rows, evenly spread through the table."""
    return spans.iloc[np.unique(np.linspace(0, len(spans) - 1, min(most, len(spans))).astype(int))]


def hear(project: Project, spans: pd.DataFrame, *, most: int = 8) -> Sound:
    """Some spans one after another, ten seconds of each at most.

    Parameters
    ----------
    project : Project
        The project that holds the recordings.
    spans : DataFrame
        Any spans. One with a `path` is taken from that file, and one with a `channel` from that
        channel alone.
    most : int, default 8
        How many to play. Of more, it picks rows evenly through the table.

    Returns
    -------
    Sound
        The spans with pauses between them. A notebook shows it as a player.

    Examples
    --------
    >>> sound = sl.hear(project, project.annotations.truth(label="wren"))
    """
    chosen = spread(checked_spans(spans, "spans"), checks.whole("most", most, 1))
    if chosen.empty:
        raise InputError("There are no spans to hear.")
    heard = zip(audio_of_each(chosen, project), chosen["start"], chosen["end"], strict=True)
    return in_a_row(
        [audio.sound(start, min(end, start + LONGEST_SECONDS)) for audio, start, end in heard]
    )
