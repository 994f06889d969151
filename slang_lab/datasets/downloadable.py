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
    """ESC-10: 400 real clips of about five seconds, in 10 classes. Downloads 41 MB once.

    Parameters
    ----------
    url : str, optional
        A mirror of the publisher's folders. Its files must have the same checksums.

    Returns
    -------
    Dataset
        Each clip has one span, with its `fold` from 1 to 5. Clips that were cut from one source
        share a fold, so cross-validate by it.

    Examples
    --------
    >>> clips = sl.datasets.esc10()
    >>> project.add(clips.audio)
    """
    cache = DatasetFolder("downloads", "esc10")
    clips = pd.read_csv(ESC10_CHECKSUMS)
    named = clips["path"].str.extract(r"\d+ - (?P<title>.+)/(?P<file>(?P<fold>\d)-.+)")
    labels = named["title"].str.lower().str.replace(" ", "-")
    recordings = list(labels + "/" + named["file"])
    files = [
        Download(f"{url.rstrip('/')}/{quote(path)}", sha256, cache.audio / recording)
        for path, sha256, recording in zip(clips["path"], clips["sha256"], recordings, strict=True)
    ]
    if not cache.holds(recordings) or not all(file.is_intact() for file in files):
        with cache.locked():
            download("ESC-10", files, scratch=cache.folder)
            whole = _whole_clips(cache, recordings, list(labels))
            _finish(cache, ESC10_CREDIT, whole.assign(fold=named["fold"].astype(int)))
    return cache.dataset(ESC10_CREDIT)


def librosa_example(name: str) -> Dataset:
    """One of librosa's example recordings, which is downloaded once.

    Parameters
    ----------
    name : str
        A name from `librosa.util.list_examples()`, such as "robin", "humpback" or "libri1".

    Returns
    -------
    Dataset
        The recording with one span, labelled `name`. Its `credit` gives its licence.

    Examples
    --------
    >>> project.add(sl.datasets.librosa_example("robin").audio)
    """
    cache, recording = DatasetFolder("downloads", f"librosa-{name}"), f"{name}.ogg"
    credits_file = cache.folder / CREDITS_FILE
    if not (cache.holds([recording]) and credits_file.is_file()):
        source, credit = _from_librosa(name)
        with cache.locked():
            with written_atomically(cache.audio / recording) as file:
                file.write(source.read_bytes())
            _finish(cache, credit, _whole_clips(cache, [recording], [name]))
    return cache.dataset(credits_file.read_text(encoding="utf-8"))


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


def _whole_clips(cache: DatasetFolder, recordings: list[str], labels: list[str]) -> pd.DataFrame:
    ends = [open_audio(cache.audio / recording).duration for recording in recordings]
    return spans.table(recordings, [0.0] * len(ends), ends, labels, 1.0, kind="clip")


def _finish(cache: DatasetFolder, credit: str, labels: pd.DataFrame) -> None:
    with written_atomically(cache.folder / CREDITS_FILE) as file:
        file.write(credit.encode())
    cache.write_labels(labels)
