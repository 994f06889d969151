"""The one place that runs a model's file, with ONNX Runtime or LiteRT.

A call takes one window on one core. So cores share the windows, and a window's vector never depends
on the others.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import InputError, SlangError
from ..audio.identity import stamp

ENDINGS = (".onnx", ".tflite")
BEFORE_LAST = "before the last layer"
"""The name of an output that a TFLite classifier is given, since BirdNET's keeps it inside."""

Shape = tuple[int, ...]
"""A free axis has the size -1."""


class Onnx:
    def __init__(self, path: Path) -> None:
        runtime = extra("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.inputs, self.outputs = (
            {e.name: tuple(n if isinstance(n, int) else -1 for n in e.shape) for e in side}
            for side in (self._session.get_inputs(), self._session.get_outputs())
        )

    def __call__(self, samples: np.ndarray, outputs: Sequence[str]) -> list[np.ndarray]:
        ((name, shape),) = self.inputs.items()
        return self._session.run(list(outputs), {name: _shaped(samples, shape)})


class LiteRt:
    def __init__(self, path: Path) -> None:
        self._content, added = _with_last_input(path.read_bytes())
        self._idle = [self._interpreter()]
        inputs, outputs = self._idle[0].get_input_details(), self._idle[0].get_output_details()
        if added:
            outputs[-1]["name"] = BEFORE_LAST
        self.inputs, self.outputs = (
            {each["name"]: tuple(each["shape_signature"].tolist()) for each in side}
            for side in (inputs, outputs)
        )
        self._tensors = {each["name"]: each["index"] for each in (*inputs, *outputs)}

    def __call__(self, samples: np.ndarray, outputs: Sequence[str]) -> list[np.ndarray]:
        try:  # An interpreter serves one thread at a time.
            interpreter = self._idle.pop()
        except IndexError:
            interpreter = self._interpreter()
        ((name, shape),) = self.inputs.items()
        given, tensor = _shaped(samples, shape), self._tensors[name]
        if given.shape != interpreter.tensor(tensor)().shape:
            interpreter.resize_tensor_input(tensor, given.shape)
            interpreter.allocate_tensors()
        interpreter.set_tensor(tensor, given)
        interpreter.invoke()
        results = [interpreter.get_tensor(self._tensors[each]) for each in outputs]
        self._idle.append(interpreter)
        return results

    def _interpreter(self) -> Any:
        kind = extra("ai_edge_litert.interpreter").Interpreter
        interpreter = kind(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        return interpreter


def runtime(path: Path) -> Onnx | LiteRt:
    """A file's model, which is loaded once in a process."""
    return _loaded(path, stamp(str(path)))


def file_digest(path: Path) -> str:
    """The SHA-256 of a model's file, followed by any weights that it keeps beside it."""
    return _digest(path, stamp(str(path)))


def is_weights_of(name: str, model: str) -> bool:
    return name in (f"{model}.data", f"{model}_data")


def extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'A pretrained model needs {error.name}: `pip install "slang-lab[embedding]"`.'
        ) from error


@contextmanager
def model_errors(name: object) -> Iterator[None]:
    try:
        yield
    except SlangError:
        raise
    except Exception as error:  # The runtimes' errors have no common root.
        raise InputError(f"The model {name} cannot be run: {error}") from error


@lru_cache(maxsize=2)
def _loaded(path: Path, state: object) -> Onnx | LiteRt:
    """`state` is only the key under which this process remembers the answer."""
    with model_errors(path.name):
        return (Onnx if path.suffix.lower() == ".onnx" else LiteRt)(path)


@lru_cache(maxsize=64)
def _digest(path: Path, state: object) -> str:
    digest = hashlib.sha256()
    for each in path, *sorted(e for e in path.parent.iterdir() if is_weights_of(e.name, path.name)):
        with each.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _shaped(samples: np.ndarray, shape: Shape) -> np.ndarray:
    """Time goes on the longest axis, or else on the last free one."""
    sizes = [1] * len(shape)
    axis = max(range(len(shape)), key=lambda at: (shape[at] > 1, shape[at] < 0, at))
    sizes[axis] = len(samples)
    return samples.reshape(sizes)


def _with_last_input(content: bytes) -> tuple[bytes, bool]:
    """A TFLite file that also puts out what its last layer takes, if that layer is a dense one.

    LiteRT can keep all tensors instead, but is then slower. The file is a flatbuffer, so a longer
    list of outputs can go at its end.
    """
    if content[4:8] != b"TFL3":
        raise ValueError("it is not a TFLite file")
    schema = extra("ai_edge_litert.schema_py_generated")
    model = schema.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    last, outputs = graph.Operators(graph.OperatorsLength() - 1), graph.OutputsAsNumpy().tolist()
    code = model.OperatorCodes(last.OpcodeIndex()).BuiltinCode()
    if code != schema.BuiltinOperator.FULLY_CONNECTED or len(outputs) > 1:
        return content, False
    patched = bytearray(content + bytes(-len(content) % 4))
    field = graph._tab.Pos + graph._tab.Offset(8)  # Where the graph points to its outputs.
    struct.pack_into("<I", patched, field, len(patched) - field)
    return bytes(patched + struct.pack("<Iii", 2, *outputs, last.Inputs(0))), True
