"""Cut the demo day's first song into song.flac and song.csv, here or in the folder given."""

import sys
from pathlib import Path

import soundfile

import slang_lab as sl

MARGIN = 0.3

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
day = sl.datasets.demo()
song = day.labels.query("label == 'song'").iloc[0]
source = day.audio / song["recording"]
rate = soundfile.info(source).samplerate
start, stop = round((song["start"] - MARGIN) * rate), round((song["end"] + MARGIN) * rate)
samples, _ = soundfile.read(source, start=start, stop=stop, dtype="int16")
soundfile.write(folder / "song.flac", samples, rate)

labels = day.labels[
    (day.labels["recording"] == song["recording"])
    & (day.labels["start"] >= song["start"])
    & (day.labels["end"] <= song["end"])
].assign(recording="song.flac")
labels[["start", "end"]] -= start / rate
labels.round(4).to_csv(folder / "song.csv", index=False, lineterminator="\n")
