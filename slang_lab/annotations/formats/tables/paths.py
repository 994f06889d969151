"""Paths in a table that leaves this computer. A full one would tell of its user and its disks."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath

import pandas as pd

from ... import fields
from . import columns

_FULL = re.compile(r"[/\\~]|[A-Za-z]:[/\\]|\w+://")


def is_full(path: str) -> bool:
    """On any system, or as a URL."""
    return bool(_FULL.match(path))


def portable(path: str, name: str, folder: Path | None) -> str:
    """A file's path from the `folder` that the table is in, if it lies below that.

    Otherwise it is the recording's `name`, with one more folder to tell it from a namesake.
    """
    if not is_full(path):
        return path
    if folder and Path(path).is_relative_to(folder) and folder != folder.parent:
        return Path(path).relative_to(folder).as_posix()
    parts = [each for each in re.split(r"[/\\]", path.partition("://")[2] or path)[1:] if each]
    return "/".join(parts[-len(PurePosixPath(name).parts) - 1 :])


def without_full_paths(table: pd.DataFrame, folder: Path | None) -> pd.DataFrame:
    """The table with `portable` paths in the columns that hold files or folders."""
    shortened = {}
    for column in table:
        role = columns.RANKS.get(columns.parsed(str(column).removesuffix(" (file)"))[0], ("",))[0]
        if role in ("recording", "folder") and table[column].dtype.kind not in "biufmM":
            names = table["recording"] if column == "path" and "recording" in table else ""
            pairs = pd.DataFrame({"path": fields.as_text(table[column]), "name": names})
            cells = list(pairs.itertuples(index=False, name=None))
            short = {(path, name): portable(path, name, folder) for path, name in set(cells)}
            shortened[column] = [short[pair] for pair in cells]
    return table.assign(**shortened)
