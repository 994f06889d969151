"""Single HTML files that open offline: a project's report, and exported notebooks."""

from ._report import report
from .document import checked_path

__all__ = ["checked_path", "report"]
