"""Event detection as a stream: snips > ledger > aggregator > scorer > trigger."""

from .stages import Aggregator, Ledger
from .trigger import Event, Trigger

__all__ = ["Aggregator", "Event", "Ledger", "Trigger"]
