"""Whatever happens to the files, in any order, a label plays its own sound or none."""

import numpy as np
import pytest
import soundfile as sf
from sounds import noise

import slang_lab as sl
from slang_lab._base.errors import AudioError

RATE, LABELLED = 8000, 800
PLACES = [f"{folder}/{name}.wav" for folder in ("card", "disk") for name in ("a", "b")]
SOUNDS = [noise(1, 0.1, RATE, seed) for seed in range(3)]


class Drive:
    """Four places, each empty or with one of three sounds."""

    def __init__(self, root):
        self.root, self.holds = root, {}
        for folder in ("card", "disk"):
            (root / folder).mkdir()

    def record(self, at, sound, title=""):
        with sf.SoundFile(self.root / at, "w", RATE, 1, "FLOAT") as file:
            if title:
                file.title = title
            file.write(SOUNDS[sound])
        self.holds[at] = sound

    def change(self, rng):
        at, to = rng.choice(PLACES, 2, replace=False)
        action = rng.choice(["record", "tag", "copy", "move", "delete"])
        if action == "record" or at not in self.holds:
            self.record(at, int(rng.integers(len(SOUNDS))))
        elif action == "tag":
            self.record(at, self.holds[at], title=str(rng.random()))
        elif action == "copy":
            (self.root / to).write_bytes((self.root / at).read_bytes())
            self.holds[to] = self.holds[at]
        elif action == "move":
            (self.root / at).replace(self.root / to)
            self.holds[to] = self.holds.pop(at)
        else:
            (self.root / at).unlink()
            del self.holds[at]


@pytest.mark.parametrize("seed", range(4))
def test_labels_stay_on_their_sound(tmp_path, seed):
    rng, drive, project = np.random.default_rng(seed), Drive(tmp_path), sl.Project(tmp_path / "p")
    drive.record(PLACES[0], 0)
    sound_of = {}

    def plays(name):
        try:
            samples = project.audio(name).read(0, LABELLED)
        except AudioError:
            return None
        return [np.array_equal(samples, each[:LABELLED]) for each in SOUNDS].index(True)

    for step in range(25):
        is_added = step == 0 or rng.random() < 0.5
        if is_added:
            for folder in rng.permutation(["card", "disk"]):
                project.add(tmp_path / folder)
        playing = {name: plays(name) for name in project.recordings.recording}
        for name, sound in playing.items():
            assert sound in (sound_of.setdefault(name, sound), None)
            assert not is_added or (sound is not None) == (sound_of[name] in drive.holds.values())
        assert not is_added or set(drive.holds.values()) <= set(playing.values())
        drive.change(rng)
