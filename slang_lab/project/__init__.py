"""Storage: a folder that holds what is known about a collection of recordings."""

from .project import Project, checked_project, openers

__all__ = ["Project", "checked_project", "openers"]
