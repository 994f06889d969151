"""The `slang-lab` command. Each module in `commands` adds its own commands to `app`."""

from __future__ import annotations

import importlib
import pkgutil
import sys
import warnings

from .._base.errors import SlangError
from . import commands
from .application import app
from .compiling import collect_seldom

for _module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_module.name}")


def main() -> None:
    collect_seldom()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (SlangError, OSError) as error:
        sys.exit(f"Error: {error}")
