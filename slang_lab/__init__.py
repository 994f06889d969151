"""slang_lab turns sound into a language. Start with `Project`."""

import sys
from typing import Any

import lazy_loader

# The names are listed in __init__.pyi and load on first use, which keeps the import instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _show_view(view: Any) -> None:
    """In a notebook, a view leaves a picture and a record, which only `reporting` can make."""
    from .reporting.companion import show

    show(view)


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    _formatter = _shell.display_formatter.ipython_display_formatter
    _formatter.for_type_by_name(f"{__name__}.widgets._base.view", "View", _show_view)
