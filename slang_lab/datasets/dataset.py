"""What every dataset looks like, and where datasets are kept."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from filelock import FileLock

from .. import spans
from .._base.errors import SlangError
from .._base.files import cause, written_atomically

DATA_VARIABLE = "SLANG_LAB_DATA"


class DatasetError(SlangError):
    """A dataset cannot be downloaded or stored."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Recordings on disk, with their labels.

    Parameters
    ----------
    audio : Path
        A folder that holds only audio, ready for `Project.add`.
    labels : DataFrame
        Spans with a `kind` column, whose `recording` is the path below `audio`.
    labels_file : Path
        The same spans as CSV, beside `audio`.
    credit : str
        Who made the recordings, and their licence.

    Examples
    --------
    >>> isinstance(sl.datasets.demo(), sl.datasets.Dataset)
    True
    """

    audio: Path
    labels: pd.DataFrame = field(repr=False)
    labels_file: Path
    credit: str


class DatasetFolder:
    """One dataset's folder. Its labels are written last, so they vouch for the audio."""

    def __init__(self, *name: str) -> None:
        self.folder = _data_folder().joinpath(*name)
        self.audio = self.folder / "audio"
        self.labels_file = self.folder / "labels.csv"

    def holds(self, recordings: list[str]) -> bool:
        paths = [self.labels_file, *(self.audio / name for name in recordings)]
        return all(path.is_file() for path in paths)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Let one process at a time fill the folder."""
        try:
            self.audio.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                yield
        except OSError as error:
            first = error.__cause__ if isinstance(error.__cause__, OSError) else error
            raise DatasetError(
                f"Cannot write to {self.folder}: {cause(first)}. "
                f"Set {DATA_VARIABLE} to another folder."
            ) from error

    def write_labels(self, labels: pd.DataFrame) -> None:
        with written_atomically(self.labels_file) as file:
            labels.to_csv(file, index=False, lineterminator="\n")

    def dataset(self, credit: str) -> Dataset:
        labels = spans.table(**pd.read_csv(self.labels_file))
        return Dataset(self.audio, labels, self.labels_file, credit)


def _data_folder() -> Path:
    if chosen := os.environ.get(DATA_VARIABLE):
        return Path(chosen).expanduser().absolute()
    import pooch

    return pooch.os_cache("slang-lab")
