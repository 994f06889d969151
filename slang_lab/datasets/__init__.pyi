from ._chorus import chorus as chorus
from ._demo import demo as demo
from .dataset import Dataset as Dataset
from .dataset import DatasetError as DatasetError
from .downloadable import esc10 as esc10
from .downloadable import librosa_example as librosa_example
from .synthesis.song import SONG_GRAMMAR as SONG_GRAMMAR
