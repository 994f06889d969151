"""A report's figures, as SVG that is one column of a paper wide.

They are drawn here because plotly would add 5 MB to the page, and needs a browser to save one.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

WIDTH, MILLIMETRES = 340, 85
LEFT, RIGHT, TOP = 46, 326, 24
INK, BLUE, GREY = "currentColor", "#0067c0", "#8b93a0"
ROW, LONGEST_NAME = 20, 18
_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def by_group(title: str, rates: pd.DataFrame, names: Sequence[str]) -> str:
    """A dot with its interval for each row of `rates`."""
    names = [it if len(it) <= LONGEST_NAME else f"{it[: LONGEST_NAME - 1]}…" for it in names]
    bottom = TOP + ROW * len(rates)
    figure = _Figure(title, bottom + 36)
    x = _PixelScale(0, _top(rates), max(LEFT, 12 + 6.8 * max(map(len, names))), RIGHT)
    figure.across(x, bottom, "events per hour")
    for at, (name, row) in enumerate(zip(names, rates.itertuples(), strict=True)):
        y = TOP + ROW * (at + 0.5)
        figure.text(name, x(0) - 7, y + 4, "end")
        figure.line([x(row.low), x(row.high)], [y, y], BLUE)
        figure.add("circle", cx=x(row.per_hour), cy=y, r=3.5, fill=BLUE)
    return figure.svg()


def by_period(title: str, rates: pd.DataFrame, column: str, axis: str) -> str:
    """Hourly rates with their intervals, above the time that was recorded."""
    figure, starts = _Figure(title, 230), rates[column]
    first, last = (0, 24) if column == "hour" else (starts.min() - 1, starts.max() + 2)
    x, y = _PixelScale(first, last, LEFT, RIGHT), _PixelScale(0, _top(rates), 150, TOP)
    effort = _PixelScale(0, rates["hours"].max(), 194, 166)
    figure.upward(y, "events per hour")
    figure.upward(effort, "hours", [0, float(f"{effort.high:.2g}")])
    figure.line([LEFT, RIGHT], [y(0)] * 2)
    figure.across(x, effort(0), axis, range(0, 25, 3) if column == "hour" else None)
    for start, row in zip(starts, rates.itertuples(), strict=True):
        for scale, value, fill in (y, row.per_hour, BLUE), (effort, row.hours, GREY):
            box = {"x": x(start + 0.1), "width": x(start + 0.9) - x(start + 0.1)}
            figure.add("rect", **box, y=scale(value), height=scale(0) - scale(value), fill=fill)
        figure.line([x(start + 0.5)] * 2, [y(row.low), y(row.high)])
    return figure.svg()


def precision(title: str, curve: pd.DataFrame) -> str:
    """The share that is right above each score, within its interval."""
    figure, scores = _Figure(title, 230), curve["threshold"].to_numpy()
    x, y = _PixelScale(scores.min(), scores.max(), LEFT, RIGHT), _PixelScale(0, 1, 194, TOP)
    outline = _points(x(np.r_[scores, scores[::-1]]), y(np.r_[curve["low"], curve["high"][::-1]]))
    figure.add("polygon", points=outline, fill=BLUE, opacity=0.2)
    figure.line(x(scores), y(curve["precision"].to_numpy()), BLUE)
    figure.upward(y, "precision")
    figure.across(x, y(0), "threshold")
    return figure.svg()


def _top(rates: pd.DataFrame) -> float:
    """An interval from two recordings can be so long that it would flatten every rate."""
    return 1.02 * min(rates["high"].max(), 3 * rates["per_hour"].max() or np.inf)


class _PixelScale:
    """From values between `low` and `high` to pixels. Others are drawn at the edge."""

    def __init__(self, low: float, high: float, first: float, last: float) -> None:
        self.low, self.high, self.pixels = low, high, (first, last)

    def __call__(self, value: Any) -> Any:
        return np.interp(value, (self.low, self.high), self.pixels)

    def ticks(self) -> np.ndarray:
        least = (self.high - self.low) / 6
        steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
        step = steps[steps >= least][0]
        return np.arange(np.ceil(self.low / step), self.high / step + 1e-9) * step + 0.0


class _Figure:
    def __init__(self, title: str, height: int) -> None:
        size = {"width": f"{MILLIMETRES}mm", "height": f"{MILLIMETRES * height / WIDTH:g}mm"}
        font = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "11"}
        frame = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {WIDTH} {height}"}
        self._root = ElementTree.Element("svg", frame | size | font, role="img")
        self.add("title").text = _NOT_XML.sub(" ", title)
        self.text(title, 2, 12, "start").set("font-weight", "bold")

    def svg(self) -> str:
        return ElementTree.tostring(self._root, encoding="unicode")

    def add(self, tag: str, **values: str | float) -> ElementTree.Element:
        texts = {name: it if isinstance(it, str) else f"{it:.1f}" for name, it in values.items()}
        return ElementTree.SubElement(self._root, tag, texts)

    def text(self, text: str, x: float, y: float, anchor: str = "middle") -> ElementTree.Element:
        element = self.add("text", x=x, y=y, fill=INK, **{"text-anchor": anchor})
        element.text = _NOT_XML.sub(" ", text)
        return element

    def line(self, x: Any, y: Any, color: str = INK) -> None:
        width = {"stroke-width": 1.5 if color == BLUE else 0.8}
        self.add("polyline", points=_points(x, y), fill="none", stroke=color, **width)

    def across(self, x: _PixelScale, y: float, name: str, ticks: Any = None) -> None:
        self.line(x.pixels, [y, y])
        for tick in x.ticks() if ticks is None else ticks:
            self.line([x(tick)] * 2, [y, y + 3])
            self.text(f"{tick:g}", x(tick), y + 15)
        self.text(name, sum(x.pixels) / 2, y + 31)

    def upward(self, y: _PixelScale, name: str, ticks: Any = None) -> None:
        self.line([LEFT, LEFT], y.pixels)
        for tick in y.ticks() if ticks is None else ticks:
            self.line([LEFT - 3, LEFT], [y(tick)] * 2)
            self.text(f"{tick:g}", LEFT - 5, y(tick) + 4, "end")
        middle = sum(y.pixels) / 2
        self.text(name, 10, middle).set("transform", f"rotate(-90 10 {middle:g})")


def _points(x: Any, y: Any) -> str:
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))
