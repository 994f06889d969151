"""What a file or a function takes and gives, which makes it an `Embedder`."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base import checks
from .._base.errors import InputError
from ..audio.sound import checked_rate
from .embedder import FILE, FUNCTION, Embedder
from .finding import class_lists, model_file
from .runtimes import BEFORE_LAST, Shape, file_digest, runtime

ModelLike: TypeAlias = str | os.PathLike[str] | Callable[[np.ndarray], Any]

SHORTEST, LONGEST = 0.01, 60.0  # Seconds, of a window or a hop.
WIDEST, MOST_CLASSES = 16_384, 1 << 16
PROBED = 64


class Known(NamedTuple):
    name: str
    sample_rate: int
    samples: int
    width: int
    classes: int
    scoring: str
    peak: float


KNOWN = (
    Known("BirdNET 2.4", 48_000, 144_000, 1024, 6522, "sigmoid", 0.0),
    Known("Perch 2", 32_000, 160_000, 1536, 14_795, "softmax", 0.25),
)


class Opened(NamedTuple):
    embedder: Embedder
    classes: list[str]
    """The name of each class that it scores."""


def open_model(
    model: ModelLike,
    *,
    sample_rate: int | None = None,
    window: float | None = None,
    hop: float | None = None,
    output: str | None = None,
    name: str | None = None,
) -> Opened:
    """The arguments are those of `Project.embed`."""
    if window is not None:
        window = checks.seconds("window", window, SHORTEST, LONGEST)
    rate = None if sample_rate is None else checked_rate(sample_rate)
    if callable(model):
        if not (rate and window):
            raise InputError("A function needs the `sample_rate` and the `window` that it takes.")
        called = getattr(model, "__name__", type(model).__name__)
        opened = Opened(Embedder(FUNCTION, called, "", 0, window, 0, rate, function=model), [])
    elif isinstance(model, str | os.PathLike):
        opened = _of_file(model_file(model), rate, window, output)
    else:
        raise InputError(
            "A model is a file, a folder, a name on the Hugging Face hub, a function or a table of "
            f"vectors, not {type(model).__name__}."
        )
    embedder = _probed(opened.embedder)
    hop = embedder.window / 2 if hop is None else hop
    hop = checks.seconds("hop", hop, SHORTEST / 2, embedder.window)
    return Opened(replace(embedder, hop=hop, name=name or embedder.name), opened.classes)


def known_again(embedder: Embedder, earlier: Embedder) -> Embedder:
    """A function that gives what an earlier one gave, but for rounding, keeps its digest."""
    if embedder.probe and embedder.width == earlier.width and earlier.probe:
        difference = np.linalg.norm(np.subtract(embedder.probe, earlier.probe))
        if difference <= 1e-3 * np.linalg.norm(earlier.probe):
            return replace(embedder, digest=earlier.digest, probe=earlier.probe)
    return embedder


def supplied(stored: Embedder, model: ModelLike) -> Embedder:
    """A stored embedder with the file or the function that it names."""
    if not callable(model):
        path = model_file(model)
        given = replace(stored, path=_from_home(path), digest=file_digest(path))
    elif stored.kind == FUNCTION:
        given = known_again(_probed(replace(stored, function=model)), stored)
    else:
        raise InputError(f"This needs the {stored.kind} {stored}, and not a function.")
    if given.digest != stored.digest:
        raise InputError(f"This needs the embedding {stored}, and {model} is another one.")
    return given


def _of_file(path: Path, rate: int | None, window: float | None, output: str | None) -> Opened:
    model = runtime(path)
    sizes = [[n for n in shape if n > 1] for shape in model.inputs.values()]
    if len(sizes) != 1 or len(sizes[0]) > 1:
        raise InputError(
            f"{path.name} must take a waveform and nothing else, but takes {model.inputs}. "
            "Pass a function that prepares its input and runs it."
        )
    samples, widths = math.prod(sizes[0]), {name: _width(s) for name, s in model.outputs.items()}
    plainest_last = sorted(widths, key=lambda name: -len(model.outputs[name]))
    by_width = {widths[name]: name for name in plainest_last}
    known = next((e for e in KNOWN if e.samples == samples and e.width in by_width), None)
    if known and rate not in (None, known.sample_rate):
        known = None
    if not (rate := known.sample_rate if known else rate):
        raise InputError(
            f"{path.name} is not {' or '.join(each.name for each in KNOWN)} with its embedding "
            "among its outputs, so give its `sample_rate`."
        )
    if sizes[0] and window is not None and round(window * rate) != samples:
        raise InputError(f"{path.name} takes a window of {samples / rate:g} s, not {window:g} s.")
    if not (window := samples / rate if sizes[0] else window):
        raise InputError(f"{path.name} takes sound of any length, so give a `window` in seconds.")
    if output is None:
        output = by_width[known.width] if known else _vector_output(model.outputs, path)
    checks.choice("output", output, model.outputs)
    others = {w: name for w, name in by_width.items() if name != output and 1 < w <= MOST_CLASSES}
    classes = _classes(path, list(others), known)
    embedder = Embedder(
        FILE,
        known.name if known else path.stem,
        file_digest(path),
        0,
        window,
        0,
        rate,
        _from_home(path),
        (output, others[len(classes)]) if classes else (output,),
        peak=known.peak if known else 0.0,
    )
    if classes and (scores := embedder.run(_probe(embedder))[1]) is not None:
        are_logits = scores.min() < 0 or scores.max() > 1
        scoring = known.scoring if known else "sigmoid"
        embedder = replace(embedder, scoring=scoring if are_logits else "")
    return Opened(embedder, classes)


def _from_home(path: Path) -> str:
    """A saved model is passed on, and the home folder holds its owner's name."""
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def _width(shape: Shape) -> int:
    """The size of an output that is one vector for the whole window, and otherwise 0."""
    sizes = [n for n in shape[len(shape) > 1 :] if n != 1]
    return sizes[0] if len(sizes) == 1 else 0


def _vector_output(outputs: dict[str, Shape], path: Path) -> str:
    likely = [name for name in outputs if "embed" in name.lower() or name == BEFORE_LAST]
    if len(choices := likely or list(outputs)) > 1:
        raise InputError(f"Say which of the outputs of {path.name} to use, as `output`: {outputs}.")
    return choices[0]


def _classes(path: Path, widths: list[int], known: Known | None) -> list[str]:
    """From a list beside the file that is as long as an output, with a heading or without."""
    lists = class_lists(path)
    for lines in (each[heading:] for heading in (0, 1) for each in lists):
        if len(lines) in widths:
            # BirdNET's are the scientific name and the common one.
            are_pairs = known is KNOWN[0]
            return [(each.partition("_")[2] if are_pairs else "") or each.strip() for each in lines]
    is_scored = known and known.classes in widths
    return [f"class {at}" for at in range(known.classes)] if known and is_scored else []


def _probe(embedder: Embedder) -> np.ndarray:
    """A rising tone in a little noise."""
    share = np.linspace(0, 1, size := embedder.size(embedder.sample_rate))
    noise = np.random.default_rng(0).uniform(-0.02, 0.02, size)
    return (0.2 * np.sin(share**2 * size / 2) + noise).astype(np.float32)


def _probed(embedder: Embedder) -> Embedder:
    """With its width, which also shows that it runs."""
    vector, _ = embedder.run(_probe(embedder))
    if not 2 <= len(vector) <= WIDEST:
        raise InputError(
            f"A vector has 2 to {WIDEST:,} numbers, and {embedder.name} gave {len(vector):,}."
        )
    embedder = replace(embedder, width=len(vector))
    if embedder.kind == FILE:
        return embedder
    probe = tuple(vector[:: -(-len(vector) // PROBED)].tolist())
    return replace(embedder, probe=probe, digest=hashlib.sha256(vector.tobytes()).hexdigest())
