"""The dawn chorus."""

from __future__ import annotations

from .dataset import Dataset
from .generated import generated
from .synthesis.chorus import RECORDINGS, record

VERSION = 2  # Raise it whenever a seed's sound or labels change: it names the cached folder.


def chorus(seed: int = 0) -> Dataset:
    """A generated dawn chorus, six minutes at four sites, with its true labels. Needs no network.

    Five kinds of bird and a cricket sing at once. The "warbler" is the one to find: it varies in
    level, tempo and pitch, and the "tit" sings in the same band.

    Parameters
    ----------
    seed : int, default 0
        Another seed gives other mornings at the same sites, with the same species.

    Returns
    -------
    Dataset
        Its labels list every song, each with its band as `low` and `high` in hertz. A recording's
        name begins with the folder of its site.

    Examples
    --------
    >>> dawn = sl.datasets.chorus()
    >>> sorted(dawn.labels.label.unique())
    ['cricket', 'cuckoo', 'kinglet', 'thrush', 'tit', 'warbler']
    """
    return generated("chorus", VERSION, seed, RECORDINGS, record)
