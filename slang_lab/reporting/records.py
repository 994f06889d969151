"""What a view shows, as a small record from which an export can make the view again."""

from __future__ import annotations

import base64
import json
import os
import zlib
from dataclasses import asdict
from functools import singledispatch
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from .. import widgets
from .._base.errors import InputError
from ..annotations.fields import as_text
from ..features import FEATURIZERS, Grid
from ..project import Project
from ..widgets._base.view import View
from ..widgets._codebook_map.widget import CodebookMap
from ..widgets._confusion.widget import Confusion
from ..widgets._diary.widget import Diary
from ..widgets._features.widget import FeatureExplorer
from ..widgets._network.widget import NetworkView
from ..widgets._parts.parts_view import SHOWN
from ..widgets._patterns.widget import Patterns
from ..widgets._review.widget import ReviewGrid
from ..widgets._timeline.widget import Timeline
from ..widgets._units.widget import Units

MOST_ROWS, MOST_BYTES = 5000, 4 << 20
"""A view of more spans has no record, which would make its notebook large."""
CHOSEN = ("alphabet", "snips", "mass", "span", "band")

Record = dict[str, Any]


class TooLargeError(Exception):
    pass


def record(view: View) -> Record | None:
    """Paths count from the working folder, which is the notebook's."""
    try:
        kind, arguments = _arguments(view)
    except (NotImplementedError, TooLargeError):
        return None
    chosen = {name: view.selection.state[name] for name in CHOSEN}
    if chosen["span"] and chosen["span"].get("path"):
        chosen |= {"span": None, "band": None}
    project = _relative(str(view.project.path))
    return {"view": kind, "project": project, "arguments": arguments, "chosen": chosen}


def rebuilt(saved: Record, project: Project, folder: Path) -> View:
    """A record is read as data. It can name a view, but no other function."""
    kind, given = saved["view"], _unpacked(saved["arguments"], folder)
    if kind == "confusion":
        counts = pd.DataFrame(**given.pop("counts"))
        told = {name: given.pop(name) for name in ("predictions", "labels")}
        evaluation: Any = SimpleNamespace(**told, confusion=counts)
        view: View = Confusion(project, evaluation, **given)
    elif kind == "features":
        view = widgets.features(project, **given | {"preset": Grid(**given["preset"])})
    elif kind == "review":
        on_show, is_excerpt = given.pop("on_show"), given.pop("is_excerpt")
        view = grid = ReviewGrid(project, **given)
        grid._on_show, grid._is_excerpt = on_show, is_excerpt
    elif kind in ("timeline", "network", "codebook_map", "patterns", "units", "diary"):
        view = getattr(widgets, kind)(project, **given)
    else:
        raise InputError(f"There is no view {kind!r}.")
    chosen = {name: saved["chosen"][name] for name in CHOSEN}
    view.selection.update(**chosen if project.is_learned else {"span": chosen["span"]})
    return view


def in_view(view: Timeline) -> pd.DataFrame:
    """A span for each recording that is on show, or will be once the browser has drawn it."""
    if len(visible := view.visible):
        return visible
    durations = view.project.durations
    whole = {"recording": durations.index, "start": 0.0, "end": durations.to_numpy()}
    return pd.DataFrame([view.place]) if view.place else pd.DataFrame(whole)


def within(spans: pd.DataFrame, stretches: pd.DataFrame) -> pd.DataFrame:
    edges = stretches.set_index("recording").reindex(spans["recording"]).set_axis(spans.index)
    return spans[(spans["start"] <= edges["end"]) & (spans["end"] >= edges["start"])]


@singledispatch
def _arguments(view: View) -> tuple[str, dict[str, Any]]:
    raise NotImplementedError


@_arguments.register
def _(view: Timeline) -> tuple[str, dict[str, Any]]:
    shown, options = in_view(view), view.options
    place = shown[["recording", "start", "end"]].to_dict("records")[0] if len(shown) == 1 else {}
    lanes = {
        name: _packed(within(it.spans, shown) if place else it.spans)
        for name, it in view._lanes.items()
    }
    looks = {"labels": options["asked"], "band": options["band"], "height": options["height"]}
    return "timeline", place | looks | {"lanes": lanes}


@_arguments.register
def _(view: ReviewGrid) -> tuple[str, dict[str, Any]]:
    # The tally and the threshold under a page rest on all the other pages too.
    page, spans = view.on_show, view._in_order()
    is_excerpt = view.options["loops"] or len(spans) > MOST_ROWS
    spans = page if is_excerpt else spans
    shown = {
        "on_show": spans.index.isin(page.index).nonzero()[0].tolist(),
        "is_excerpt": is_excerpt,
    }
    options = {"order": "table", "page": view._size, "context": view.options["context"]}
    return "review", options | shown | {"spans": _packed(spans[SHOWN])}


@_arguments.register
def _(view: Confusion) -> tuple[str, dict[str, Any]]:
    said = view._shown[SHOWN].assign(truth=view._shown["truth"], label=view._shown["predicted"])
    counts = view._counts.to_dict("split")
    given = {"predictions": _packed(said), "labels": view._known, "counts": counts}
    return "confusion", given | {"page": view._size, "context": view.options["context"]}


@_arguments.register
def _(view: NetworkView) -> tuple[str, dict[str, Any]]:
    return "network", {name: getattr(view, name) for name in ("edges", "threshold", "height")}


@_arguments.register
def _(view: CodebookMap) -> tuple[str, dict[str, Any]]:
    spans = view._spans
    if spans is not None:  # Other properties may be notes or positions.
        spans = _packed(spans[[name for name in spans if name in (*SHOWN, view.color, *view.axes)]])
    looks = {"color": view.color, "method": view._method, "height": view.height}
    looks["axes"] = view.axes or None
    return "codebook_map", looks | {"spans": spans}


@_arguments.register
def _(view: Patterns) -> tuple[str, dict[str, Any]]:
    return "patterns", {
        "spans": _packed(view._spans.filter([*SHOWN, "pattern", "alphabet", "mass"]))
    }


@_arguments.register
def _(view: Units) -> tuple[str, dict[str, Any]]:
    return "units", {}


@_arguments.register
def _(view: Diary) -> tuple[str, dict[str, Any]]:
    lanes = {name: _packed(table.filter(SHOWN)) for name, table in view.lanes.items()}
    return "diary", {"lanes": lanes, "find": [], "places": view._places, "by": view._by}


@_arguments.register
def _(view: FeatureExplorer) -> tuple[str, dict[str, Any]]:
    span = view.choices()["span"]
    if not span or span.get("path") or not set(view.features) <= set(FEATURIZERS):
        raise NotImplementedError
    place = {name: span[name] for name in ("recording", "start", "end")}
    return "features", place | {"preset": asdict(view.grid), "features": view.features}


def _relative(path: str) -> str:
    is_here = Path(path).is_absolute() and Path(path).anchor == Path.cwd().anchor
    return os.path.relpath(path) if is_here else path


def _packed(spans: pd.DataFrame) -> dict[str, str]:
    if len(spans) > MOST_ROWS:
        raise TooLargeError
    if "path" in spans:
        spans = spans.assign(path=as_text(spans["path"]).map(_relative))
    text = spans.to_json(orient="split", index=False, double_precision=9)
    return {"$table": base64.b64encode(zlib.compress(text.encode())).decode()}


def _unpacked(value: Any, folder: Path) -> Any:
    if not isinstance(value, dict):
        return value
    if "$table" not in value:
        return {key: _unpacked(each, folder) for key, each in value.items()}
    text = zlib.decompressobj().decompress(base64.b64decode(value["$table"]), MOST_BYTES).decode()
    table = pd.DataFrame(**json.loads(text))
    if "path" in table:
        table["path"] = [
            it if not it or "://" in it else os.path.normpath(folder / it) for it in table["path"]
        ]
    return table
