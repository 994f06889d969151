"""Where audio lies: on a disk, or at an fsspec URL that is read in place, a range at a time."""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from .._base.errors import InputError, SlangError

URL = re.compile(r"([A-Za-z][A-Za-z0-9+:]+)://([^/]*)")
# Others can run code or open further addresses, and a project may come from anyone.
PROTOCOLS = ("s3", "sftp", "http", "https")
UNTESTED_PROTOCOLS = ("gs", "gcs", "az", "abfs", "abfss", "hdfs")
"""Not offered, but projects may hold recordings there."""
CHANGE_MARKS = ("ETag", "etag", "generation", "mtime", "LastModified", "Last-Modified")
SMALL_READS, LARGE_READS = 1 << 15, 1 << 21


class Status(NamedTuple):
    st_size: int
    st_mtime_ns: int
    """For a URL this is no date, only a number that changes with the content."""


@dataclass(frozen=True, order=True)
class RemotePath:
    """The part of `Path` that reading audio needs."""

    url: str

    def __post_init__(self) -> None:
        match = URL.match(self.url)
        assert match
        if re.search(":.*@", match[2]) or (match[1].startswith("http") and "?" in self.url):
            raise InputError(
                "A URL with a password or a query would be stored and shown, so it is refused. "
                "Put credentials in fsspec's configuration."
            )
        if match[1] not in PROTOCOLS + UNTESTED_PROTOCOLS or "::" in self.url:
            raise InputError(f"{self} cannot be read. Use one of {', '.join(PROTOCOLS)}.")

    def __str__(self) -> str:
        return self.url

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePosixPath(self.url).parts

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.url).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.url).suffix

    def resolve(self) -> RemotePath:
        return self

    def stat(self) -> Status:
        with self.system() as (system, path):
            facts = system.info(path)
        if facts["type"] != "file":
            raise IsADirectoryError(0, "it is a folder")
        if facts.get("size") is None:
            raise OSError(0, "the server does not give its size")
        mark = next((str(facts[name]) for name in CHANGE_MARKS if name in facts), "")
        return Status(facts["size"], int(hashlib.sha256(mark.encode()).hexdigest()[:15], 16))

    def open(self, mode: str = "rb", buffering: int = SMALL_READS) -> BinaryIO:
        return io.BufferedReader(_Ranges(self), buffering)

    def files(self) -> list[str] | None:
        """The paths of the files below this folder, or None if it is a file."""
        with self.system() as (system, path):
            if system.info(path)["type"] == "file":
                return None
            return sorted(each[len(path.rstrip("/")) + 1 :] for each in system.find(path))

    @contextmanager
    def system(self) -> Iterator[tuple[Any, str]]:
        """The file system and the path in it. Whatever its library raises becomes an `OSError`."""
        from fsspec import url_to_fs

        # SFTP keeps no listings, and takes every option for one of the connection's.
        options = {} if self.url.startswith("sftp:") else {"use_listings_cache": False}
        try:
            yield url_to_fs(self.url, **options)
        except (FileNotFoundError, SlangError):
            raise
        except Exception as error:
            raise OSError(0, str(error) or type(error).__name__) from error


Place = Path | RemotePath


def place(given: str | os.PathLike[str] | RemotePath) -> Place:
    """A URL as it is, or a path made absolute."""
    if isinstance(given, RemotePath):
        return given
    if is_url(given):
        return RemotePath(str(given).rstrip("/"))
    if isinstance(given, Path) and given.is_absolute() and os.pardir not in given.parts:
        return given
    return Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 (Thrice as quick.)


def is_url(given: object) -> bool:
    return isinstance(given, str) and URL.match(given) is not None


@contextmanager
def decodable(path: Place, buffering: int = LARGE_READS) -> Iterator[Path | BinaryIO]:
    """What a decoder opens. It reads a path by itself, faster than through Python."""
    if isinstance(path, Path):
        yield path
    else:
        with path.open("rb", buffering) as file:
            yield file


class _Ranges(io.RawIOBase):
    """A decoder would take a failed read for the file's end, so closing raises the failure."""

    def __init__(self, remote: RemotePath) -> None:
        self._failure: OSError | None = None
        self._remote, self._size, self._position = remote, remote.stat().st_size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max((0, self._position, self._size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        start, end = self._position, min(self._position + len(buffer), self._size)
        if start >= end or self._failure:
            return 0
        try:
            with self._remote.system() as (system, path):
                content = system.cat_file(path, start=start, end=end)
            if len(content) != end - start:
                raise OSError(0, "the server did not give the part that was asked for")
        except OSError as error:
            self._failure = error
            return 0
        buffer[: len(content)] = content
        self._position = end
        return len(content)

    def close(self) -> None:
        super().close()
        failure, self._failure = self._failure, None
        if failure:
            raise failure
