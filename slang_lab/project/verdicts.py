"""Another path to `SAME_EVENT`. Import it from `.annotations.verdicts`."""

from .annotations.verdicts import SAME_EVENT

__all__ = ["SAME_EVENT"]
