"""Which column of a table holds what, from the names that tools and people give them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

import pandas as pd

from ..._base.errors import InputError, unknown
from .numbers import HERTZ, SECONDS, is_number

# Within a field, a name in an earlier group wins. Two of one group are ambiguous.
NAMES = {
    "recording": [
        "recording beginpath",
        "file filename filepath beginfile infile audiofile audiofilename soundfile soundfiles "
        "wavfile audiopath recordingname recordingfile fname",
        "path",
        "audio wav clip recordingid fileid clipname",
    ],
    "folder": ["indir inputdir inputfolder dir directory folder subfolder subdir subdirectory"],
    "start": ["start starttime begin begintime onset onsettime timestart tstart", "from tmin xmin"],
    "end": ["end endtime stop stoptime offset offsettime timeend tend finish", "to tmax xmax"],
    "duration": ["duration deltatime", "length dur"],
    "time": ["time"],
    "file_offset": ["fileoffset"],
    "label": [
        "label eventlabel labels eventlabels manualid",
        "commonname",
        "annotation annotations species class classname category tag tags event scenelabel speaker",
        "speciescode scientificname",
        "name text sound type calltype eventtype soundtype",
    ],
    "low": ["low lowfreq lowfrequency freqlow minfreq freqmin fmin minfrequency bottomfreq"],
    "high": ["high highfreq highfrequency freqhigh maxfreq freqmax fmax maxfrequency topfreq"],
    "channel": ["channel"],
    "score": ["score", "confidence probability prob"],
    "origin": ["origin"],
    "verdict": ["verdict correct iscorrect valid present presence truepositive"],
    "guess": ["autoid"],
}
RANKS = {
    name: (field, rank)
    for field, groups in NAMES.items()
    for rank, group in enumerate(groups)
    for name in group.split()
}
# In Raven, "Max Freq" is where the power peaks.
RAVEN_RANKS = {name: RANKS[name] for name in RANKS if name not in ("maxfreq", "maxfrequency")}
RAVEN_OWN = re.compile(r"selection|view|(begin|end)(file|path)")
RAVEN_MEASURE = re.compile(r"^(beg|begin|end) |\(.*\)$|^sample length|^leq", re.IGNORECASE)
AUDIO_NAME = re.compile(
    r"\.(wave?|flac|mp3|og[ga]|opus|aif[fc]?|m4a|mp4|aac|w64|rf64|wma|webm|caf|au)$", re.IGNORECASE
)
_UNIT = re.compile(
    rf"(.+?)(?:\s*[(\[]([^()\[\]]*)[)\]]|[\s_/.-](?:in[ _])?({'|'.join([*SECONDS, *HERTZ])}))"
)
LONGEST_NAME = 200


def parsed(header: str) -> tuple[str, str]:
    """A header's letters and digits, and its unit: "Begin Time (s)" is ("begintime", "s")."""
    text = re.sub(r"(?<=[a-z])(?=Ms$|Sec)", " ", header[:LONGEST_NAME])
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    match = _UNIT.fullmatch(text)
    name, unit = (match[1], match[2] or match[3] or "") if match else (text, "")
    return re.sub(r"[\W_]", "", name), unit.strip()


def is_raven(header: list[str]) -> bool:
    names = {parsed(each)[0] for each in header}
    return "begintime" in names and bool(names & {"selection", "view", "fileoffset"})


def is_header(cells: list[str], chosen: Mapping[str, str | None]) -> bool:
    if any(name in cells for name in chosen.values() if name):
        return True
    found = {RANKS[name][0] for cell in cells if (name := parsed(cell)[0]) in RANKS}
    numeric = any(map(is_number, cells[:2]))
    return (
        len(found) > 1
        and not numeric
        and bool(found & {"start", "end", "time", "recording"})
        and not any(AUDIO_NAME.search(cell) for cell in cells)
    )


def assign(
    table: pd.DataFrame, chosen: Mapping[str, str | None], place: str, remarks: list[str]
) -> dict[str, str]:
    """The column for each field that has one. `chosen` is the user's word on some fields."""
    header = list(table.columns)
    for field, name in chosen.items():
        if field not in NAMES:
            raise unknown("field", field, NAMES)
        if name is not None and name not in header:
            raise InputError(f"{place}: {unknown('column', name, header)}")
    raven = is_raven(header)
    ranks = RAVEN_RANKS if raven else RANKS
    free = [name for name in header if name not in chosen.values()]
    roles = {field: name for field, name in chosen.items() if name is not None}
    filled = {name for name in free if (table[name] != "").any()}
    for field in NAMES:
        if field in chosen or field == "folder":
            continue
        ranked = {name: ranks.get(parsed(name)[0], ("", 0)) for name in free}
        order = {n: (n not in filled, rank) for n, (f, rank) in ranked.items() if f == field}
        best = [name for name in order if order[name] == min(order.values())]
        if best:
            roles[field] = _one(table, best, field, place)
    rest = [name for name in free if name in filled and name not in roles.values()]
    if raven:
        rest = [
            name
            for name in rest
            if not RAVEN_OWN.fullmatch(parsed(name)[0]) and not RAVEN_MEASURE.search(name)
        ]
    if "recording" not in roles and "recording" not in chosen:
        files = [n for n in rest if all(AUDIO_NAME.search(c) for c in table[n].unique() if c)]
        if files:
            roles["recording"] = _one(table, files, "recording", place)
    unnamed = "label" not in roles or (raven and parsed(roles["label"])[0] == "annotation")
    if "guess" in roles:
        return roles
    if unnamed and roles.get("label") not in filled and "label" not in chosen:
        rest = [name for name in rest if name != roles.get("recording")]
        wordy = [name for name in rest if not is_numeric(table[name])]
        if wordy or (raven and rest):
            roles["label"] = _one(table, wordy or rest, "label", place)
            remarks.append(f"The labels are taken from the column {roles['label']!r}.")
    return roles


def folders(
    table: pd.DataFrame, roles: Mapping[str, str], chosen: Mapping[str, str | None]
) -> list[str]:
    """The columns that hold the folders of the recording, the outermost first."""
    if "recording" not in roles or "folder" in chosen:
        return [name for name in [chosen.get("folder")] if name and "recording" in roles]
    if "origin" in roles:  # In an export, these are properties like any other.
        return []
    order = {name: at for at, name in enumerate(["path", *NAMES["folder"][0].split()])}
    found = [name for name in table if parsed(name)[0] in order and name != roles["recording"]]
    return sorted(found, key=lambda name: order[parsed(name)[0]])


def is_numeric(cells: pd.Series) -> bool:
    """Whether most of the first filled cells are numbers."""
    some = cells[cells != ""].iloc[:1000]
    return 2 * sum(map(is_number, some)) > len(some)


def _one(table: pd.DataFrame, names: list[str], field: str, place: str) -> str:
    if any(not table[name].equals(table[names[0]]) for name in names[1:]):
        raise InputError(
            f"{place}: the {field} could be in {' or '.join(map(repr, names))}. Choose with "
            f"columns={{{field!r}: {names[0]!r}}}."
        )
    return names[0]
