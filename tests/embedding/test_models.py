"""Finding, recognising and running a model."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
import tiny_models
from hypothesis import given
from hypothesis import strategies as st
from sounds import melody, sweep
from tiny_models import RATE, peaks, tiny_onnx, write_onnx

import slang_lab as sl
from slang_lab.audio import Sound, open_audio
from slang_lab.embedding import Embedding
from slang_lab.embedding.embedder import WindowStream
from slang_lab.embedding.opening import open_model
from slang_lab.embedding.windows import packed


def test_a_file_gives_the_vectors_and_scores_that_its_graph_defines(tiny):
    embedder, classes = open_model(tiny.parent, sample_rate=RATE)
    assert (embedder.window, embedder.hop, classes) == (1, 0.5, tiny_models.CLASSES)
    samples = np.r_[sweep(1, 900, 1000), sweep(1.2, 6000, 6100)]
    windows = embedder.of(Sound(samples, 24_000))
    assert windows.times[:, 0].tolist() == [0, 0.5, 1, 1.2]
    wanted = peaks(soxr.resample(samples[-24_000:], 24_000, RATE))
    assert windows.vectors[-1] == pytest.approx(wanted / np.linalg.norm(wanted), abs=0.004)
    heard = [{classes[at] for at in row["classes"][row["scores"] > 0.5]} for row in windows.rows]
    assert heard == [{"low"}, {"low", "high"}, {"high"}, {"high"}]


@given(st.integers(1, 9000), st.integers(7, 4000), st.sampled_from([0.13, 0.35, 0.7]))
def test_files_pieces_and_streams_give_the_same_windows(length, block, hop):
    def spread(samples):
        return samples[:6]

    embedder = open_model(spread, sample_rate=90, window=0.7, hop=hop).embedder
    sound = Sound(np.random.default_rng(0).normal(size=length).astype(np.float32), 101)
    whole, stream = embedder.of(sound), WindowStream(embedder, 101)
    parts = [stream.push(sound.samples[at : at + block]) for at in range(0, length, block)]
    streamed = parts[0].joined([*parts[1:], stream.push(sound.samples[:0], last=True)])
    assert np.array_equal(streamed.rows, whole.rows)
    assert np.array_equal(embedder.measure.of(sound), whole.rows)
    assert (whole.times[0, 0], whole.times[-1, 1]) == (0, sound.duration)
    middle = sound.duration / 3, sound.duration / 2
    assert np.array_equal(embedder.of(sound, *middle).rows, whole.touching(*middle).rows)


def test_a_span_is_the_mean_of_its_windows_by_shared_time():
    vectors = np.random.default_rng(0).normal(size=(4, 9))
    windows = Embedding(packed(np.array([[0, 2], [1, 3], [2, 4], [7, 9.0]]), vectors))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    mean = np.array([0.5, 1, 0.5, 0]) @ unit
    wanted = [mean / np.linalg.norm(mean), unit[3], 0 * mean]
    assert windows.over([[1.5, 2.5], [8, 8], [5, 6]]) == pytest.approx(np.array(wanted), abs=0.01)
    assert windows.dot(mean) == pytest.approx(windows.vectors @ mean, abs=1e-5)
    assert windows.nearest(np.array([0.1, 1.6, 3.9, 4.5, 7])).tolist() == [0, 1, 2, -1, 3]


def test_birdnet_gives_what_its_own_interpreter_holds(birdnet, real_data):
    from ai_edge_litert.interpreter import Interpreter

    embedder, classes = open_model(birdnet.parent)
    assert (embedder.name, embedder.window, embedder.width) == ("BirdNET 2.4", 3, 1024)
    assert len(classes) == 6522
    assert "Eurasian Wren" in classes
    sound = open_audio(min((real_data / "chorus").glob("*.flac"))).sound(0, 3)
    samples = soxr.resample(sound.samples, sound.sample_rate, 48_000)
    with pytest.warns(UserWarning, match="preserve_all_tensors"):
        reference = Interpreter(str(birdnet), experimental_preserve_all_tensors=True)
    reference.allocate_tensors()
    reference.set_tensor(0, np.pad(samples, (0, 144_000 - len(samples)))[None])
    reference.invoke()
    output = reference.get_output_details()[0]["index"]
    vector, scores = embedder.run(samples)
    assert vector == pytest.approx(reference.get_tensor(output - 1)[0], abs=1e-3)
    assert scores == pytest.approx(1 / (1 + np.exp(-reference.get_tensor(output)[0])), abs=1e-3)


def test_perch_is_known_by_its_shapes_and_heard_at_its_makers_level(tmp_path):
    nodes = [
        ("Slice", "inputs zero width one", "embedding", {}),
        ("Slice", "inputs zero classes one", "label", {}),
        ("Reshape", "embedding grid", "spatial_embedding", {}),
    ]
    outputs = {"embedding": ["n", 1536], "spatial_embedding": ["n", 1, 1, 1536]}
    constants = {"zero": [0], "one": [1], "width": [1536], "classes": [14_795]}
    path = tmp_path / "perch.onnx"
    outputs["label"] = ["n", 14_795]
    write_onnx(path, nodes, {"inputs": ["n", 160_000]}, outputs, grid=[0, 1, 1, -1], **constants)
    (tmp_path / "labels.csv").write_text("\n".join(["heading", *map(str, range(14_795))]))
    embedder, classes = open_model(path)
    assert (embedder.name, embedder.sample_rate, embedder.window) == ("Perch 2", 32_000, 5)
    assert classes[:2] == ["0", "1"]
    vector, scores = embedder.run(np.tile(np.float32([0.11, 0.09]), 80_000))
    assert vector[:2] == pytest.approx([0.25, -0.25], abs=1e-4)
    assert scores.sum() == pytest.approx(1, abs=1e-4)


@pytest.fixture
def hub(tiny, monkeypatch, tmp_path):
    """A hub with one repository, which notes what is asked of it."""
    asked, files = [], ["README.md", "tiny.onnx", "tiny-labels.txt", "weights.pt"]

    def listed(name):
        asked.append(name)
        if name != "lab/tiny":
            raise OSError("404: no such repository\nRequest 7")
        return files

    def download(name, allow_patterns):
        asked.extend(allow_patterns)
        return shutil.copytree(tiny.parent, tmp_path / "cache", dirs_exist_ok=True)

    client = SimpleNamespace(list_repo_files=listed, snapshot_download=download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", client)
    monkeypatch.chdir(tmp_path)
    return asked, files


def test_a_name_on_the_hub_fetches_only_the_model_and_its_labels(hub):
    asked, files = hub
    assert open_model("lab/tiny", sample_rate=RATE).classes == tiny_models.CLASSES
    assert asked == ["lab/tiny", "tiny.onnx", "tiny-labels.txt"]
    files.append("small.onnx")
    with pytest.raises(sl.SlangError, match=r"name one: lab/tiny/small\.onnx, lab/tiny/tiny\.onnx"):
        open_model("lab/tiny", sample_rate=RATE)
    assert open_model("lab/tiny/tiny.onnx", sample_rate=RATE).embedder.name == "tiny"
    with pytest.raises(sl.SlangError, match=r"did not give it: 404: no such repository$"):
        open_model("lab/other")


def test_a_slip_in_a_path_is_not_sent_to_the_hub(hub, tmp_path):
    (tmp_path / "models").mkdir()
    for slip in "models/birdnet", "model/birdnet.tflite", "birdnet.onnx", tmp_path / "a" / "b":
        with pytest.raises(sl.SlangError, match="There is no file or folder"):
            open_model(slip)
    assert hub[0] == []


def test_a_model_that_cannot_be_used_says_why(tiny, tmp_path, monkeypatch):
    for name in "broken.onnx", "broken.tflite", "model.pt":
        (tmp_path / name).write_bytes(b"no model" * 9)
    free = tiny_onnx(tmp_path / "free" / "free.onnx", samples="samples")
    nodes = [("Relu", "mel", "out", {})]
    picture = write_onnx(tmp_path / "mel.onnx", nodes, {"mel": [1, 64, 9]}, {"out": [1, 64, 9]})
    at_rate = {"sample_rate": RATE}
    for model, options, message in [
        (tiny, {}, "give its `sample_rate`"),
        (tiny, at_rate | {"window": 2}, "a window of 1 s, not 2 s"),
        (tiny, at_rate | {"hop": 1.5}, "hop must be"),
        (tiny, at_rate | {"output": "vector"}, "no output 'vector'"),
        (free, at_rate, "give a `window`"),
        (picture, at_rate, "must take a waveform"),
        (tmp_path / "broken.onnx", {}, "broken.onnx cannot be run"),
        (tmp_path / "broken.tflite", {}, "not a TFLite file"),
        (tmp_path / "model.pt", {}, "ends in .onnx or .tflite"),
        (peaks, at_rate, "needs the `sample_rate` and the `window`"),
        (np.max, at_rate | {"window": 1}, "not a vector"),
        (3, {}, "not int"),
    ]:
        with pytest.raises(sl.SlangError, match=message):
            open_model(model, **options)
    embedder = open_model(free, sample_rate=RATE, window=0.25).embedder
    assert len(embedder.of(Sound(melody(1), 24_000))) == 7
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(sl.SlangError, match=r"slang-lab\[embedding\]"):
        open_model(shutil.copy(tiny, tmp_path), sample_rate=RATE)
