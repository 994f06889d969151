"""Every producer of spans against every consumer, on outside audio and on a picked channel.

The outside file has the name of one of the project's, and calls on one channel only.
"""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError
from slang_lab.audio import AudioFile
from slang_lab.project import audio_of

STARTS = np.arange(0.5, 7.5)
PITCHES = {"low": 1000, "high": 5000}


def calls(label, seed):
    samples, call = noise(8, seed=seed), sweep(0.3, PITCHES[label], 1.1 * PITCHES[label])
    for start in STARTS:
        samples[int(start * RATE) :][: len(call)] += call
    return samples


def outside_file(folder):
    return write(folder / "next/low.wav", np.c_[2 * calls("low", 2), calls("high", 3)])


def pitch(sound):
    return np.abs(np.fft.rfft(sound.samples)).argmax() / sound.duration


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spans")
    project = sl.Project(folder / "p")
    for seed, label in enumerate(PITCHES):
        project.add(write(folder / f"card/{label}.wav", calls(label, seed)))
        project.annotations.add(sl.spans.table(f"{label}.wav", STARTS, STARTS + 0.3, label))
        project.annotations.mark_reviewed(f"{label}.wav", 0, None, list(PITCHES))
    project.learn(size=16)
    return SimpleNamespace(project=project, path=outside_file(folder))


def boxes(path, **more):
    return sl.spans.table("low.wav", STARTS, STARTS + 0.3, "high", path=str(path), **more)


def predicted(model):
    return lambda project, path: model().fit(project).predict(path, channel=1)


def classified(project, path):
    return sl.Classifier().fit(project).predict(boxes(path, channel=1))


def evaluated(project, path):
    """Events that were missed are on the sound of the detections beside them."""
    found = sl.Classifier().fit(project).predict(boxes(path, channel=1)[:1])
    return (
        sl.metrics.evaluate_events(boxes(path).drop(columns="path"), found, whole(found))
        .mistakes()
        .assign(label="high")
    )


def whole(spans):
    return sl.spans.table(spans.recording.iloc[0], 0, 8, "high")


PRODUCERS = {
    "table": lambda project, path: boxes(path, channel=1),
    "detector": predicted(sl.Detector),
    "mixture": predicted(sl.Mixture),
    "transcriber": predicted(sl.Transcriber),
    "classifier": predicted(sl.Classifier),
    "classified spans": classified,
    "evaluation": evaluated,
}


@pytest.fixture(scope="module", params=PRODUCERS)
def found(request, made):
    spans = PRODUCERS[request.param](made.project, made.path)
    assert set(spans.label) == {"high"}
    return spans[:3]


@pytest.fixture
def project(made, tmp_path):
    return sl.Project(shutil.copytree(made.project.path, tmp_path / "p"))


def hear(project, spans, folder):
    assert pitch(sl.hear(project, spans)) > 4000


def plot(project, spans, folder):
    sl.plot.examples(project, spans)


def review(project, spans, folder):
    """The browser asks for the sound of a row that it was sent."""
    grid = sl.widgets.review(project, spans)
    grid.arrange("score")
    row = grid.page(0).iloc[0].dropna().to_dict()
    source = {name: row[name] for name in sl.spans.SOURCE_COLUMNS if name in row}
    grid.sound(row["recording"], row["start"], row["end"], RATE, **source)


def search(project, spans, folder):
    assert sl.find.similar(project, spans.iloc[0], k=1).recording.tolist() == ["high.wav"]


def evaluate(project, spans, folder):
    hear(
        project, sl.metrics.evaluate_events(spans, spans, whole(spans)).cell("high", "high"), folder
    )


def clips(project, spans, folder):
    for path in project.annotations.write_clips(folder / "clips", spans)["clip"]:
        assert pitch(sl.audio.open_audio(path).sound()) > 4000


def accept(project, spans, folder):
    project.annotations.accept(spans)
    accepted = project.annotations.table().query("recording not in ['low.wav', 'high.wav']")
    assert len(accepted) == len(spans)
    hear(project, accepted, folder)


CONSUMERS = [hear, plot, review, search, evaluate, clips, accept]


@pytest.fixture
def heard(monkeypatch):
    """The folder, name and channel of all audio that is read."""
    reads, mono = set(), AudioFile.mono

    def listening(self, block):
        reads.add((self.path.parent.name, self.path.name, self.channel))
        return mono(self, block)

    monkeypatch.setattr(AudioFile, "mono", listening)
    return reads


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_outside_spans_get_their_own_file_and_channel(project, found, heard, tmp_path, consumer):
    consumer(project, found, tmp_path)
    assert {each for each in heard if each[0] == "next"} == {("next", "low.wav", 1)}
    assert consumer is search or ("card", "low.wav", None) not in heard


@pytest.mark.parametrize("consumer", CONSUMERS[:-1])
@pytest.mark.parametrize("picked_by", ["add", "span"])
def test_a_picked_channel_of_a_recording(project, made, heard, tmp_path, consumer, picked_by):
    project.add(made.path, channel=1 if picked_by == "add" else None)
    project.learn()
    spans = boxes("").assign(recording=project.recordings.recording.iloc[-1]).drop(columns="path")
    heard.clear()
    if consumer is search:  # It would find itself, so it is kept to the other recordings.
        within = sl.spans.table(["low.wav", "high.wav"], [0, 0], [8, 8])
        query = spans.assign(channel=1 if picked_by == "span" else None).iloc[0]
        assert sl.find.similar(project, query, k=1, within=within).recording[0] == "high.wav"
    else:
        consumer(project, spans.assign(channel=1) if picked_by == "span" else spans, tmp_path)
        assert {each[2] for each in heard if each[0] == "next"} == {1}


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_detections_are_refused_once_another_sound_has_their_path(project, tmp_path, consumer):
    found = sl.Classifier().fit(project).predict(path := outside_file(tmp_path), channel=1)
    write(path, np.c_[noise(8), calls("high", 4)])
    with pytest.raises(AudioError, match="no longer the sound"):
        consumer(project, found, tmp_path)


def test_detections_follow_their_sound_to_the_project_s_copy(project, tmp_path):
    found = sl.Classifier().fit(project).predict(path := outside_file(tmp_path), channel=1)
    project.add(path.parent.rename(tmp_path / "disk"))
    write(path, np.c_[noise(8), noise(8, seed=1)])
    accept(project, found, tmp_path)
    hear(project, found, tmp_path)


def test_a_span_needs_a_place_for_its_sound(made):
    span, sound = {"recording": "low.wav"}, made.project.sound("low.wav")
    assert audio_of(span, sound) is sound
    with pytest.raises(InputError, match="pass its project"):
        audio_of(span)
    with pytest.raises(AudioError, match="no channel 2"):
        audio_of(span | {"path": made.path, "channel": 2})


@pytest.mark.parametrize("finder", ["units", "speech", "music", "repeats", "speakers", "anomalies"])
@pytest.mark.parametrize("lost", [["low"], ["low", "high"]])
def test_every_finder_names_a_missing_file_and_goes_on(made, tmp_path, finder, lost):
    shutil.copytree(made.project.path.parent, tmp_path / "copy")
    project = sl.Project(tmp_path / "own")
    project.add(tmp_path / "copy/card")
    project.learn(size=16)
    for name in lost:
        (tmp_path / f"copy/card/{name}.wav").unlink()
    options = {"duration": 0.2} if finder == "anomalies" else {}
    with pytest.warns(sl.SlangWarning, match=rf"{len(lost)} recordings?, such as (low|high)"):
        found = getattr(sl.find, finder)(project, **options)
    if finder == "units":
        assert found.recording.tolist() == ["high.wav"] * len(STARTS) * (2 - len(lost))
