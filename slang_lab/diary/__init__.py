"""Long recordings as a diary: names for places, notes, calendar entries and totals."""

from .calendars import calendar
from .summing import totals
from .writing import name, note, notes

__all__ = ["calendar", "name", "note", "notes", "totals"]
