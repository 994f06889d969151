"""The one store of results that can be made again. A result is found only under its exact key."""

from __future__ import annotations

import hashlib
import io
import json
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import xxhash

from .._base.errors import WriteError
from .._base.files import written_atomically
from ..audio.identity import stamp
from .database import WAIT_SECONDS
from .snipping import CHECKPOINT_SECONDS
from .version import Arrays

KEPT_RESULTS = 8  # Of one kind. Each new file or setting would otherwise leave one behind.


class Cache:
    """Arrays of one kind, by key and number. Since they can be made again, no failure is fatal."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / "measures" / f"{name}.sqlite"
        self._unsaved: list[tuple[str, int, bytes]] = []
        self._saved_at = time.monotonic()
        self._connection = sqlite3.connect(":memory:")
        with suppress(OSError, sqlite3.DatabaseError):
            self._path.parent.mkdir(exist_ok=True)
            self._connection = sqlite3.connect(self._path, timeout=WAIT_SECONDS)
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS piece"
                " (content TEXT, number INTEGER, array BLOB, PRIMARY KEY (content, number))"
            )

    def numbers(self, key: str) -> set[int]:
        with suppress(sqlite3.DatabaseError):
            query = "SELECT number FROM piece WHERE content = ?"
            return {number for (number,) in self._connection.execute(query, [key])}
        return set()

    def get(self, key: str, number: int) -> np.ndarray | None:
        """None where the array is absent or damaged."""
        with suppress(sqlite3.DatabaseError, ValueError, EOFError, TypeError, SyntaxError):
            query = "SELECT array FROM piece WHERE content = ? AND number = ?"
            for (stored,) in self._connection.execute(query, [key, number]).fetchall():
                array = np.load(file := io.BytesIO(stored), allow_pickle=False)
                content, checksum = stored[: file.tell()], file.read()
                if checksum in (xxhash.xxh3_64_digest(content), b""):  # Format 1 had none.
                    return array
        return None

    def put(self, key: str, number: int, array: np.ndarray) -> None:
        np.save(file := io.BytesIO(), array, allow_pickle=False)
        content = file.getvalue()
        self._unsaved.append((key, number, content + xxhash.xxh3_64_digest(content)))
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save()

    def keep_newest(self, count: int) -> None:
        self._save()
        with suppress(sqlite3.DatabaseError), self._connection:
            self._connection.execute(
                "DELETE FROM piece WHERE content NOT IN "
                "(SELECT content FROM piece GROUP BY content ORDER BY max(rowid) DESC LIMIT ?)",
                [count],
            )

    def close(self) -> None:
        self._save()
        self._connection.close()

    def _save(self) -> None:
        with suppress(sqlite3.DatabaseError), self._connection:
            self._connection.executemany("REPLACE INTO piece VALUES (?, ?, ?)", self._unsaved)
        self._unsaved, self._saved_at = [], time.monotonic()


def load_result(folder: Path, name: str, inputs: object) -> Arrays | None:
    """The result that was made from these very `inputs`, which are anything that JSON holds."""
    key = _key(inputs)
    with closing(Cache(folder, name)) as cache:
        if (names := cache.get(key, 0)) is None:
            return None
        found = ((str(each), cache.get(key, at)) for at, each in enumerate(names, 1))
        arrays = {each: array for each, array in found if array is not None}
    return arrays if len(arrays) == len(names) else None


def save_result(folder: Path, name: str, inputs: object, arrays: Arrays) -> None:
    key = _key(inputs)
    with closing(Cache(folder, name)) as cache:
        for number, array in enumerate([np.array(list(arrays)), *arrays.values()]):
            cache.put(key, number, array)
        cache.keep_newest(KEPT_RESULTS)


def stored_result(folder: Path, name: str, inputs: object, make: Callable[[], Arrays]) -> Arrays:
    if (arrays := load_result(folder, name, inputs)) is None:
        save_result(folder, name, inputs, arrays := make())
    return arrays


def load_mapped(folder: Path, name: str, inputs: object) -> Arrays | None:
    """As `load_result`, for one that `save_mapped` kept. Only the parts in use take memory."""
    if (checksums := load_result(folder, name, inputs)) is None:
        return None
    paths = {each: _mapped_path(folder, name, inputs, each) for each in checksums}
    with suppress(OSError):
        if all(_checksum(path, stamp(str(path))) == checksums[x] for x, path in paths.items()):
            return {x: np.asarray(np.load(path, mmap_mode="c")) for x, path in paths.items()}
    return None


def save_mapped(folder: Path, name: str, inputs: object, arrays: Arrays) -> None:
    """Keep a large result as a file for each array, in place of the last of its kind."""
    with suppress(OSError, WriteError):
        for path in (folder / "measures").glob(f"{name}.*.npy"):
            path.unlink()
        checksums = {}
        for each, array in arrays.items():
            with written_atomically(path := _mapped_path(folder, name, inputs, each)) as file:
                np.save(file, array, allow_pickle=False)
            checksums[each] = np.array(_checksum(path, stamp(str(path))))
        save_result(folder, name, inputs, checksums)


def _mapped_path(folder: Path, name: str, inputs: object, array: str) -> Path:
    return folder / "measures" / f"{name}.{_key([inputs, array])}.npy"


@lru_cache(maxsize=64)
def _checksum(path: Path, state: object) -> str:
    """`state` is only the key under which this process remembers the answer."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def _key(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]
