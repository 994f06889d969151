"""Event detection as a stream: snips > ledger > aggregator > scorer > trigger."""

from .stages import Aggregator, Ledger
from .trigger import FrameEvent, Trigger

__all__ = ["Aggregator", "FrameEvent", "Ledger", "Trigger"]
