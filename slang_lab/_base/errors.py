"""Every error and warning that slang_lab raises on purpose."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class SlangError(Exception):
    """The root of slang_lab's errors. Its message names the cause."""


class InputError(SlangError, ValueError):
    """An argument or a file's content cannot be used."""


class AudioError(SlangError):
    """A file holds no audio, or its audio cannot be reached."""

    def __init__(self, source: object, reason: str) -> None:
        super().__init__(source, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.reason}"


class ProjectError(SlangError):
    """A project or a stored model cannot be opened or written."""


class WriteError(ProjectError, OSError):
    """A file cannot be written. What was there before is whole."""


class ClusterError(SlangError):
    """A dask cluster could not finish its work."""


class NotLearnedError(SlangError):
    """A step needs snips that `Project.learn` has not made yet."""


class SlangWarning(UserWarning):
    """A result is right as far as it goes, but leaves something out."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the likeliest ones."""
    names = list(choices)
    if len(names) > 8:
        names = difflib.get_close_matches(str(name), names, n=3, cutoff=0.4)
    hint = f" Try {', '.join(map(repr, names))}." if names else ""
    return InputError(f"There is no {kind} {name!r}.{hint}")
