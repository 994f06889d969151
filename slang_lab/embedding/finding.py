"""From a file, a folder or a name on the Hugging Face hub to a model's file and its labels."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .._base.errors import InputError
from .runtimes import ENDINGS, extra, is_weights_of

HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+))?")
LISTS = (".txt", ".csv")
LARGEST_LIST = 1 << 22
RANGE_MODEL = "mdata"  # BirdNET comes with a second model, which takes a place and a week.


def model_file(model: str | os.PathLike[str]) -> Path:
    path = Path(model).expanduser().absolute()
    if path.is_dir():
        names = (each.relative_to(path).as_posix() for each in path.rglob("*"))
        return path / _the_model(names, path)
    if path.is_file():
        if not _is_model(path.name):
            raise InputError(f"{path.name} is no model's file, which ends in .onnx or .tflite.")
        return path
    named = HUB_NAME.fullmatch(model) if isinstance(model, str) else None
    # A slip in a local path should not go out to a server.
    if not named or _is_model(named[1]) or Path(named[1]).parent.exists():
        raise InputError(f"There is no file or folder {model}.")
    return _downloaded(*named.groups())


def class_lists(model: Path) -> list[list[str]]:
    """The lines of each list beside a model, with labels first, and English ones of those."""
    files = [e for d in (model.parent, model.parent / "assets") for e in d.glob("*") if _is_list(e)]
    lists = []
    for file in sorted(
        files, key=lambda e: ("label" not in e.name.lower(), "_en" not in e.name, e)
    ):
        with suppress(OSError, UnicodeError):
            if file.stat().st_size <= LARGEST_LIST:
                lists.append(file.read_text("utf-8-sig").strip().splitlines())
    return lists


def _is_model(name: str) -> bool:
    return name.lower().endswith(ENDINGS)


def _is_list(file: Path) -> bool:
    return file.suffix.lower() in LISTS and bool(re.search("label|class", file.name.lower()))


def _the_model(names: Iterable[str], place: object) -> str:
    models = sorted(each for each in names if _is_model(each) and RANGE_MODEL not in each.lower())
    if not models:
        raise InputError(f"{place} has no .onnx or .tflite file.")
    if len(models) > 1:
        choices = ", ".join(f"{place}/{each}" for each in models[:8])
        raise InputError(f"{place} has several models, so name one: {choices}.")
    return models[0]


def _downloaded(repository: str, name: str | None) -> Path:
    hub = extra("huggingface_hub")
    try:
        files = hub.list_repo_files(repository)
        chosen = _the_model([each for each in files if name in (None, each)], repository)
        others = [each for each in files if _is_list(Path(each)) or is_weights_of(each, chosen)]
        return Path(hub.snapshot_download(repository, allow_patterns=[chosen, *others])) / chosen
    except InputError:
        raise
    except Exception as error:  # Those of its HTTP client have no root in common with its own.
        raise InputError(
            f"{repository} is no file or folder here, and the Hugging Face hub did not give it: "
            f"{str(error).strip().partition(chr(10))[0]}"
        ) from error
