"""Writing a file so that a crash leaves the old one or the new one, never half of either."""

from __future__ import annotations

import errno
import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import SlangError, WriteError

FULL, READ_ONLY, DAMAGED = "the disk is full", "it is read-only", "it is damaged"
SYSTEM_CAUSES: dict[int | None, str] = {
    errno.ENOSPC: FULL,
    errno.EFBIG: "the disk is full, or takes no larger file",
    errno.EROFS: READ_ONLY,
    errno.EACCES: "it is read-only, or closed to you",
}
SQLITE_CAUSES = {
    "SQLITE_FULL": FULL,
    "SQLITE_IOERR_WRITE": "the disk is full or failing",
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_READONLY_DIRECTORY": READ_ONLY,
    "SQLITE_CANTOPEN": "it is gone, or read-only",
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": DAMAGED,
}


def cause(error: OSError | sqlite3.Error) -> str:
    """Why storage failed, in a user's words."""
    if isinstance(error, OSError):
        return SYSTEM_CAUSES.get(error.errno, error.strerror or str(error))
    return SQLITE_CAUSES.get(getattr(error, "sqlite_errorname", ""), str(error))


@contextmanager
def write_errors(path: object) -> Iterator[None]:
    """Report a failure to write `path`, such as a full disk, as a `WriteError` with its cause."""
    try:
        yield
    except SlangError:
        raise
    except OSError as error:
        raise WriteError(f"{path} cannot be written: {cause(error)}.") from error


@contextmanager
def written_atomically(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
