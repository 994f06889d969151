"""The demo day."""

from __future__ import annotations

from .dataset import Dataset
from .generated import generated
from .synthesis import mixer
from .synthesis.schedule import DAY

VERSION = 2  # Raise it whenever a seed's sound or labels change: it names the cached folder.


def demo(seed: int = 0) -> Dataset:
    """A generated day, 24 minutes in 12 recordings, with its true labels. Needs no network.

    Parameters
    ----------
    seed : int, default 0
        Another seed gives another day in the same places, with the same bird and voices.

    Returns
    -------
    Dataset
        Its labels list every event. Their `kind` is "place", "event", "oddity", "syllable" or
        "speaker". The kinds nest in time, so choose one before you train or score.

    Examples
    --------
    >>> day = sl.datasets.demo()
    >>> events = day.labels.query("kind == 'event'")
    >>> events.recording.nunique()
    12
    """
    return generated("demo", VERSION, seed, list(DAY), mixer.record)
