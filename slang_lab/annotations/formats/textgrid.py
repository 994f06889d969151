"""Praat's TextGrid, long or short.

Praat defines the file as a stream of numbers, texts and flags, and all else as comment. praatio
writes it here, but its reader drops minus signs and takes a cut-off file for a whole one.
"""

from __future__ import annotations

import re
from collections import defaultdict

import pandas as pd

from ..._base.errors import InputError
from ..fields import IMPORT, as_text, refuse
from .common.source import Hints, LabelFile, at_line, check_rows

INTERVALS, POINTS = "IntervalTier", "TextTier"
DEFAULT_TIER = "labels"
_TOKEN = re.compile(
    r'"(?P<text>(?:[^"]++|"")*+)"|<(?P<flag>\w+)>|![^\n]*'
    r"|(?<![^\s=])(?P<number>[-+]?\.?\d\S*)|(?P<unclosed>\")"
)


def recognises(text: str) -> bool:
    return bool(re.match(r'[^"]{0,200}"ooTextFile( short)?"[^"]{0,200}"TextGrid"', text))


class _Tokens:
    def __init__(self, name: str, text: str) -> None:
        self._found = (match for match in _TOKEN.finditer(text) if match.lastgroup)
        self._text, self._position, self.line, self.where = text, 0, 1, at_line(name)

    def next(self, kind: str | None) -> str:
        """The next token, which must be of this kind. None expects the end of the file."""
        match = next(self._found, None)
        position = match.start() if match else len(self._text)
        self.line += self._text.count("\n", self._position, position)
        self._position = position
        if (match and match.lastgroup) != kind:
            found = repr(match[0][:40]) if match else "the end of the file"
            raise self.error(f"expected {f'a {kind}' if kind else 'the end'}, not {found}")
        return match[kind].replace('""', '"') if match and kind else ""

    def number(self) -> float:
        token = self.next("number")
        try:
            return float(token.replace(",", "."))
        except ValueError:
            raise self.error(f"{token[:40]!r} is not a number") from None

    def count(self) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise self.error(f"{number:g} is not a count")
        return int(number)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where(self.line)}: {cause}.")


def read(name: str, text: str, hints: Hints) -> LabelFile:
    """Every interval and point that has text, with its tier's name as a property."""
    tokens, rows, lines = _Tokens(name, text), list[tuple](), list[int]()
    for kind in ("text", "text", "number", "number"):
        tokens.next(kind)
    for _ in range(tokens.count() if tokens.next("flag") == "exists" else 0):
        kind, tier = tokens.next("text"), tokens.next("text")
        if kind not in (INTERVALS, POINTS):
            raise tokens.error(f"{kind[:40]!r} is not a kind of tier")
        tokens.number(), tokens.number()
        count = tokens.count()
        check_rows(name, len(rows) + count // 2)
        for _ in range(count):
            start, line = tokens.number(), tokens.line
            end = tokens.number() if kind == INTERVALS else start
            if label := tokens.next("text").strip():
                rows.append(("", start, end, label, IMPORT, tier))
                lines.append(line)
    tokens.next(None)
    spans = pd.DataFrame(rows, columns=["recording", "start", "end", "label", "origin", "tier"])
    return LabelFile("textgrid", spans, lambda i: tokens.where(lines[i]))


def write(spans: pd.DataFrame, duration: float) -> str:
    """A tier cannot hold spans that overlap, so those go to further tiers, which are numbered."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    refuse(
        spans["label"] == "",
        lambda i: f"The span at {spans['start'][i]:g} s",
        lambda _: "it has no label, and in a TextGrid that is a gap",
    )
    names = as_text(spans["tier"]) if "tier" in spans else [""] * len(spans)
    lanes: defaultdict[tuple[str, str], list[list[tuple]]] = defaultdict(list)
    columns = (spans[name].tolist() for name in ("start", "end", "label"))
    for start, end, label, name in sorted(zip(*columns, names, strict=True)):
        point = start == end
        tiers = lanes[name or DEFAULT_TIER, POINTS if point else INTERVALS]
        free = (t for t in tiers if (t[-1][0] < start if point else t[-1][1] <= start))
        if (tier := next(free, None)) is None:
            tiers.append(tier := [])
        tier.append((start, label) if point else (start, end, label))
    extent = {"xmin": 0.0, "xmax": max(duration, *spans["end"], 1e-6)}
    grid, own, taken = [], {name for name, _ in lanes}, set[str]()
    if not lanes:
        lanes[DEFAULT_TIER, INTERVALS].append([])
    for (name, kind), tiers in lanes.items():
        for entries in tiers:
            taken.add(distinct := _numbered(name, own | taken) if name in taken else name)
            grid.append({"class": kind, "name": distinct, "entries": entries, **extent})
    return getTextgridAsStr(
        {"tiers": grid, **extent}, "long_textgrid", True, minimumIntervalLength=None
    )


def _numbered(name: str, taken: set[str]) -> str:
    return next(x for n in range(2, len(taken) + 3) if (x := f"{name} {n}") not in taken)
