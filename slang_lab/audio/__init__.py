"""Audio in and out: files of any format as mono float32 blocks, and clips to hear."""

from .arrays import Sound
from .arrays import as_samples as as_samples
from .discover import Found as Found
from .discover import Paths as Paths
from .discover import discover as discover
from .file import AudioFile as AudioFile
from .file import Source as Source
from .file import open_audio as open_audio

# The other names serve the layers above, and are no promise to users.
__all__ = ["Sound"]
