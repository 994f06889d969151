"""The files that the examples of the manual and of the docstrings name."""

import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from tiny_models import tiny_onnx

import slang_lab as sl

NOT_RUN = {
    "the network": ("sl.datasets.esc10(", "sl.datasets.librosa_example(", "s3://"),
    "a microphone": ("--device", "arecord", "sound_card("),
    "a cluster": ("--scheduler",),
    "a server": ("slang-lab lab",),
}
"""By what they need: marks of the Python blocks and the command lines that are only parsed."""

# What the examples call a file: the demo's recording that it is cut from, and the seconds.
CARD = {
    "dawn.wav": ("20240518_051000.wav", 0, 60),
    "kitchen.wav": ("20240518_064000.wav", 55, 120),
    "office.wav": ("20240518_090000.wav", 0, 80),
    "dusk.wav": ("20240518_183000.wav", 20, 90),
    "night.wav": ("20240518_231500.wav", 10, 62),
    "monday.wav": ("20240518_231500.wav", 62, 95),
}
OTHER_AUDIO = {
    "next-card/morning.wav": ("20240518_170000.wav", 60, 90),
    "call.wav": ("20240518_170000.wav", 61.5, 64.5),
    "ringtone.mp3": ("20240518_103000.wav", 7, 10),
    "song.flac": ("20240518_103000.wav", 57, 87),
    "encore.flac": ("20240518_103000.wav", 87, 100),
    "theme.wav": ("20240518_103000.wav", 62, 66),
}
RENAMED = {"song": "wren", "clink": "robin"}
LABELS = ["wren", "robin", "dog", "owl", "alarm", "knock"]


def can_run(code):
    return not any(mark in code for marks in NOT_RUN.values() for mark in marks)


def cut(path, source, start, end):
    """Write a stretch of the demo with its clock time, and give the events that lie inside it."""
    day = sl.datasets.demo()
    rate = sf.info(day.audio / source).samplerate
    samples, _ = sf.read(day.audio / source, start=round(start * rate), stop=round(end * rate))
    clock = pd.to_datetime(source, format="%Y%m%d_%H%M%S.wav") + pd.Timedelta(seconds=start)
    path.parent.mkdir(parents=True, exist_ok=True)
    with sf.SoundFile(path, "w", rate, 1) as file:
        file.comment = f"Recorded at {clock:%H:%M:%S %d/%m/%Y} (UTC+2)"
        file.write(samples)
    inside = day.labels.query("recording == @source and start >= @start and end <= @end")
    return inside.assign(recording=path.name, start=inside.start - start, end=inside.end - start)


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    for name, stretch in OTHER_AUDIO.items():
        cut(folder / name, *stretch)
    truth = pd.concat([cut(folder / "card" / name, *stretch) for name, stretch in CARD.items()])
    truth = truth.replace({"label": RENAMED}).reset_index(drop=True)
    events = truth[truth.label.isin(LABELS)].drop(columns=["kind", "score"])
    truth[truth.kind == "speaker"].to_csv(folder / "turns.csv", index=False)
    places = sl.spans.table("kitchen.wav", 11, 65, "kitchen", 1)
    places.to_csv(folder / "places.csv", index=False)

    project = sl.Project(folder / "garden.slang")
    project.add(folder / "card")
    project.learn(size=128)
    project.annotations.add(events)
    for name in CARD:
        project.annotations.mark_reviewed(name, 0, None, LABELS)
    project.annotations.write(folder / "dawn.txt", recording="dawn.wav")
    project.annotations.write(f"{folder}/tables/", format="raven")
    sl.Detector().fit(project).save(folder / "garden.slangmodel")

    for row in events.groupby("label").head(6).itertuples():
        clip = folder / "labelled" / row.label / f"{row.Index}.wav"
        clip.parent.mkdir(parents=True, exist_ok=True)
        sound = project.sound(row.recording, row.start, row.end)
        sf.write(clip, sound.samples, sound.sample_rate)
    sf.write(folder / "interview.wav", np.column_stack([sound.samples] * 2), sound.sample_rate)
    scores = np.random.default_rng(0).uniform(0.3, 0.9, len(events))
    for name in "birdnet", "birdnet-june":
        (folder / name).mkdir()
        events.assign(score=scores).to_csv(folder / name / "results.csv", index=False)
    tiny_onnx(folder / "tiny.onnx")
    meeting = "BEGIN:VEVENT\nSUMMARY:Plans\nDTSTART:20240518T070000Z\nDURATION:PT1H\nEND:VEVENT"
    (folder / "work.ics").write_text(f"BEGIN:VCALENDAR\n{meeting}\nEND:VCALENDAR\n")
    cell = nbformat.v4.new_code_cell("1 + 1")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), folder / "survey.ipynb")
    return folder


@pytest.fixture
def at_desk(desk, tmp_path, monkeypatch):
    """Work in a fresh copy of the desk. Gives the names that every example may assume."""
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    monkeypatch.setenv("SLANG_LAB_AUDIO", "")  # So that `sl.course.use` is undone.
    return {"sl": sl, "np": np, "pd": pd, "display": print}
