"""A notebook's HTML, cut down to what is safe to share: text, tables, pictures and players."""

from __future__ import annotations

import base64
import io
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import bs4
from markupsafe import Markup
from PIL import Image

from .. import privacy
from .._base.errors import AudioError
from .._base.files import write_errors
from ..audio import AudioFile, Sound, open_audio
from ..audio.playback import audible_speed, band_passed, data_url
from .document import Document
from .media import ABOVE_VOICES, REASONS, WITHHELD, image_url
from .positions import is_placed
from .private import NOTE_COLUMNS, is_place_column
from .redaction import NOTE, POSITION

KEPT = set(
    "a b blockquote br caption code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i kbd li ol p "  # noqa: SIM905
    "pre small span strong sub summary sup table tbody td tfoot th thead tr ul".split()
)
SHORTEST_ALONE_SECONDS = 1
"""Without the recording round it, the screen misses some speech that is shorter."""
DROPPED = ("script", "style", "template", "noscript", "title", "svg", "math")
EMBEDDED = ("iframe", "object", "embed", "canvas")
LINK = re.compile(r"#|https?://|mailto:")
DATA = re.compile(r"data:[\w/+.-]*(?:;[\w=-]+)*;base64,([\w+/=]*)")
SVG_TEXT = re.compile(r'(?<=>)[^<]+|(?<=<!--).+?(?=-->)|(?<==")(?:[/~]|\w:|file:)[^"]*')
PACED = re.compile(r"(slowed|sped up) ([\d.]+) times")


def absent(text: str) -> Markup:
    return Markup('<span class="absent">{}</span>').format(text)


class Cleaner:
    """`folder` holds the notebook. `placed` and `timed` are as for `Redactor.text`."""

    def __init__(self, document: Document, folder: Path) -> None:
        self.document, self.folder = document, folder
        self.placed = self.timed = False

    def text(self, text: str, placed: bool = False) -> str:
        """Sound can also come as the printed source of a player."""
        plain = DATA.sub("[data]", text)
        return self.document.redactor.text(plain, placed=placed or self.placed, timed=self.timed)

    def html(self, html: str, withheld: bool | None = None) -> Markup:
        """`withheld` is the screen's verdict on its players, if that is known."""
        soup = bs4.BeautifulSoup(html, "html.parser")
        for table in soup.find_all("table"):
            if self.document.sharing.redact:
                _blank(table, is_place_column, r"\d", POSITION)
            if not self.document.sharing.diary_notes:
                _blank(table, NOTE_COLUMNS.fullmatch, r"^(?!(?:NaN|None|<NA>)?$)", NOTE)
        placed = not soup.find("table") and is_placed(soup.get_text(" "))
        return self._inside(soup, withheld, placed)

    def _inside(self, parent: bs4.Tag, withheld: bool | None, placed: bool) -> Markup:
        """The page is written anew from what is allowed, so nothing else can slip through."""
        parts: list[str] = []
        for node in parent.children:
            if type(node) is bs4.NavigableString:
                parts.append(self.text(str(node), placed))
            elif not isinstance(node, bs4.Tag) or node.name in DROPPED:
                continue
            elif node.name in ("audio", "video"):
                parts.append(self._player(node, withheld))
            elif node.name == "img":
                parts.append(self.picture(str(node.get("src", ""))))
            elif node.name in EMBEDDED:
                parts.append(absent("This needs the notebook."))
            elif node.name in KEPT:
                closing = "" if node.name in ("br", "hr") else f"</{node.name}>"
                parts += [
                    self._opening(node),
                    self._inside(node, withheld, placed),
                    Markup(closing),
                ]
            else:
                parts.append(self._inside(node, withheld, placed))
        return Markup().join(parts)

    def _opening(self, tag: bs4.Tag) -> Markup:
        kept = {
            name: str(tag[name]) for name in ("colspan", "rowspan") if str(tag.get(name)).isdigit()
        }
        if LINK.match(link := str(tag.get("href"))) and self.text(link) == link:
            kept["href"] = link
        pairs = (Markup(' {}="{}"').format(*each) for each in kept.items())
        return Markup("<{}{}>").format(tag.name, Markup().join(pairs))

    def picture(self, address: str) -> Markup:
        """From a `data:` address, or a file beside the notebook."""
        with suppress(OSError, ValueError, Image.DecompressionBombError):
            if address.startswith("data:image/svg"):
                return self.drawing(self._content(address).decode())
            image = Image.open(io.BytesIO(self._content(address)))
            kind = "jpeg" if image.format == "JPEG" else "png"
            pixels = image.convert("RGB" if kind == "jpeg" else "RGBA")
            return Markup('<img alt="" src="{}">').format(image_url(pixels, kind))
        return absent("This picture is not in the notebook.")

    def drawing(self, svg: str) -> Markup:
        """As an image, an SVG runs no script. Its coordinates are left alone."""
        told = SVG_TEXT.sub(lambda it: self.text(it[0]), svg)
        encoded = base64.b64encode(told.encode()).decode()
        return Markup('<img alt="" src="data:image/svg+xml;base64,{}">').format(encoded)

    def _content(self, address: str) -> bytes:
        if found := DATA.fullmatch(re.sub(r"\s", "", address)):
            return base64.b64decode(found[1])
        path = (self.folder / unquote(address)).resolve()
        if not path.is_relative_to(self.folder) or not path.is_file():
            raise FileNotFoundError(address)
        return path.read_bytes()

    def _player(self, tag: bs4.Tag, withheld: bool | None) -> Markup:
        if not self.document.sharing.audio:
            return absent(REASONS[""])
        sources = (each.get("src") for each in (tag, *tag.find_all("source")))
        address = self._screened(str(next(filter(None, sources), "")), tag, withheld)
        self.document.sounds["" if address else WITHHELD] += 1
        if address is None:
            return absent(REASONS[WITHHELD])
        return Markup('<audio controls src="{}"></audio>').format(address)

    def _screened(self, address: str, tag: bs4.Tag, withheld: bool | None) -> str | None:
        """The sound encoded anew, without its tags, or None if it may not be shared."""
        try:
            content = self._content(address)
        except (OSError, ValueError):
            return None
        with suppress(ValueError, AudioError), tempfile.TemporaryDirectory() as scratch:
            with write_errors(path := Path(scratch, "sound")):
                path.write_bytes(content)
            audio = open_audio(path)
            sound = audio.sound()
            if not self.document.sharing.speech:
                heard: AudioFile | Sound = audio
                # Speech that was slowed down with the bats is speech again when it is sped up.
                if paced := PACED.search(str(tag.next_sibling)):
                    factor = float(paced[2]) ** (1 if paced[1] == "slowed" else -1)
                    heard = Sound(sound.samples, round(sound.sample_rate * factor))
                    if audible_speed(sound.samples, heard.sample_rate) < 1:
                        upper = band_passed(sound.samples, heard.sample_rate, ABOVE_VOICES)
                        return data_url(upper, sound.sample_rate)
                if withheld is None:
                    withheld = heard.duration < SHORTEST_ALONE_SECONDS or privacy.withholds(heard)
                if withheld:
                    return None
            return data_url(sound.samples, sound.sample_rate)
        return None


def _blank(table: bs4.Tag, is_private: Callable[[str], object], filled: str, mark: str) -> None:
    """Put `mark` in the `filled` cells of private columns and rows, counted from the right."""
    columns: set[int] = set()
    for row in table.find_all("tr"):
        cells = row.find_all(["th", "td"])[::-1]
        named = {at for at, cell in enumerate(cells) if is_private(cell.get_text().strip())}
        if not row.find("td"):
            columns |= named
            continue
        # A row is named by its heading. A mere "note" among its cells may be an origin.
        headings = [at for at in named if cells[at].name == "th" or mark == POSITION]
        for at, cell in enumerate(cells):
            is_hidden = at in columns or any(at < each for each in headings)
            if is_hidden and re.search(filled, cell.get_text().strip()):
                cell.string = mark
