"""Audio in and out: files of any format as mono float32 blocks, and clips to hear."""

from .discover import FoundFile as FoundFile
from .discover import Paths as Paths
from .discover import discover as discover
from .file import AudioFile as AudioFile
from .file import Source as Source
from .file import open_audio as open_audio
from .playback import ULTRASONIC_RATE as ULTRASONIC_RATE
from .sound import Sound
from .sound import as_samples as as_samples

# The other names serve the layers above, and are no promise to users.
__all__ = ["Sound"]
