"""Downloads that are checked before they are kept, and that say why they failed."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pooch
import requests

from .._base.parallel import map_with_progress
from .dataset import DatasetError


class Download(NamedTuple):
    url: str
    sha256: str
    target: Path

    def is_intact(self) -> bool:
        return self.target.is_file() and pooch.file_hash(str(self.target)) == self.sha256


def download(name: str, files: Sequence[Download], *, scratch: Path) -> None:
    """Fetch the files that are missing or damaged. Only whole, checked files leave `scratch`."""

    def fetch(file: Download) -> None:
        if file.is_intact():
            return
        with tempfile.TemporaryDirectory(dir=scratch, prefix=".") as folder:
            fetched = pooch.retrieve(file.url, file.sha256, fname=file.target.name, path=folder)
            file.target.parent.mkdir(parents=True, exist_ok=True)
            Path(fetched).replace(file.target)

    with explained(name), _quiet_pooch():
        map_with_progress(f"Downloading {name}", fetch, files)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn pooch's failures into errors that name the cause."""
    try:
        yield
    except (requests.ConnectionError, requests.Timeout) as error:
        raise DatasetError(
            f"Cannot download {name}: the server cannot be reached. Are you online? "
            "Call again to resume, or use sl.datasets.demo(), which needs no network."
        ) from error
    except requests.RequestException as error:
        raise DatasetError(f"Cannot download {name}: {error}") from error
    except ValueError as error:
        raise DatasetError(f"A file of {name} was refused. {error}") from error


@contextmanager
def _quiet_pooch() -> Iterator[None]:
    """pooch logs a line for every file, which would bury the progress bar."""

    def matters(record: logging.LogRecord) -> bool:
        return record.levelno > logging.INFO

    pooch.get_logger().addFilter(matters)
    try:
        yield
    finally:
        pooch.get_logger().removeFilter(matters)
