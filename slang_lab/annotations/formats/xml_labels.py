"""Labels in XML: ELAN's .eaf, and a layer of Sonic Visualiser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pandas as pd

from ..._base.errors import InputError
from .common.source import Hints, LabelFile, NoLabelsError, check_rows, of_events
from .tables.columns import AUDIO_NAME

XmlRow = tuple[str, dict[str, Any]]


def recognises(text: str) -> bool:
    return bool(re.match(r"\s*<(\?xml|!DOCTYPE|ANNOTATION_DOCUMENT|sv>)", text))


def read(name: str, text: str, hints: Hints) -> LabelFile:
    if "<!ENTITY" in text:  # Entities can unfold without bound, and neither tool writes any.
        raise NoLabelsError(f"{name} defines XML entities, which no label file does.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{name} is damaged or cut off: {error}.") from error
    try:
        if root.tag == "ANNOTATION_DOCUMENT":
            file = _elan(name, root)
        elif root.tag == "sv":
            file = of_events("sonic-visualiser", list(_sonic_visualiser(name, root)))
        else:
            raise NoLabelsError(f"{name} is XML, but neither ELAN's nor Sonic Visualiser's.")
    except InputError:
        raise
    except (KeyError, ValueError, ZeroDivisionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is damaged: {cause}.") from error
    check_rows(name, len(file.spans))
    return file


def _elan(name: str, root: Element) -> LabelFile:
    """An annotation that refers to another has that one's times."""
    if root.find("HEADER[@TIME_UNITS]") is not None and (
        root.find("HEADER[@TIME_UNITS='milliseconds']") is None
    ):
        raise InputError(f"{name} counts time in frames. Save it with milliseconds.")
    media = [each.attrib for each in root.iter("MEDIA_DESCRIPTOR")]
    audio = max(
        media,
        key=lambda x: ("audio" in x.get("MIME_TYPE", ""), bool(AUDIO_NAME.search(x["MEDIA_URL"]))),
        default={},
    )
    slots = {x.attrib["TIME_SLOT_ID"]: x.get("TIME_VALUE") for x in root.iter("TIME_SLOT")}
    origin = float(audio.get("TIME_ORIGIN", 0))
    times: dict[str, list[float]] = {}
    for tier in root.iter("TIER"):
        aligned = list(tier.iter("ALIGNABLE_ANNOTATION"))
        edges = [x.attrib[f"TIME_SLOT_REF{n}"] for x in aligned for n in (1, 2)]
        # The parts of a subdivided annotation need have no times, and then share it evenly.
        known = pd.Series({edge: slots[edge] for edge in edges}, dtype=object).astype(float)
        seconds = ((known.interpolate(limit_area="inside") + origin) / 1000)[edges].to_numpy()
        for each, pair in zip(aligned, seconds.reshape(-1, 2).tolist(), strict=True):
            if pd.isna(pair).any():
                raise InputError(f"{name}, annotation {each.get('ANNOTATION_ID')}: it has no time.")
            times[each.attrib["ANNOTATION_ID"]] = pair
    parents = {
        x.attrib["ANNOTATION_ID"]: x.attrib["ANNOTATION_REF"] for x in root.iter("REF_ANNOTATION")
    }
    referred, events = set(parents.values()), []
    for tier in root.iter("TIER"):
        for each in tier.iterfind("ANNOTATION/*"):
            key = own = each.attrib["ANNOTATION_ID"]
            for _ in root.iter("TIER"):  # No chain is longer, unless it is a loop.
                key = parents.get(key, key)
            label = each.findtext("ANNOTATION_VALUE", "").strip()
            if label or (own in times and own not in referred):
                start, end = times[key]
                event = {"start": start, "end": end, "label": label, "tier": tier.get("TIER_ID")}
                events.append((f"{name}, annotation {own}", event))
    url = audio.get("RELATIVE_MEDIA_URL") or audio.get("MEDIA_URL", "")
    return of_events("elan", events, media=re.sub(r"^file:(//(/(?=\w:))?)?", "", unquote(url)))


def _sonic_visualiser(name: str, root: Element) -> Iterator[XmlRow]:
    """Instants, regions, notes and boxes. A box's value and extent are its band."""
    datasets = {each.attrib["id"]: each for each in root.iter("dataset")}
    for model in root.iterfind(".//model[@type='sparse']"):
        rate = float(model.attrib["sampleRate"])
        for number, point in enumerate(datasets[model.attrib["dataset"]].iter("point"), 1):
            first = float(point.attrib["frame"])
            stop = first + float(point.get("duration", 0))
            event = {"start": first / rate, "end": stop / rate, "label": point.get("label", "")}
            if model.get("subtype") == "box" and model.get("units", "Hz") in ("Hz", ""):
                low = float(point.attrib["value"])
                event |= {"low": low, "high": low + float(point.attrib["extent"])}
            yield f"{name}, point {number}", event
