"""Storage: a folder that holds what is known about a collection of recordings."""

from .project import Project

__all__ = ["Project"]
