"""Which column of a table holds what, from the names that tools and people give them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

import pandas as pd

from ...._base.errors import InputError, unknown
from ..common.numbers import HERTZ, SECONDS, is_number
from .dialects import LABEL_STUDIO, Dialect, dialect_of


def _band_names(edges: str) -> str:
    first, *_ = words = edges.split()
    pairs = (f"{a}{b} {b}{a}" for a in words for b in ("f", "freq", "frequency"))
    return " ".join([first, *pairs])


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
    "start": [
        "start starttime begin begintime onset onsettime timestart tstart",
        "from tmin xmin mint",
    ],
    "end": ["end endtime stop stoptime offset offsettime timeend tend finish", "to tmax xmax maxt"],
    "duration": ["duration deltatime", "length dur"],
    "time": ["time"],
    "file_offset": ["fileoffset"],
    "manual": [
        "manualid verifiedid correctedid",
        " ".join(
            who + what
            for who in ("manual", "human", "expert", "verified", "corrected", "correct", "true")
            for what in ("label", "species", "class")
        ),
    ],
    "label": [
        "label eventlabel labels eventlabels",
        "commonname",
        "annotation annotations species class classname category tag tags event scenelabel speaker",
        "speciescode scientificname",
        "name text sound type calltype eventtype soundtype",
    ],
    "low": [_band_names("low lower lowest lo min minimum bottom")],
    "high": [_band_names("high higher highest hi upper max maximum top")],
    "channel": ["channel"],
    "score": ["score", "confidence probability prob"],
    "origin": ["origin"],
    "verdict": ["verdict correct iscorrect valid present presence truepositive"],
    "guess": [
        "autoid top1match",
        "prediction predicted predictedlabel predictedclass predictedspecies predlabel predclass "
        "autolabel modellabel top1",
    ],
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
MACHINE = re.compile(
    r"\b(scores?|conf|confidence|dist|distance|similarity|(?P<surely>probs?|proba|probabilit\w+|"
    r"logits?|likelihood|posterior|pred|prediction))\b"
)
"""In the `words` of a header: what a model says of its own guess."""
_NO_LABEL = re.compile(
    r"[\[{]\W*[{\"]|[/\\]|[A-Za-z]:[/\\]|\w+://|.*\.(txt|csv|tsv|eaf)$"
    r"|\d+[-/.:]\d+[-/.:]\d|[-+]?[\d.,]+ ?(dB|k?Hz)"
)
"""JSON, a path, a date or a measurement."""


def parsed(header: str) -> tuple[str, str]:
    """A header's letters and digits, and its unit: "Begin Time (s)" is ("begintime", "s")."""
    text = re.sub(r"(?<=[a-z])(?=Ms$|Sec)", " ", header[:LONGEST_NAME])
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    match = _UNIT.fullmatch(text)
    name, unit = (match[1], match[2] or match[3] or "") if match else (text, "")
    return re.sub(r"[\W_]", "", name) or name, unit.strip()


def words(header: str) -> str:
    """ "classProb", "class_prob" and "CLASS2PROB" are all "class prob"."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:LONGEST_NAME])
    return " ".join(re.findall(r"[^\W\d_]+", apart)).casefold()


def dialect(header: Iterable[str]) -> Dialect:
    return dialect_of({parsed(each)[0] for each in header})


def is_raven(header: list[str]) -> bool:
    names = {parsed(each)[0] for each in header}
    return "begintime" in names and bool(names & {"selection", "view", "fileoffset"})


def is_header(cells: list[str], chosen: Mapping[str, str | None]) -> bool:
    if any(name in cells for name in chosen.values() if name):
        return True
    found = {RANKS[name][0] for cell in cells if (name := parsed(cell)[0]) in RANKS}
    numeric = any(map(is_number, cells[:2]))
    return (
        (len(found) > 1 or _names_classes(cells) or dialect(cells) is LABEL_STUDIO)
        and not numeric
        and bool(found & {"start", "end", "time", "recording"})
        and not any(AUDIO_NAME.search(cell) for cell in cells)
    )


def _names_classes(cells: list[str]) -> bool:
    """The file, and then nothing but names, as over a column for each class."""
    is_file = cells[0].casefold() in ("file", "filename")
    return is_file and len(cells) > 2 and all(cell[:1].isalpha() for cell in cells)


def assign(table: pd.DataFrame, chosen: Mapping[str, str | None], place: str) -> dict[str, str]:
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
    own = dialect(header).columns
    for field, known in own.items():
        for name in (name for name in free if parsed(name)[0] == known and field not in chosen):
            roles[field] = name
    free = [name for name in free if name not in roles.values()]
    for field in NAMES:
        if field in chosen or field in own or field == "folder":
            continue
        ranked = {name: ranks.get(parsed(name)[0], ("", 0)) for name in free}
        order = {n: (n not in filled, rank) for n, (f, rank) in ranked.items() if f == field}
        best = [name for name in order if order[name] == min(order.values())]
        if best:
            roles[field] = _one(table, best, field, place)
    if "recording" not in roles and "recording" not in chosen:
        rest = unassigned(table, roles)
        files = [n for n in rest if all(AUDIO_NAME.search(c) for c in table[n].unique() if c)]
        if files:
            roles["recording"] = _one(table, files, "recording", place)
    return roles


def unassigned(table: pd.DataFrame, roles: Mapping[str, str]) -> list[str]:
    """The filled columns that have no field, and are not Raven's own."""
    raven = is_raven(list(table.columns))
    return [
        name
        for name in table.columns
        if name not in roles.values()
        and (table[name] != "").any()
        and not (raven and (RAVEN_OWN.fullmatch(parsed(name)[0]) or RAVEN_MEASURE.search(name)))
    ]


def only_text(table: pd.DataFrame, roles: Mapping[str, str], place: str) -> str | None:
    """The one column that could hold labels, in a table whose headers name none."""
    names = [
        name
        for name in unassigned(table, roles)
        if parsed(name)[0] not in RANKS or RANKS[parsed(name)[0]][0] == "label"
        if "label" not in dialect(table.columns).columns
        if not is_numeric(table[name]) and not _NO_LABEL.match(next(filter(None, table[name])))
    ]
    if any(not table[name].equals(table[names[0]]) for name in names[1:]):
        raise InputError(
            f"{place}: the label could be in {' or '.join(map(repr, names))}. Name its column with "
            "columns={'label': ...}, or give all rows one with label=."
        )
    return names[0] if names else None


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
    stems, units = zip(*map(parsed, names), strict=True)
    is_restated = len(set(stems)) == 1 and len(set(units) & SECONDS.keys()) == len(names)
    if not is_restated and any(not table[name].equals(table[names[0]]) for name in names[1:]):
        raise InputError(
            f"{place}: the {field} could be in {' or '.join(map(repr, names))}. Choose with "
            f"columns={{{field!r}: {names[0]!r}}}."
        )
    return names[0]
