from .dataset import Dataset as Dataset
from .generated import demo as demo
from .synthesis.song import SONG_GRAMMAR as SONG_GRAMMAR
