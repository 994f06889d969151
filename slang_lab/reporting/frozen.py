"""A widget's answers, recorded so that its own view runs on a page with no kernel.

An answer is a pair of values and a result, and serves every request that has those values.
`widgets/_page/frozen.js` plays them back.
"""

from __future__ import annotations

import base64
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from ..plot._hear import spread
from ..project import SpanSource
from ..snips import Codebook
from ..widgets._base.view import View, pack
from ..widgets._codebook_map.widget import CodebookMap
from ..widgets._confusion.widget import Confusion
from ..widgets._diary.widget import Diary
from ..widgets._features.widget import FeatureExplorer
from ..widgets._network.widget import NetworkView
from ..widgets._parts import montage
from ..widgets._patterns.widget import Patterns
from ..widgets._review.widget import ReviewGrid, ReviewLoop
from ..widgets._timeline.widget import Timeline
from ..widgets._units.widget import Units
from .media import Media, SpanRecord, rows
from .private import is_place_column

MOST_POINTS, MOST_PATTERNS, MOST_TYPES, MOST_SCENES, MOST_CELLS = 300, 12, 24, 24, 10
OCCURRENCES, UNIT_EXAMPLES, LANE_SOUNDS = 8, 4, 16
SMALL = (56, 128)
COLUMNS = 1000
LONGEST_PASSAGE_SECONDS = 30

Answer = tuple[dict[str, Any], Any]
Answers = dict[str, list[Answer]]


def can_freeze(widget: object) -> bool:
    return _answers.dispatch(type(widget)) is not _answers.dispatch(object)


def freeze(widget: View, media: Media, **traits: Any) -> dict[str, Any]:
    """The widget as JSON, with `traits` in place of its own. Its clips go to `media`."""
    state = {name: getattr(widget, name) for name in widget.keys if not name.startswith("_")}
    state = {name: state[name] for name in state.keys() - {"layout", "tabbable", "tooltip"}}
    # The key is a hash of a path. With one of its own, no view follows another's sounds.
    state |= {"project_key": widget.model_id, "finding": {}, "is_frozen": True} | traits
    frozen = _packed(widget.folder, state, _answers(widget, media))
    if isinstance(widget, NetworkView | CodebookMap) and widget.project.is_learned:
        frozen["halos"] = _halos(_codebook(widget))
    return frozen


def linked(widget: View, media: Media, link: int) -> dict[str, Any]:
    """As `freeze`. Views with one `link`, which stands for their project, share their choices."""
    chosen = widget.selection.state
    if widget.project.is_learned:
        chosen = chosen | {"alphabet": _codebook(widget).name}
    return freeze(widget, media, link=link, selected=chosen)


def gallery(spans: list[SpanRecord], media: Media) -> dict[str, Any]:
    """Spans that have a `title` and a line that is `told` of them."""
    media.add(spans, shape=(110, 240), longest=5)
    shown = ("start", "end", "title", "told")
    listed = [
        SpanSource.of(span)._asdict() | {name: span[name] for name in shown} for span in spans
    ]
    return _packed("_gallery", {"selected": {}, "project_key": "gallery"}, _once(spans=listed))


def _packed(folder: str, state: dict[str, Any], answers: Answers) -> dict[str, Any]:
    buffers: list[memoryview] = []
    packed = pack({"state": state, "answers": answers}, buffers)
    return packed | {"folder": folder, "buffers": [base64.b64encode(it).decode() for it in buffers]}


def _once(**results: Any) -> Answers:
    return {method: [({}, result)] for method, result in results.items()}


def _codebook(widget: View) -> Codebook:
    return widget.project.codebook(widget.selection.state["alphabet"])


def _halos(codebook: Codebook) -> list[list[tuple[int, float]]]:
    """For each snip, the members of its widest halo, each with the mass past which it joins."""
    found = []
    for snip, row in enumerate(codebook.confusion):
        order = np.lexsort((-codebook.similarity[snip], -row, np.arange(len(row)) != snip))
        order = order[(row[order] > 0) | (order == snip)]
        before = np.r_[-1, row[order].cumsum()[:-1]].round(9)
        found.append(list(zip(order.tolist(), before.tolist(), strict=True)))
    return found


def _exemplars(codebook: Codebook, media: Media) -> list[list[SpanRecord]]:
    """For each snip an exemplar, if it is among the commonest."""
    table = codebook.exemplars(context=montage.CONTEXT_FRAMES)
    spans, groups = rows(table), table.groupby("label").indices
    common = set(codebook.letters[np.argsort(-codebook.count, kind="stable")[:MOST_POINTS]])
    chosen = [
        media.chosen([spans[at] for at in groups.get(each, [])], 1) if each in common else []
        for each in codebook.letters
    ]
    media.add(
        [span for each in chosen for span in each],
        shape=SMALL,
        framing=lambda span: {"context": span["end"] - span["start"]},
    )
    return chosen


def _by_snip(exemplars: list[list[SpanRecord]]) -> Answers:
    return {"exemplars": [({"snip": snip}, spans) for snip, spans in enumerate(exemplars)]}


@singledispatch
def _answers(widget: object, media: Media) -> Answers:
    raise TypeError(f"A {type(widget).__name__} needs a kernel.")


@_answers.register
def _(widget: NetworkView, media: Media) -> Answers:
    graph = _once(graph=widget.graph(widget.selection.state["alphabet"]))
    return graph | (
        _by_snip(_exemplars(_codebook(widget), media)) if widget.project.is_learned else {}
    )


@_answers.register
def _(widget: CodebookMap, media: Media) -> Answers:
    widget.hold_still()
    contents: dict[str, Any] = widget.contents() | {"offered": [], "columns": []}
    if (grouped := contents.pop("grouped", None)) and not is_place_column(widget.color):
        contents |= {"columns": [widget.color], "grouped": grouped}
    answers = _once(contents=contents, lasso=0)
    if "empty" in contents:
        return answers
    if "letters" in contents["points"]:
        exemplars = _exemplars(_codebook(widget), media)
        answers |= _by_snip(exemplars)
        spans = [next(iter(each), None) for each in exemplars[1:]]
    else:
        points = widget.points.assign(clock=np.nan)
        media.add(rows(spread(points, MOST_POINTS)), shape=SMALL)
        spans = [*rows(points[["recording", "start", "end", "low", "high", "clock"]])]
    return answers | {"span": [({"point": at}, span) for at, span in enumerate(spans)]}


@_answers.register
def _(widget: Patterns, media: Media) -> Answers:
    ranking, naming = widget.ranking(), widget.naming()
    listed = ranking["patterns"][:MOST_PATTERNS]
    hidden = ranking["hidden"] + len(ranking["patterns"]) - len(listed)
    answers = _once(
        ranking=ranking | {"patterns": listed, "hidden": hidden},
        naming=naming | {"names": naming["names"][:MOST_PATTERNS], "labels": []},
    )
    answers["occurrences"] = []
    for at, pattern in enumerate(listed):
        spans = media.chosen(rows(widget.occurrences(at)["spans"]), OCCURRENCES)
        _add_aligned(media, spans, pattern["shown"], 0.15)
        page = {"spans": spans, "page": 0, "pages": 1}
        answers["occurrences"].append(({"pattern": at}, page))
    return answers


@_answers.register
def _(widget: Units, media: Media) -> Answers:
    types, pages = widget.types()["types"][:MOST_TYPES], []
    for each in types:
        spans = media.chosen(rows(widget.examples(each["label"])["spans"]), UNIT_EXAMPLES)
        _add_aligned(media, spans, 1.2 * each["duration"], 0.2)
        each["typical"] = spans[0]
        pages.append(
            ({"label": each["label"]}, {"spans": spans, "page": 0, "pages": 1, "near": []})
        )
    return _once(types={"types": types, "labels": []}) | {"examples": pages}


def _add_aligned(media: Media, spans: list[SpanRecord], seconds: float, margin: float) -> None:
    framing = {"duration": min(seconds, 3), "context": margin * min(seconds, 3)}
    media.add(spans, framing=lambda _: framing)


@_answers.register
def _(widget: Diary, media: Media) -> Answers:
    scenes, overview = widget.scenes, widget.overview()  # The first waits for them.
    seconds = overview["thumbnail"]
    typical = scenes.assign(
        index=range(len(scenes)),
        length=scenes["end"] - scenes["start"],
        start=scenes["typical"],
        end=(scenes["typical"] + seconds).clip(0, scenes["end"]),
    ).sort_values("length", ascending=False, kind="stable")
    # Each place's longest visit comes first, then each one's second longest.
    order = typical.groupby("label").cumcount().argsort(kind="stable")
    shown = rows(typical.iloc[order[:MOST_SCENES]])
    media.add(shown, longest=seconds, framing=lambda _: {"context": 0})
    overview["scenes"]["pictured"] = [it["index"] for it in shown if media.has(it, "picture")]
    overview["scenes"]["audible"] = [it["index"] for it in shown if media.has(it, "sound")]
    names = np.array(overview["recordings"]["name"], object)
    for lane in overview["lanes"]:
        spans = pd.DataFrame({edge: lane[edge] for edge in ("start", "end")})
        spans = spans.assign(recording=names[lane["recording"]], index=spans.index)
        spans = spans[spans["end"] > spans["start"]].sort_values(["recording", "start"])
        some = rows(spread(spans, LANE_SOUNDS)) if media.sharing.audio else []
        media.add(some, shape=SMALL)
        lane["audible"] = [it["index"] for it in some if media.has(it, "sound")]
    if not media.sharing.diary_notes:
        overview["notes"] = {name: values[:0] for name, values in overview["notes"].items()}
    return _once(overview=overview | {"unasked": False}, show=None)


@_answers.register
def _(widget: ReviewGrid, media: Media) -> Answers:
    answers: Answers = {"arrange": [], "page": [], "progress": []}
    order, groups = widget.options["order"], [None]
    if isinstance(widget, Confusion):
        matrix = widget.matrix()
        counts, labels = matrix["counts"], matrix["labels"]
        mistakes = counts * (1 - np.eye(len(counts)))
        cells = np.argsort(-mistakes, axis=None, kind="stable")[:MOST_CELLS]
        pairs = zip(*np.unravel_index(cells, counts.shape), strict=True)
        groups += [[labels[row], labels[column]] for row, column in pairs if mistakes[row, column]]  # type: ignore[misc]
        answers, order = answers | _once(matrix=matrix), "top"
    for group in groups:
        asked: dict[str, Any] = {"order": order, "group": group}
        if isinstance(widget, ReviewLoop):
            arranged, asked = widget.propose(resume=True), {}
            answers |= _once(propose=arranged)
        else:
            arranged = widget.arrange(**asked)
            if (saved := widget._on_show) and order == "table" and arranged["first"] not in saved:
                arranged["first"] = saved[0]  # The page at which its notebook was saved.
            answers["arrange"].append((asked, arranged))
        number = 0 if isinstance(widget, Confusion) else arranged["first"] // arranged["size"]
        page = widget.page(number)
        media.add(rows(page), framing=lambda _: {"context": widget.options["context"]})
        answers["page"].append((asked | {"number": number}, page))
        answers["progress"].append((asked, widget.progress(page["row"].tolist())))
    return answers


@_answers.register
def _(widget: Timeline, media: Media) -> Answers:
    """The stretch on which it opens, and the beginning of its sound."""
    contents, place = widget.contents(), widget.place
    tape = contents["tape"]
    if not tape["names"]:
        return _once(contents=contents)
    whole = {"start": 0, "end": tape["offsets"][-1]}
    offset = tape["offsets"][tape["names"].index(place["recording"])] if place else 0
    times = {edge: offset + place[edge] for edge in whole} if place else whole
    highest = min(tape["learned_high"] or np.inf, tape["rates"].max() / 2)
    band = widget.options["band"] or [0, highest]
    asked: dict[str, Any] = times | {
        "rows": [*band, widget.options["height"], False],
        "window": None,
    }
    overview = widget.tile(**whole, columns=COLUMNS, rows=[*band, 96], is_overview=True)
    tiles: list[Answer] = [
        ({"is_overview": True}, overview),
        (asked, widget.tile(**asked, columns=COLUMNS)),
    ]
    media.add(rows(widget.visible)[:1], longest=LONGEST_PASSAGE_SECONDS)
    return _once(contents=contents) | {"tile": tiles}


@_answers.register
def _(widget: FeatureExplorer, media: Media) -> Answers:
    choices = widget.choices()
    if not choices["span"]:
        return _once(choices=choices)
    asked = {"span": choices["span"], "grid": choices["grid"], "features": choices["chosen"]}
    explored = widget.explore(**asked, columns=COLUMNS)
    media.add([explored["excerpt"]], longest=LONGEST_PASSAGE_SECONDS)
    return _once(choices=choices) | {"explore": [(asked, explored)]}
