"""Long recordings as a diary: names for places, notes, calendar entries and totals."""

from ._calendar import calendar
from ._notes import name, note, notes
from ._totals import totals

__all__ = ["calendar", "name", "note", "notes", "totals"]
