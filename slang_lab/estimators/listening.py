"""Run a model that has its own alphabets on a project's audio, under the project's names."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ..errors import AudioError, InputError, SlangWarning
from ..models.inputs import Input, run_on_audio
from ..progress import counted
from ..project import Project
from ..snips import Snipper, Snips


def run_on_project(
    snipper: Snipper, project: Project, work: Callable[[Input, Snips], pd.DataFrame]
) -> pd.DataFrame:
    """As `run_on_audio`, with each recording's own channel, and without `path`."""
    by_channel: dict[int | None, dict[Path | None, str]] = defaultdict(dict)
    missing = {}
    for recording in project.catalog.all():
        try:
            by_channel[recording.channel][recording.audio().path] = recording.name
        except AudioError as error:
            missing[recording.name] = error.reason
    if not by_channel:
        if missing:
            raise AudioError(*next(iter(missing.items())))
        raise InputError("The project has no recordings. `add` some first.")

    def run(channel: int | None) -> pd.DataFrame:
        names = by_channel[channel]

        def named(given: Input, snips: Snips) -> pd.DataFrame:
            return work(given, snips).assign(name=names[given.path])

        found = run_on_audio(snipper, map(str, names), named, channel=channel)
        missing.update(found.attrs["skipped"])
        return found.assign(recording=found["name"]).drop(columns=["name", "path"])

    if missing:
        name, reason = next(iter(missing.items()))
        message = f"Skipped {counted(len(missing), 'recording')}, such as {name}: {reason}."
        warnings.warn(message, SlangWarning, stacklevel=3)
    found = pd.concat(map(run, by_channel), ignore_index=True)
    found.attrs["skipped"] = missing
    return found
