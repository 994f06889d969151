"""Scores for clips and events."""

from .events import event_f1, match_events

__all__ = ["event_f1", "match_events"]
