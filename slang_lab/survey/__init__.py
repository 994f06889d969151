"""From detections to findings: rates, detection histories, and thresholds from a checked sample."""

from ._detections import detections
from ._history import history
from ._rates import rates
from ._threshold import precision, threshold

__all__ = ["detections", "history", "precision", "rates", "threshold"]
