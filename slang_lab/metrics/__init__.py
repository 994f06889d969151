"""Scores for clips and events, with intervals and with predictions that can be heard."""

from .clips import evaluate_clips
from .detections import evaluate_events
from .diarization import diarization_error
from .evaluation import ALL, NOTHING, Evaluation
from .events import event_f1, match_events

__all__ = [
    "ALL",
    "NOTHING",
    "Evaluation",
    "diarization_error",
    "evaluate_clips",
    "evaluate_events",
    "event_f1",
    "match_events",
]
