from .dataset import Dataset as Dataset
from .dataset import DatasetError as DatasetError
from .generated import demo as demo
from .recorded import esc10 as esc10
from .recorded import librosa_example as librosa_example
from .synthesis.song import SONG_GRAMMAR as SONG_GRAMMAR
