"""What a report and an exported notebook share: one file, with its views, clips and figures."""

from __future__ import annotations

import base64
import hashlib
import os
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from .._base.errors import InputError
from .._base.files import written_atomically
from .._base.progress import counted, say, spoken_duration, spoken_frequency
from ..annotations.formats import csv_text
from ..widgets._base import linker
from .media import BAND_ONLY, TOO_LARGE, UNREACHED, WITHHELD, Sharing
from .redaction import Redactor

BORROWED = {"_confusion": ["_review"]}


def checked_path(path: str | os.PathLike[str]) -> Path:
    """A slip such as `--report *.wav` must not overwrite a recording."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"A report's file name must end in .html, and {str(path)!r} does not.")
    return path


def percent(share: float) -> str:
    """Never 0% or 100% for what is only near them."""
    text = f"{share:.0%}"
    if 0 < share < 1 and text in ("0%", "100%"):
        return "<1%" if text == "0%" else ">99%"
    return text


class Document:
    """Every string that a template prints is redacted and escaped. Only `Markup` is neither."""

    def __init__(self, sharing: Sharing) -> None:
        self.sharing, self.redactor = sharing, Redactor(sharing.redact)
        self.sounds: Counter[str] = Counter()
        """How many sounds have each remark. Those that are on the page have none."""
        self._data: dict[str, list[Any]] = {"views": [], "clips": [], "figures": []}

    def view(self, frozen: dict[str, Any]) -> Markup:
        told = {part: self.redactor.names(frozen[part]) for part in ("state", "answers")}
        self._data["views"].append(frozen | told)
        return Markup('<div data-view="{}"></div>').format(len(self._data["views"]) - 1)

    def figure(self, figure: dict[str, Any]) -> Markup:
        self._data["figures"].append(figure)
        return Markup('<div data-figure="{}"></div>').format(len(self._data["figures"]) - 1)

    def link(self, text: str, kind: str) -> Markup:
        """The address of a file to download. The redactor cannot see into it."""
        encoded = base64.b64encode(text.encode(errors="replace")).decode()
        return Markup("data:{};base64,{}").format(kind, encoded)

    def table_link(self, table: pd.DataFrame) -> Markup:
        texts = [name for name in table if table[name].dtype.kind not in "biufM"]
        safe = table.assign(**{name: table[name].map(self.redactor.names) for name in texts})
        return self.link(csv_text(safe), "text/csv")

    def add_clips(self, clips: list[dict[str, Any]]) -> None:
        self.sounds.update(clip["remark"] for clip in clips)
        self._data["clips"] += [
            clip | {name: self.redactor.name(clip[name]) for name in ("recording", "path")}
            for clip in clips
        ]

    def write(self, template: str, path: Path, **values: Any) -> Path:
        folders = dict.fromkeys(each["folder"] for each in self._data["views"])
        sheets = [each for folder in folders for each in (*BORROWED.get(folder, ()), folder)]
        sheets = ["_base", *dict.fromkeys(sheets), "_parts", "_page"]
        programs = {"module": linker.script("_page/index.js")}
        if self._data["figures"]:
            from plotly.offline import get_plotlyjs

            programs = {"text/javascript": get_plotlyjs().replace("\r\n", "\n")} | programs
        page = (
            self._templates()
            .get_template(template)
            .render(
                data=self._data
                | {"scripts": {it: linker.script(f"{it}/index.js") for it in folders}},
                styles=Markup(
                    "".join((linker.FOLDER / it / "style.css").read_text("utf-8") for it in sheets)
                ),
                programs={kind: Markup(text) for kind, text in programs.items()},
                allowed=Markup(" ".join(map(_allowance, programs.values()))),
                sharing=self.sharing,
                sounds={
                    "all": self.sounds.total(),
                    "withheld": self.sounds[WITHHELD],
                    "band_only": self.sounds[BAND_ONLY],
                    "unreached": self.sounds[UNREACHED],
                    "too_large": self.sounds[TOO_LARGE],
                },
                **values,
            )
        )
        with written_atomically(path) as file:
            file.write(page.encode(errors="replace"))
        if self.sounds[WITHHELD]:
            total = counted(self.sounds.total(), "sound")
            say(f"Withheld {self.sounds[WITHHELD]:,} of {total}, which may hold speech.")
        return path

    def _templates(self) -> jinja2.Environment:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "template"),
            autoescape=True,
            finalize=self.redactor.names,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {"duration": spoken_duration, "hertz": spoken_frequency}
        templates.filters |= {"counted": counted, "percent": percent, "number": "{:,}".format}
        return templates


def _allowance(program: str) -> str:
    """What lets this script, and no other, run under the page's content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(program.encode()).digest()).decode()}'"
