"""Labels in JSON: AviaNZ's .data, and Label Studio's exports, whose CSV has JSON in its cells."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import pandas as pd

from ..._base.errors import InputError
from ..fields import IMPORT, MODEL, TRUE_ORIGINS, Where
from .common.source import Hints, LabelFile, NoLabelsError, check_rows, of_events
from .tables.columns import AUDIO_NAME

AVIANZ, SURE, UNKNOWN = "AviaNZ", 100, "Don't Know"
CHOICE_FIELDS = ("label", "choice", "choices", "topic")
_OPENING = re.compile(r'\s*(\[\s*[\[{\]]|\{\s*")')


def recognises(text: str) -> bool:
    return bool(_OPENING.match(text))


def read(name: str, text: str, hints: Hints) -> LabelFile:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        kind = InputError if name.lower().endswith(".data") else NoLabelsError
        raise kind(f"{name} is damaged or cut off: {error}.") from error
    items = content if isinstance(content, list) else [content]
    check_rows(name, len(items))
    if name.lower().endswith(".data") or (items and _has(items[0], "Operator")):
        return _avianz(name, items)
    is_task = any(_has(each, "data") or _has(each, "annotation_id") for each in items)
    if is_task and all(isinstance(each, dict) and _audio(each) for each in items):
        return _label_studio((f"{name}, task {n}", x) for n, x in enumerate(items, 1))
    raise NoLabelsError(f"{name} is JSON, but neither Label Studio's nor AviaNZ's.")


def from_table(cells: pd.DataFrame, where: Where) -> LabelFile | None:
    """Label Studio's CSV, or None if the table only has headers like it."""
    tasks = []
    for line, row in cells.to_dict("index").items():
        with _understood(where(line)):
            task = {key: json.loads(x) if _OPENING.match(x) else x for key, x in row.items()}
        tasks.append((where(line), task))
    has_times = bool({"start", "end"} & set(cells.columns))
    return _label_studio(tasks) if not has_times and all(_audio(x) for _, x in tasks) else None


def _avianz(name: str, items: list[Any]) -> LabelFile:
    """Only a label that is certain, and was made or reviewed by a person, is true."""
    facts = items[0] if items and isinstance(items[0], dict) else {}
    events = []
    for number, segment in enumerate(items[bool(facts) :], 1):
        with _understood(place := f"{name}, segment {number}"):
            start, end, low, high, labels = segment
            if start == -1:  # Old versions keep the operator's name in such a segment.
                continue
            band = {"low": low, "high": high} if high > 1 else {}
            for each in [labels] if isinstance(labels, str) else labels:
                if isinstance(each, str):
                    certainty = SURE / 2 if each.endswith("?") else SURE
                    each = {"species": each.rstrip("?"), "certainty": certainty}
                is_seen = each.get("filter", "M") == "M" or facts.get("Reviewer")
                event = {"start": start, "end": end, **band, "calltype": each.get("calltype", "")}
                event["label"] = "" if each["species"] == UNKNOWN else each["species"]
                if not (is_seen and each["certainty"] == SURE):
                    event |= {"origin": AVIANZ, "score": each["certainty"] / SURE}
                events.append((place, event))
    by_model = facts.get("Operator") == "Auto" and not facts.get("Reviewer")
    return of_events("avianz", events, model=AVIANZ if by_model else "")


def _label_studio(tasks: Iterable[tuple[str, dict[str, Any]]]) -> LabelFile:
    events, silent = [], {}
    for place, task in tasks:
        recording = _audio(task)
        with _understood(place):
            found = [
                {"recording": recording, "label": label, **fields}
                | {edge: region[edge] for edge in ("start", "end") if edge in region}
                for region, fields in _regions(task)
                for label in region.get("labels") or region.get("choices") or ()
            ]
            submitted = [x for x in task.get("annotations", ()) if not x.get("was_cancelled")]
        events += [(place, event) for event in found]
        if submitted or task.get("annotation_id"):  # Nobody has listened to the other tasks.
            silent[recording] = place
    return of_events("label-studio", events, silent=silent)


def _regions(task: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each region with its origin and score, from the full form of a task or from the short one."""
    if not isinstance(task.get("data"), dict):
        for key, value in task.items():
            listed = value if isinstance(value, list) else [value]
            yield from ((each, {}) for each in listed if isinstance(each, dict))
            if key in CHOICE_FIELDS and value and isinstance(value, str):
                yield {"choices": [value]}, {}
        return
    for kind in ("annotations", "predictions"):
        for each in task.get(kind, ()):
            if isinstance(each, dict) and not each.get("was_cancelled"):
                model = str(each.get("model_version") or MODEL)
                for result in each["result"]:
                    fields = {
                        "origin": MODEL if model in TRUE_ORIGINS else model,
                        "score": result.get("score", each.get("score")),
                    }
                    is_true = kind == "annotations"
                    yield result.get("value", {}), {"origin": IMPORT} if is_true else fields


def _audio(task: dict[str, Any]) -> str:
    """The path of a task's audio, without what Label Studio's server puts in front of it."""
    data = task["data"] if isinstance(task.get("data"), dict) else task
    for value in data.values():
        if isinstance(value, str):
            path = unquote(re.sub(r"^.*/local-files/\?d=", "", value).partition("?")[0])
            if AUDIO_NAME.search(path):
                return re.sub(r"^.*/data/upload/(\d+/)?([0-9a-f]{8}-)?|^\w+://", "", path)
    return ""


def _has(item: object, key: str) -> bool:
    return isinstance(item, dict) and key in item


@contextmanager
def _understood(place: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else f"it is damaged ({error})"
        raise InputError(f"{place}: {cause}.") from error
