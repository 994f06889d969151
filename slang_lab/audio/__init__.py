"""Audio in and out: files of any format as mono float32 blocks, and clips to hear."""

from .arrays import Sound, as_samples
from .discover import Found, Paths, discover
from .file import AudioFile, Source, open_audio

__all__ = ["AudioFile", "Found", "Paths", "Sound", "Source", "as_samples", "discover", "open_audio"]
