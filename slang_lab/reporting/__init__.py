"""Single HTML files that open offline: a project's report, and exported notebooks."""

from .document import checked_path
from .page import report

__all__ = ["checked_path", "report"]
