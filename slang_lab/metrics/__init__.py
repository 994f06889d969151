"""Scores for clips and events, with intervals and with predictions that can be heard."""

from ._diarization_error import diarization_error
from ._evaluate_clips import evaluate_clips
from ._evaluate_events import evaluate_events
from .evaluation import ALL as ALL
from .evaluation import NOTHING as NOTHING
from .evaluation import Evaluation as Evaluation
from .matching import event_f1
from .matching import match_events as match_events

# The other names serve the layers above, and are no promise to users.
__all__ = ["diarization_error", "evaluate_clips", "evaluate_events", "event_f1"]
