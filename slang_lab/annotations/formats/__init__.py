"""The label files of other tools, and plain tables."""

from .reading import read_labels
from .source import Hints, LabelFile, NoLabelsError
from .writing import ENDINGS, ONE_RECORDING, WITH_ORIGINS, Described, as_text, csv_text, format_of

__all__ = [
    "ENDINGS",
    "ONE_RECORDING",
    "WITH_ORIGINS",
    "Described",
    "Hints",
    "LabelFile",
    "NoLabelsError",
    "as_text",
    "csv_text",
    "format_of",
    "read_labels",
]
