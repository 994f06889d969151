import io

import numpy as np
import pandas as pd
import pytest
import soxr
from sounds import melody, noise, write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.algorithms.music.cues import CUES
from slang_lab.audio.measure import Measure
from slang_lab.cli.application import app
from slang_lab.datasets.synthesis.music import tune
from slang_lab.datasets.synthesis.signals import RATE


def project_of(folder, **sounds):
    for name, (samples, rate) in sounds.items():
        write(folder / "card" / f"{name}.wav", samples, rate, subtype="FLOAT")
    project = sl.Project(folder / "p.slang")
    project.add(folder / "card")
    return project


def room(seconds, sound, at):
    samples = noise(seconds, 0.01, RATE)
    samples[at * RATE :][: len(sound)] += 0.1 * sound / sound.std()
    return samples


def harmonics(seconds, pitch):
    time = np.arange(round(seconds * RATE)) / RATE
    return sum(np.sin(2 * np.pi * pitch * n * time) / n for n in range(1, 9))


def test_a_tune_is_found_across_pieces_at_any_rate_and_gain(tmp_path):
    played = tune(np.random.default_rng(0)).samples
    sound = room(135, played, 116)
    faint = soxr.resample(sound, RATE, 11_025) / 30
    found = sl.find.music(project_of(tmp_path, a=(sound, RATE), b=(faint, 11_025)))
    assert found[["recording", "label"]].values.tolist() == [["a.wav", "music"], ["b.wav", "music"]]
    assert found.start.tolist() == pytest.approx([116] * 2, abs=2.5)
    assert found.end.tolist() == pytest.approx([116 + len(played) / RATE] * 2, abs=2.5)


def test_pieces_give_the_cues_of_one_pass():
    sound = sl.audio.Sound(room(31, tune(np.random.default_rng(1)).samples, 8), RATE)
    pieces = Measure("", CUES.rows, CUES.margin, 10).of(sound)
    assert pieces.shape == (62, 3)
    assert pieces == pytest.approx(CUES.of(sound), abs=0.01)


def test_either_cue_is_enough(tmp_path):
    rng = np.random.default_rng(0)
    notes = [harmonics(rng.uniform(0.4, 1.3), 110 * 2 ** (n / 12)) for n in rng.permutation(16)]
    drums = rng.normal(size=12 * RATE) * np.exp(-30 * (np.arange(12 * RATE) / RATE % 0.5))
    sounds = {"drums": drums, "notes": np.concatenate(notes)}
    project = project_of(tmp_path, **{k: (room(25, v, 4), RATE) for k, v in sounds.items()})
    found = sl.find.music(project).set_index("recording")
    assert found.notes["drums.wav"] < 0.05 < 0.3 < found.beat["drums.wav"]
    assert found.beat["notes.wav"] < 0.2 < found.notes["notes.wav"]


def test_hum_glides_silence_and_scraps_are_no_music(tmp_path):
    project = project_of(
        tmp_path,
        hum=(room(40, harmonics(20, 100), 10), RATE),
        glides=(melody(20), 24_000),
        silence=(np.zeros(80_000), 8000),
        scrap=(np.ones(1), 48_000),
    )
    found = sl.find.music(project)
    assert len(project.recordings) == 4
    assert found.empty
    assert list(found) == [*sl.spans.COLUMNS, "notes", "beat"]
    assert sl.find.music(sl.Project(tmp_path / "empty.slang")).empty


def test_the_command_prints_spans(tmp_path):
    project = project_of(tmp_path, a=(room(15, tune(np.random.default_rng(2)).samples, 2), RATE))
    done = CliRunner().invoke(app, ["find", "music", "--project", str(project.path)])
    assert pd.read_csv(io.StringIO(done.stdout)).label.tolist() == ["music"]


@pytest.mark.parametrize(("folder", "share"), [("music", 1), ("meetings", 0), ("ambience", 0)])
def test_real_recordings(real_data, tmp_path, folder, share):
    project = sl.Project(tmp_path / "p.slang")
    project.add(real_data / folder)
    found = sl.find.music(project)
    seconds = (found.end - found.start).sum()
    assert seconds / project.recordings.duration.sum() == pytest.approx(share, abs=0.05)
