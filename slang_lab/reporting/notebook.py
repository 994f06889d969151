"""Any notebook as one HTML file, under the same rules of privacy as a report."""

from __future__ import annotations

import json
import os
import re
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import mistune
import nbformat
from markupsafe import Markup
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from .._base.errors import InputError, SlangError, SlangWarning
from .._base.progress import counted, progress
from ..audio.discover import PROJECT_DATABASE
from ..project import Project
from . import kernel
from .companion import RECORD
from .document import Document, checked_path
from .frozen import linked
from .kernel import DROPPED_PARTS, FIGURE, PRIVATE, VIEW, WIDGET, WITHHOLDS
from .markup import Cleaner, absent
from .media import WITHHELD, Media, Sharing
from .positions import in_file_names, is_placed, is_timed
from .private import Private, private_in
from .records import rebuilt

COLOR_CODES = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
MAY_BE_A_MAP = "This figure is withheld: it may show positions."
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_markdown = mistune.create_markdown(escape=False, plugins=["table", "strikethrough"])


def export_notebook(
    notebook: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    run: bool | None = None,
    audio: bool = True,
    speech: bool = False,
    redact: bool = True,
    diary_notes: bool = False,
) -> Path:
    """Write a notebook as HTML. It is `run` first if it has no outputs, and is never changed."""
    source, path = Path(notebook).expanduser().resolve(), checked_path(path)
    try:
        book = nbformat.read(source, as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{notebook} is not a notebook that can be read: {error}") from error
    document = Document(Sharing(audio, speech, redact, diary_notes))
    if run is None:
        run = not any(cell.get("outputs") for cell in book.cells)
    saved = _SavedViews(source.parent, document)
    known = _run(book, source.parent, document.sharing) if run else saved.private(book)
    for private in [Private(folders=[str(source.parent)], positions=_named(book)), *known]:
        document.redactor.know(replace(private, notes=[]) if diary_notes else private)
    writer = _CellWriter(Cleaner(document, source.parent), saved, run)
    cells = [writer.cell(cell) for cell in book.cells if cell.cell_type != "raw"]
    document.write("notebook.html", path, title=source.stem, cells=cells)
    if not run and (writer.has_dead_widget or document.sounds[WITHHELD] > saved.withheld):
        message = (
            "These are the saved outputs. With --run, widgets work that left no record or whose "
            "project is gone, and fewer players are withheld."
        )
        warnings.warn(message, SlangWarning, stacklevel=2)
    return path


def _named(book: Any) -> list[str]:
    """The positions in the file names that a notebook shows, for it may show them bare as well."""
    outputs = [each for cell in book.cells for each in cell.get("outputs", [])]
    texts = [cell.source for cell in book.cells]
    texts += [each.get("text") or each.get("data", {}).get("text/plain", "") for each in outputs]
    return [text[slice(*at)] for text in texts for at in in_file_names(text)]


def _run(book: Any, folder: Path, sharing: Sharing) -> list[Private]:
    """Run in this Python, and give what is private in the projects that it opened.

    As in JupyterLab, a cell that fails is the last to run.
    """
    module = f"__import__({kernel.__name__!r}, fromlist=['_'])"
    preparing = f"{module}.prepare(**{asdict(sharing)})"
    asking = nbformat.v4.new_code_cell(f"{module}.publish_private()")
    for cell in book.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    book.cells.insert(0, nbformat.v4.new_code_cell(preparing))
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(book, kernel_name="python3", allow_errors=True, resources=resources)
    try:
        with _kernel(client), progress("Running", len(book.cells)) as bar:
            for at, cell in enumerate(book.cells):
                client.execute_cell(cell, at, store_history=at > 0)
                bar.update()
                errors = [it for it in cell.get("outputs", []) if it.output_type == "error"]
                if errors and "raises-exception" not in cell.metadata.get("tags", []):
                    problem = f"{errors[0].ename}: {errors[0].evalue}"
                    message = f"Cell {at} failed, so those after it were not run. {problem}"
                    warnings.warn(message, SlangWarning, stacklevel=3)
                    break
            book.cells.append(asking)
            client.execute_cell(asking, len(book.cells) - 1, store_history=False)
    except DeadKernelError as error:
        raise InputError("The notebook's kernel died, so nothing was written.") from error
    del book.cells[0], book.cells[-1]
    if errors := [each for each in asking.outputs if each.output_type == "error"]:
        raise InputError(
            f"The notebook's projects cannot be read, so nothing was written: {errors[0].evalue}"
        )
    return [Private(**it.data[PRIVATE]) for it in asking.outputs if PRIVATE in it.get("data", {})]


@contextmanager
def _kernel(client: NotebookClient) -> Iterator[None]:
    """Its messages pass through sockets in a private folder, where the system has such."""
    with tempfile.TemporaryDirectory() as folder:
        if os.name == "posix":
            manager = client.create_kernel_manager()
            manager.transport, manager.ip = "ipc", f"{folder}/kernel"
        with client.setup_kernel(cleanup_kc=True):
            yield


class _SavedViews:
    """Views that are made again from their records and their projects. No cell is run."""

    def __init__(self, folder: Path, document: Document) -> None:
        self._folder, self._document = folder, document
        self._media: dict[str, Media] = {}
        self.withheld = 0

    def private(self, book: Any) -> list[Private]:
        outputs = (each for cell in book.cells for each in cell.get("outputs", []))
        records = (each.get("data", {}).get(RECORD) for each in outputs)
        for name in {str(each.get("project")) for each in records if isinstance(each, dict)}:
            if (self._folder / name / PROJECT_DATABASE).is_file():
                self._media[name] = Media(Project(self._folder / name), self._document.sharing)
        return [private_in(each.project) for each in self._media.values()]

    def view(self, saved: Any) -> Markup | None:
        """None if the record is damaged, or the project no longer holds what it names."""
        with suppress(SlangError, LookupError, TypeError, ValueError, zlib.error):
            media = self._media[saved["project"]]
            with closing(rebuilt(saved, media.project, self._folder)) as view:
                frozen = linked(view, media, list(self._media).index(saved["project"]))
            self._document.add_clips(clips := media.new_clips())
            self.withheld += sum(each["remark"] == WITHHELD for each in clips)
            return self._document.view(frozen)
        return None


class _CellWriter:
    """`is_fresh` outputs come from our own kernel. What saved ones claim is not believed."""

    def __init__(self, cleaner: Cleaner, saved: _SavedViews, is_fresh: bool) -> None:
        self._saved = saved
        self._clean, self._document, self._is_fresh = cleaner, cleaner.document, is_fresh
        self.has_dead_widget = False

    def cell(self, cell: Any) -> dict[str, Any]:
        self._clean.placed, self._clean.timed = is_placed(cell.source), False
        if cell.cell_type == "markdown":
            text = cell.source
            for name, forms in cell.get("attachments", {}).items():
                for kind, content in forms.items():
                    encoded = "".join(content.split())
                    text = text.replace(f"attachment:{name}", f"data:{kind};base64,{encoded}")
            return {"source": self._clean.html(str(_markdown(text))), "outputs": []}
        code = highlight(
            self._clean.text(cell.source), PythonLexer(), HtmlFormatter(cssclass="code")
        )
        self._clean.timed = is_timed(cell.source)
        joined: list[Any] = [*_joined_streams(cell.outputs), {}]
        outputs = [
            self._output(each)
            for each, following in pairwise(joined)
            if WIDGET not in each.get("data", ()) or RECORD not in following.get("data", ())
        ]
        return {"source": Markup(code if cell.source.strip() else ""), "outputs": outputs}

    def _output(self, output: Any) -> Markup:
        if output.output_type == "stream":
            return self._printed(re.sub(r"[^\n\r]*\r(?!\n)", "", output.text))
        if output.output_type == "error":
            return self._printed("\n".join(output.traceback), "error")
        data, clean = output.data, self._clean
        if VIEW in data and self._is_fresh:
            self._document.add_clips(data[VIEW]["clips"])
            return self._document.view(data[VIEW]["view"])
        if RECORD in data:
            if view := self._saved.view(data[RECORD]):
                return view
            self.has_dead_widget = True
        if WIDGET in data:
            if "%" in data.get("text/plain", ""):  # tqdm's progress bar.
                return Markup()
            self.has_dead_widget = True
            return absent("This widget needs the notebook.")
        if FIGURE in data:
            return self._figure(data[FIGURE])
        if "text/html" in data:
            verdict = output.metadata.get("text/html", {}) if self._is_fresh else {}
            shown = clean.html(data["text/html"], verdict.get(WITHHOLDS))
            if dropped := verdict.get(DROPPED_PARTS):
                self._document.sounds[WITHHELD] += dropped
                shown += absent(f"This row lacks {counted(dropped, 'sound')} that may be speech.")
            if shown.striptags() or "<img" in shown or "<audio" in shown:
                return shown
        if "text/markdown" in data:
            return clean.html(str(_markdown(data["text/markdown"])))
        is_pictured = any(each.startswith("image/") for each in data)
        if is_pictured and clean.placed and self._document.redactor.active:
            return absent(MAY_BE_A_MAP)
        if "image/svg+xml" in data:
            return clean.drawing(data["image/svg+xml"])
        if kind := next((each for each in PICTURES if each in data), None):
            return clean.picture(f"data:{kind};base64,{data[kind]}")
        return self._printed(data.get("text/plain", ""))

    def _printed(self, text: str, kind: str = "printed") -> Markup:
        told = self._clean.text(COLOR_CODES.sub("", text))
        return Markup('<pre class="{}">{}</pre>').format(kind, told) if told.strip() else Markup()

    def _figure(self, figure: dict[str, Any]) -> Markup:
        layout, words = figure.get("layout", {}), []

        def told(value: Any) -> Any:
            if isinstance(value, dict) and "bdata" not in value:
                return {key: told(each) for key, each in value.items()}
            if isinstance(value, list):
                return [told(each) for each in value]
            if not isinstance(value, str):
                return value
            if value.startswith("data:image/"):
                return value
            words.append(value)
            return self._document.redactor.name(value)

        shown = told(
            {name: figure.get(name, []) for name in ("data", "frames")} | {"layout": layout}
        )
        keys = json.dumps([list(trace) for trace in figure.get("data", [])])
        if self._document.redactor.active and (
            self._clean.placed or is_placed(" ".join([keys, *words]))
        ):
            return absent(MAY_BE_A_MAP)
        return self._document.figure(shown)


def _joined_streams(outputs: list[Any]) -> list[Any]:
    """A path or a position may have been printed in pieces."""
    joined: list[Any] = []
    for each in outputs:
        if joined and each.output_type == joined[-1].output_type == "stream":
            joined[-1].text += each.text
        else:
            joined.append(each)
    return joined
