"""One HTML file that opens offline and tells what is in a project."""

from .page import checked_path, report

__all__ = ["checked_path", "report"]
