"""An embedding on disk: its rows end to end, and an index of the pieces. Both only grow.

A piece counts only if it has its checksum. So a write that was cut off loses only itself, and
nothing waits for the disk.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from .._base.files import write_errors
from ..audio.identity import stamp
from ..embedding.windows import row_type

ROWS, INDEX = "windows.bin", "index.bin"
ENTRY = np.dtype([(name, "<u8") for name in ("sound", "number", "first", "count", "checksum")])


class WindowStore:
    """Pieces by the key of their sound and their number. Writing needs the learning lock."""

    def __init__(self, folder: Path, width: int) -> None:
        self._folder, self._rows = folder, np.empty(0, row_type(width))
        self._state: object = None
        self._index: dict[int, dict[int, tuple[int, int, int]]] = {}
        self._whole: dict[str, np.ndarray] = {}

    def refresh(self) -> None:
        """See what has been written since, by any process."""
        paths, kind = [self._folder / name for name in (INDEX, ROWS)], self._rows.dtype
        state = None
        with suppress(OSError):
            state = [stamp(str(each)) for each in paths]
        if state == self._state:
            return
        index: dict[int, dict[int, tuple[int, int, int]]] = {}
        rows = self._rows[:0]
        if state:
            entries = np.fromfile(paths[0], ENTRY, state[0][0] // ENTRY.itemsize)
            for sound, number, first, count, checksum in entries.tolist():
                index.setdefault(sound, {})[number] = first, count, checksum
            if length := state[1][0] // kind.itemsize:
                rows = np.asarray(np.memmap(paths[1], kind, "r", shape=(length,)))
        self._rows, self._index, self._whole, self._state = rows, index, {}, state

    @property
    def size(self) -> int:
        """The windows, as of the last `refresh`."""
        return len(self._rows)

    def numbers(self, key: str) -> set[int]:
        return {each for each in self._pieces(key) if self.get(key, each) is not None}

    def get(self, key: str, number: int) -> np.ndarray | None:
        """None where the piece is absent or damaged."""
        first, count, checksum = self._pieces(key).get(number, (0, 0, None))
        rows = self._rows[first : first + count]
        return rows if _checksum(rows) == checksum else None

    def whole(self, key: str, numbers: Iterable[int]) -> np.ndarray | None:
        """All of a sound's pieces, or None. Where they lie in a row, nothing is copied."""
        if key not in self._whole:
            parts = [self.get(key, each) for each in numbers]
            if not parts or any(each is None for each in parts):
                return None
            first, count, _ = np.array(
                [self._pieces(key)[at] for at in range(len(parts))], object
            ).T
            is_run = (first[1:] == (first + count)[:-1]).all()
            rows = self._rows[first[0] : first[-1] + count[-1]]
            self._whole[key] = rows if is_run else np.concatenate(parts)  # type: ignore[arg-type]
        return self._whole[key]

    def put(self, key: str, number: int, array: np.ndarray) -> None:
        with write_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            first = _append(self._folder / ROWS, array)
            entry = _sound(key), number, first, len(array), _checksum(array)
            _append(self._folder / INDEX, np.array([entry], ENTRY))

    def close(self) -> None:
        self.refresh()

    def _pieces(self, key: str) -> dict[int, tuple[int, int, int]]:
        return self._index.get(_sound(key), {})


def _sound(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8])


def _checksum(rows: np.ndarray) -> int:
    return xxhash.xxh3_64_intdigest(rows.view(np.uint8).data)


def _append(path: Path, rows: np.ndarray) -> int:
    """Gives the first one's place. A row that was cut off is filled up first."""
    with path.open("ab") as file:
        first, padding = divmod(-file.tell(), rows.itemsize)
        file.write(bytes(padding) + rows.view(np.uint8).tobytes())
    return -first
