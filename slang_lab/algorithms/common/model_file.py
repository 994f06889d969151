"""A model as one file: a ZIP of NumPy arrays, with JSON and the snipper among them. No pickle."""

from __future__ import annotations

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.errors import ProjectError, SlangError
from ..._base.files import written_atomically
from ...embedding.opening import ModelLike, supplied
from ...features import FEATURIZERS, featurizer
from ...features.featurizers import FeaturizerLike
from ...snips import Snipper
from .cepstra import Cepstra

FORMAT = "slang-lab model"
VERSION = 2
LARGEST_CONTENT = 4 << 30

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class StoredModel:
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]
    encoder: Snipper | Cepstra

    @property
    def snipper(self) -> Snipper:
        if not isinstance(self.encoder, Snipper):
            raise ValueError("This kind of model needs alphabets.")
        return self.encoder


def save_model(
    path: FilePath,
    kind: str,
    settings: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    encoder: Snipper | Cepstra,
) -> None:
    """Write `settings` as JSON, with `arrays` of numbers or text. Only a model is overwritten."""
    path = Path(path).expanduser()
    check_writable(path)
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "settings": settings}
    members = {"header": np.array(json.dumps(header))}
    for prefix, group in (("model", arrays), ("snipper", encoder.to_arrays())):
        members |= {f"{prefix}/{name}": array for name, array in group.items()}
    with written_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            member = zipfile.ZipInfo(f"{name}.npy")  # It has no date, so equal models are equal.
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, np.asarray(array), allow_pickle=False)


def check_writable(path: Path) -> None:
    """Refuse to put a model in the place of a recording, a label file or a folder."""
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    try:
        model_kind(path)
    except ProjectError as error:
        raise ProjectError(f"{path} exists and would be lost, so choose another name.") from error


@contextmanager
def stored_model(
    path: FilePath,
    kind: str,
    featurizers: Iterable[FeaturizerLike] = (),
    embedding: ModelLike | None = None,
) -> Iterator[StoredModel]:
    """Read a model. Rebuild it inside the block: parts that do not fit are reported as damage.

    `featurizers` are the user's own functions, if the model's alphabets came from any.
    `embedding` is the pretrained model that it names, if that is not where it was or beside it.
    """
    own = [featurizer(each) for each in featurizers]
    with _opened(Path(path).expanduser()) as (header, archive):
        if header["kind"] != kind:
            raise ProjectError(f"{path} holds a {header['kind']}, not a {kind}.")
        groups: dict[str, dict[str, np.ndarray]] = {"model": {}, "snipper": {}}
        for member in archive.namelist():
            prefix, _, name = member.removesuffix(".npy").partition("/")
            if prefix in groups:
                groups[prefix][name] = _array(archive, member)
        written = groups["snipper"]
        if "cepstra" in written:
            yield StoredModel(header["settings"], groups["model"], Cepstra.restored(written))
            return
        snipper = Snipper.from_arrays(written, own)
        if missing := set(snipper.alphabets) - set(FEATURIZERS) - {each.name for each in own}:
            raise ProjectError(
                f"{path} uses alphabet {min(missing)!r}, which is not built in, and code is never "
                "stored. Pass your function, as in load(path, featurizers=[...])."
            )
        if pretrained := snipper.pretrained:
            embedder = replace(
                pretrained.embedder, beside=Path(path).expanduser().absolute().parent
            )
            embedder = embedder if embedding is None else supplied(embedder, embedding)
            snipper = snipper.with_pretrained(replace(pretrained, embedder=embedder))
        yield StoredModel(header["settings"], groups["model"], snipper)


def model_kind(path: FilePath) -> str:
    """What a file holds: "classifier", "detector" and so on."""
    with _opened(Path(path).expanduser()) as (header, _):
        return str(header["kind"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    if not path.is_file():
        raise ProjectError(f"There is no model file {path}.")
    problem = "is not a slang_lab model, or is cut short"
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if sum(each.file_size for each in archive.infolist()) > LARGEST_CONTENT:
                raise ProjectError(f"{path} unpacks to more than 4 GB, the limit for a model.")
            header = json.loads(str(_array(archive, "header.npy")))
            if header["format"] != FORMAT:
                raise ProjectError(f"{path} is not a slang_lab model.")
            if header["version"] > VERSION:
                raise ProjectError(
                    f"{path} was made by a newer slang_lab (model format {header['version']}; "
                    f"this release reads up to {VERSION}). Upgrade slang-lab to use it."
                )
            problem = "is damaged"
            yield header, archive
        except SlangError:
            raise
        except _DAMAGE as error:
            raise ProjectError(f"{path} {problem}.") from error


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _array(archive: zipfile.ZipFile, member: str) -> np.ndarray:
    # Reading all the bytes first checks their CRC before anything is parsed.
    return np.lib.format.read_array(io.BytesIO(archive.read(member)), allow_pickle=False)
