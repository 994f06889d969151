"""The one policy for a recording that cannot be used: name it, and go on with the others."""

from __future__ import annotations

import warnings
from collections.abc import Mapping

from .._base.errors import SlangWarning
from .._base.progress import counted


def warn_of_missing(problems: Mapping[str, str]) -> None:
    """`problems` gives the reason for each recording that a result leaves out."""
    if problems:
        name, reason = next(iter(problems.items()))
        message = (
            f"This misses the sound of {counted(len(problems), 'recording')}, such as {name}: "
            f"{reason}. See `band` and `problem` in `project.recordings`."
        )
        warnings.warn(message, SlangWarning, stacklevel=4)
