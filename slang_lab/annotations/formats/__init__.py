"""The label files of other tools, and plain tables."""

from .common.source import Hints, LabelFile, NoLabelsError
from .reading import read_labels
from .writing import (
    ENDINGS,
    ONE_RECORDING,
    WITH_ORIGINS,
    RecordingHeader,
    as_text,
    csv_text,
    format_of,
)

__all__ = [
    "ENDINGS",
    "ONE_RECORDING",
    "WITH_ORIGINS",
    "Hints",
    "LabelFile",
    "NoLabelsError",
    "RecordingHeader",
    "as_text",
    "csv_text",
    "format_of",
    "read_labels",
]
