"""A view as a small picture, for a notebook that is read with no kernel.

It is drawn here, and not copied from the screen, so that it holds no recording's name and no note,
and so that its labels pass the redactor.
"""

from __future__ import annotations

import io
from contextlib import suppress
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageColor, ImageDraw, ImageFont

from .._base.errors import AudioError
from .._base.progress import counted, spoken_duration, spoken_frequency
from ..plot import spectra
from ..plot.colors import RAMPS, snip_colors
from ..plot.heatmap import learned_band
from ..plot.style import category_color, label_colors
from ..project import Project, SpanSource, audio_of
from ..widgets._base.view import View
from ..widgets._brush.widget import Brush
from ..widgets._codebook_map.widget import CodebookMap
from ..widgets._diary.widget import Diary
from ..widgets._features.widget import FeatureExplorer
from ..widgets._network.widget import NetworkView
from ..widgets._patterns.widget import Patterns
from ..widgets._review.widget import ReviewGrid
from ..widgets._timeline.widget import Timeline
from ..widgets._units.widget import Units
from .records import in_view, within
from .redaction import Redactor

WIDTH, HEIGHT, LINE = 896, 240, 18
CARDS, COLUMNS, CARD = 12, 4, (88, 216)
KEYS = 5  # In a line of a legend.
MOST_MARKS, MOST_DAYS = 2000, 24
INK, FAINT = "#1c2128", "#5f6874"
VERDICTS = {"accepted": "#00795a", "relabelled": "#0067c0", "rejected": "#c03a2b"}
_STOPS = np.array([ImageColor.getrgb(each) for each in RAMPS["light"].split()])


class Still:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor, self._font = redactor, ImageFont.load_default(13)
        self._thumbnails: dict[tuple[SpanSource, float, float], Image.Image] = {}

    def jpeg(self, view: View) -> bytes | None:
        """None for a view that has no picture, or nothing to show yet."""
        self._image: Image.Image | None = None
        with suppress(AudioError):
            _draw(view, self)
        if self._image is None:
            return None
        self.write("This is a picture. Run the cell to use the view.", 4, self._extend(1), FAINT)
        self._image.save(encoded := io.BytesIO(), "jpeg", quality=70, optimize=True)
        return encoded.getvalue()

    def begin(self, height: int) -> ImageDraw.ImageDraw:
        self._image = Image.new("RGB", (WIDTH, height), "white")
        self.pen = ImageDraw.Draw(self._image)
        return self.pen

    def _extend(self, lines: int) -> int:
        """Make room below the picture, and say where that begins."""
        picture = self._image
        assert picture
        self.begin(picture.height + lines * LINE)
        self.paste(picture, 0, 0)
        return picture.height

    def legend(self, colors: dict[str, str]) -> None:
        named, width = list(colors.items())[: 3 * KEYS], WIDTH // KEYS
        top = self._extend(-(-len(named) // KEYS))
        for at, (name, color) in enumerate(named):
            x, y = 4 + at % KEYS * width, top + at // KEYS * LINE
            self.pen.ellipse((x, y + 4, x + 10, y + 14), color)
            self.write(name, x + 14, y, room=width - 20)

    def write(self, text: str, x: float, y: float, color: str = INK, room: float = WIDTH) -> None:
        text = " ".join(self._redactor.text(text).split())[:200]
        if (length := self._font.getlength(text)) > room:
            kept = int(len(text) * room / length)
            text = text[: kept - 2] + "..." if kept > 8 else text[:kept]
        self.pen.text((x, y + 1), text, color, self._font)

    def paste(self, picture: Image.Image, x: int, y: int) -> None:
        assert self._image
        self._image.paste(picture, (x, y))

    def cards(self, project: Project, cards: list[tuple[dict[str, Any], str, str]]) -> None:
        """Each is a span with its caption and a colour."""
        if not (cards := cards[:CARDS]):
            return
        (height, width), known, self._thumbnails = CARD, self._thumbnails, {}
        self.begin(-(-len(cards) // COLUMNS) * (height + LINE + 8))
        for at, (span, caption, color) in enumerate(cards):
            x, y = at % COLUMNS * (WIDTH // COLUMNS) + 4, at // COLUMNS * (height + LINE + 8) + 4
            key = SpanSource.of(span), span["start"], span["end"]
            with suppress(AudioError):
                self._thumbnails[key] = known.get(key) or _spectrogram(project, span, CARD)
                self.paste(self._thumbnails[key], x, y)
            self.pen.rectangle((x, y, x + width, y + height), outline=color, width=2)
            self.write(caption, x, y + height + 1, color, width)

    def dots(self, places: np.ndarray, colors: list[Any], sizes: Any, title: str) -> None:
        pen, height = self.begin(400), 400
        low, extent = places.min(axis=0), np.maximum(np.ptp(places, axis=0), 1e-9)
        # As in the views, the second axis runs upwards.
        pixels = (30, height - 20) + (places - low) / extent * (WIDTH - 60, 50 - height)
        sizes = np.broadcast_to(sizes, len(places))
        for (x, y), color, size in list(zip(pixels, colors, sizes, strict=True))[:MOST_MARKS]:
            pen.ellipse((x - size, y - size, x + size, y + size), color)
        self.write(title, 4, 0, FAINT)


def _painted(picture: dict[str, Any]) -> Image.Image:
    shares = (np.arange(256) - picture["floor"]) / max(picture["ceiling"] - picture["floor"], 1)
    ramp = [np.interp(shares, np.linspace(0, 1, len(_STOPS)), each) for each in _STOPS.T]
    return Image.fromarray(np.transpose(ramp).astype(np.uint8)[picture["levels"]])


def _spectrogram(project: Project, span: Any, shape: tuple[int, int], **more: Any) -> Image.Image:
    audio, band = audio_of(span, project), learned_band(project)
    return _painted(spectra.thumbnail(audio, span["start"], span["end"], shape, band=band, **more))


def _scale(seconds: float, low: float, high: float) -> str:
    return f"{spoken_duration(seconds)} across, {spoken_frequency(low)} to {spoken_frequency(high)}"


@singledispatch
def _draw(view: View, still: Still) -> None:
    """The live view has no picture, because its sound must not enter the notebook."""


@_draw.register
def _(view: ReviewGrid, still: Still) -> None:
    page = view.on_show
    cards = []
    for span, said in zip(
        page.to_dict("records"), view.verdicts.loc[page.index].itertuples(), strict=True
    ):
        name = f"{span['truth']} taken for {span['predicted']}" if "truth" in span else said.label
        verdict = f"now {said.given}" if said.given else said.verdict
        score = "" if pd.isna(said.score) else f" {said.score:.2f}"
        caption = f"{verdict}: " * bool(verdict) + name + score
        cards.append((span, caption, VERDICTS.get(said.verdict, FAINT)))
    still.cards(view.project, cards)


@_draw.register
def _(view: Units, still: Still) -> None:
    types = view.types()["types"]
    cards = [(it["typical"], f"{it['name'] or it['label']} ({it['count']:,})", INK) for it in types]
    still.cards(view.project, cards)


@_draw.register
def _(view: Patterns, still: Still) -> None:
    names, cards = view.names, []
    for at, each in enumerate(view.ranking()["patterns"][:CARDS]):
        caption = f"{names.get(each['label'], each['label'])} ({each['count']:,})"
        cards.append((view.occurrences(at)["spans"].iloc[0].to_dict(), caption, INK))
    still.cards(view.project, cards)


@_draw.register
def _(view: Timeline, still: Still) -> None:
    tape = view.contents()["tape"]
    if not len(shown := in_view(view)):
        return
    offsets = pd.Series(tape["offsets"][:-1], tape["names"])
    at = offsets[shown["recording"]].to_numpy()
    start, end = (at + shown["start"]).min(), (at + shown["end"]).max()
    highest = min(tape["learned_high"] or np.inf, tape["rates"].max() / 2)
    low, high = view.options["band"] or (0, highest)
    tile = view.tile(start, end, WIDTH, [low, high, HEIGHT], is_overview=True)
    lanes = {name: lane.spans for name, lane in (view._stored | view._lanes).items() if len(lane)}
    lanes = {name: within(spans, shown)[:MOST_MARKS] for name, spans in lanes.items()}
    if len(chosen := within(view.selection.span, shown)):
        lanes["selection"] = chosen
    pen = still.begin(HEIGHT + LINE * (len(lanes) + 1) + 4)
    still.paste(_painted(tile), 0, 0)
    still.write(_scale(end - start, low, high), 4, HEIGHT + LINE * len(lanes), FAINT)
    for row, (name, spans) in enumerate(lanes.items()):
        y, colors = HEIGHT + LINE * row + 2, label_colors(spans["label"].unique(), view.project)
        still.write(name, 4, y, FAINT)
        for span in spans.itertuples():
            seconds = offsets[span.recording] - start + np.array([span.start, span.end])
            left, right = (seconds * WIDTH / (end - start)).clip(-2, WIDTH + 2)
            color = colors[span.label] if span.label else INK
            pen.rectangle((left, y, right, y + LINE - 3), "white", color, 2)
            still.write(span.label, left + 3, y - 1, room=max(right - left - 4, 0))
            if name in ("annotations", "selection") and span.low <= span.high:
                up, down = np.interp([span.high, span.low], (low, high), (HEIGHT, 0))
                pen.rectangle((left, up, right, down), outline=color, width=2)


@_draw.register
def _(view: FeatureExplorer, still: Still) -> None:
    if not (choices := view.choices())["span"]:
        return
    shown = view.explore(choices["span"], choices["grid"], choices["chosen"], WIDTH)
    panels = [{"name": "spectrogram", "picture": shown["spectrogram"]}, *shown["panels"]]
    still.begin(len(panels) * (HEIGHT // 2 + LINE))
    for row, panel in enumerate(panels):
        y = row * (HEIGHT // 2 + LINE)
        still.write(panel["name"], 4, y, FAINT)
        still.paste(_painted(panel["picture"]).resize((WIDTH, HEIGHT // 2)), 0, y + LINE)


@_draw.register
def _(view: Brush, still: Still) -> None:
    scene, mask = view.scene(), view.painting()["mask"]
    picture, place = _painted(scene["picture"]), scene["place"]
    if mask.any():
        faded = Image.blend(picture, Image.new("RGB", picture.size, "white"), 0.7)
        picture = Image.composite(picture, faded, Image.fromarray(mask))
    still.begin(HEIGHT + LINE)
    still.paste(picture.resize((WIDTH, HEIGHT)), 0, 0)
    still.write(
        _scale(place["end"] - place["start"], place["low"], place["high"]), 4, HEIGHT, FAINT
    )


@_draw.register
def _(view: NetworkView, still: Still) -> None:
    graph = view.graph(view.selection.state["alphabet"])
    if not graph or not graph["key"]:
        return
    halo, snips = view.selection.state["halo"], range(1, len(graph["letters"]))
    colors = [
        category_color(graph["community"][it]) if it in halo or not halo else "#d5d9df"
        for it in snips
    ]
    sizes = 2.5 + 7 * np.sqrt(graph["count"][1:] / max(graph["count"][1:].max(), 1))
    title = f"The {len(snips)} snips of {graph['alphabet']}, coloured by community"
    still.dots(graph["places"][1:], colors, sizes, title + ", with one halo" * bool(halo))


@_draw.register
def _(view: CodebookMap, still: Still) -> None:
    if "empty" in view.contents() or not len(points := view.points):
        return
    if "snip" in points:
        colors: list[Any] = list(map(tuple, snip_colors(len(points) + 1)[1:].tolist()))
    else:
        named = label_colors(points["label"].unique(), view.project) | {"": "#b5bac2"}
        colors = points["label"].map(named).tolist()
    noun = "snip" if "snip" in points else "span"
    title = f"{counted(len(points), noun)}. Those that sound alike lie close."
    still.dots(points[["x", "y"]].to_numpy(), colors, 4, title)
    if "snip" not in points:
        commonest = points["label"][points["label"] != ""].value_counts().index
        still.legend({name: named[name] for name in commonest})


@_draw.register
def _(view: Diary, still: Still) -> None:
    overview = view.overview()
    own, scenes, sections = overview["recordings"], overview["scenes"], overview["sections"]
    section = own["section"][scenes["recording"]]
    length = np.array([each["length"] for each in sections])[section]
    day, start = np.divmod(own["at"][scenes["recording"]] + scenes["start"], length)
    rows = sorted(set(zip(section.tolist(), day.tolist(), strict=True)))[:MOST_DAYS]
    if not rows:
        return
    left, colors = 200, [category_color(hue) for hue in scenes["hues"]]
    pen = still.begin((LINE + 6) * len(rows))
    for at, (number, today) in enumerate(rows):
        y, about = at * (LINE + 6) + 2, sections[number]
        date = f"{pd.Timestamp(today, unit='D'):%Y-%m-%d} " if about["clocked"] else ""
        still.write(date + about["title"], 4, y, room=left - 8)
        pen.rectangle((left, y, WIDTH, y + LINE), "#f0f1f4")
        for it in np.flatnonzero((section == number) & (day == today))[:MOST_MARKS]:
            edges = start[it] + np.array([0, scenes["end"][it] - scenes["start"][it]])
            first, last = left + edges / length[it] * (WIDTH - left)
            pen.rectangle((first, y, max(last, first + 3), y + LINE), colors[scenes["label"][it]])
    still.legend(dict(zip(scenes["labels"], colors, strict=True)))
