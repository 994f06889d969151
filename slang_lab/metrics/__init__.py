"""Scores for clips and events, with intervals and with predictions that can be heard."""

from .clips import evaluate_clips
from .detections import evaluate_events
from .diarization import diarization_error
from .evaluation import ALL as ALL
from .evaluation import NOTHING as NOTHING
from .evaluation import Evaluation as Evaluation
from .events import event_f1
from .events import match_events as match_events

# The other names serve the layers above, and are no promise to users.
__all__ = ["diarization_error", "evaluate_clips", "evaluate_events", "event_f1"]
