"""Whole sounds that recur, found on the staves with no labels."""

from .discovery import Recurring, recurring_sounds

__all__ = ["Recurring", "recurring_sounds"]
