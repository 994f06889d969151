"""Real recordings, fetched from their publishers."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from .. import spans
from .._base.errors import unknown
from .._base.files import written_atomically
from ..audio import open_audio
from .dataset import Dataset, DatasetFolder
from .download import Download, download, explained

ESC10_COMMIT = "553c8f1743b9dba6b282e1323c3ca8fa76923448"
ESC10_URL = f"https://raw.githubusercontent.com/karolpiczak/ESC-10/{ESC10_COMMIT}"
ESC10_CHECKSUMS = Path(__file__).with_name("esc10-checksums.csv")
ESC10_CREDIT = (
    "ESC-10 by Karol J. Piczak, https://doi.org/10.7910/DVN/YDEPUT, under CC BY 3.0 "
    "(https://creativecommons.org/licenses/by/3.0/). The clips come from Freesound. Each one's "
    f"author and licence: https://github.com/karolpiczak/ESC-10/tree/{ESC10_COMMIT}\n"
)
CREDITS_FILE = "CREDITS.txt"


def esc10(*, url: str = ESC10_URL) -> Dataset:
    """ESC-10: 400 clips of about five seconds, in 10 classes and 5 folds. Downloads 41 MB once.

    Each clip has one span, with its `fold`. `url` can name a mirror of the publisher's folders;
    its files must have the same checksums.
    """
    shelf = DatasetFolder("downloads", "esc10")
    clips = pd.read_csv(ESC10_CHECKSUMS)
    named = clips["path"].str.extract(r"\d+ - (?P<title>.+)/(?P<file>(?P<fold>\d)-.+)")
    labels = named["title"].str.lower().str.replace(" ", "-")
    recordings = list(labels + "/" + named["file"])
    files = [
        Download(f"{url.rstrip('/')}/{quote(path)}", sha256, shelf.audio / recording)
        for path, sha256, recording in zip(clips["path"], clips["sha256"], recordings, strict=True)
    ]
    if not shelf.holds(recordings) or not all(file.is_intact() for file in files):
        with shelf.locked():
            download("ESC-10", files, scratch=shelf.folder)
            whole = _whole_clips(shelf, recordings, list(labels))
            _finish(shelf, ESC10_CREDIT, whole.assign(fold=named["fold"].astype(int)))
    return shelf.dataset(ESC10_CREDIT)


def librosa_example(name: str) -> Dataset:
    """One of librosa's example recordings, such as "robin", "humpback", "libri1" or "nutcracker".

    `librosa.util.list_examples()` lists them all. The recording has one span, labelled `name`.
    """
    shelf, recording = DatasetFolder("downloads", f"librosa-{name}"), f"{name}.ogg"
    credits_file = shelf.folder / CREDITS_FILE
    if not (shelf.holds([recording]) and credits_file.is_file()):
        source, credit = _from_librosa(name)
        with shelf.locked():
            with written_atomically(shelf.audio / recording) as file:
                file.write(source.read_bytes())
            _finish(shelf, credit, _whole_clips(shelf, [recording], [name]))
    return shelf.dataset(credits_file.read_text(encoding="utf-8"))


def _from_librosa(name: str) -> tuple[Path, str]:
    """The file in librosa's own cache, which checks its checksum, and its credit."""
    import librosa

    try:
        with explained(f"librosa's example {name!r}"):
            return Path(librosa.example(name)), _printed(lambda: librosa.util.example_info(name))
    except librosa.ParameterError:
        names = re.findall(r"^(\w+) *\t", _printed(librosa.util.list_examples), re.MULTILINE)
        raise unknown("librosa example", name, names) from None


def _printed(show: Callable[[], None]) -> str:
    with redirect_stdout(io.StringIO()) as text:
        show()
    return text.getvalue()


def _whole_clips(shelf: DatasetFolder, recordings: list[str], labels: list[str]) -> pd.DataFrame:
    ends = [open_audio(shelf.audio / recording).duration for recording in recordings]
    return spans.table(recordings, [0.0] * len(ends), ends, labels, 1.0, kind="clip")


def _finish(shelf: DatasetFolder, credit: str, labels: pd.DataFrame) -> None:
    with written_atomically(shelf.folder / CREDITS_FILE) as file:
        file.write(credit.encode())
    shelf.write_labels(labels)
