"""Stored snips, as they are served: never stale or damaged, and made again if they were."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from .._base.errors import NotLearnedError, ProjectError, SlangError
from ..snips import Snips
from . import learning
from .catalog import Catalog
from .recording import Recording
from .version import Version

OUTSIDE = "its sound lies outside the band"


class StoredSnips(NamedTuple):
    snips: list[Snips]
    problems: dict[str, str]
    """Why each of the other recordings has none."""
    outside: list[str]
    """Those among `snips` whose sound lies outside the band."""


def stored_snips(
    current: Callable[[], Version],
    catalog: Catalog,
    name: str | None = None,
    *,
    ready: bool = False,
) -> StoredSnips:
    """The snips of one recording, or of all, or of those that are `ready`."""
    while True:
        version = current()
        try:
            recordings = catalog.checked(None if name is None else [catalog.get(name)])
            if ready:
                done = {key for key, row in version.rows().items() if row["done"] == row["frames"]}
                recordings = [each for each in recordings if each.id in done]
            return _read(version, recordings)
        except SlangError:
            if current().id == version.id:  # Or else another process has just deleted it.
                raise


def _read(version: Version, recordings: list[Recording]) -> StoredSnips:
    only = recordings[0].id if len(recordings) == 1 else None
    rows = version.rows(only)
    spoiled = learning.spoiled(version, recordings, rows)
    if mendable := [each for each in spoiled if not each.problem]:
        try:
            with learning.learning_lock(version.database):
                learning.mend(version, mendable)
        except ProjectError as error:
            raise ProjectError(f"The snips of {mendable[0].name} need redoing. {error}") from error
        rows = version.rows(only)
        spoiled = learning.spoiled(version, recordings, rows)
    problems = {
        each.name: f"its snips need redoing, but {each.problem or 'it cannot be read'}"
        for each in spoiled
        if not each.is_replaced
    }
    for each in recordings:
        if each.name not in problems and (reason := _why_none(each, rows.get(each.id))):
            problems[each.name] = reason
    usable = {each.name: rows[each.id] for each in recordings if each.name not in problems}
    outside = [name for name, row in usable.items() if row["band"] == "outside"]
    return StoredSnips(version.read(usable), problems, outside)


def _why_none(recording: Recording, row: sqlite3.Row | None) -> str | None:
    """Why a recording cannot have snips. If it merely has none yet, that is an error."""
    if recording.is_replaced:
        return recording.problem
    if row is None or (row["done"] < row["frames"] and not row["problem"]):
        raise NotLearnedError(f"{recording.name} has no snips yet. Run `project.learn()` first.")
    return row["problem"] or (None if row["frames"] else "its sample rate does not reach the band")
