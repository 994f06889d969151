"""Events: every sound that stands out from its background, boxed in time and frequency."""

from .scales import scale_of
from .scanning import (
    Events,
    ScanTask,
    event_grid,
    find_events,
    grouped_pieces,
    pieces,
    scan,
    shuffled,
)

__all__ = [
    "Events",
    "ScanTask",
    "event_grid",
    "find_events",
    "grouped_pieces",
    "pieces",
    "scale_of",
    "scan",
    "shuffled",
]
