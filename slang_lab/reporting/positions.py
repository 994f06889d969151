# ruff: noqa: RUF001
"""Where a text may spell a geographic position, and where its numbers are times instead.

Two numbers in rising order can be either. They count as times only where something says so,
because a lost time costs less than a leaked nest.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

Extent = tuple[int, int]
"""Where a piece of a text starts and stops."""

LONGEST_CLIP_SECONDS = 30  # In a name, coarse numbers that rise by less than this are a clip's.
LOOK_BACK = 400  # Characters, which is room for a call with an argument on each line.

_PLACED = re.compile(
    r"(?<![a-z])(?:lat|lon|lng|l(?:at|ong)itude|gps|gnss|coord(?:inate)?|easting|northing|utm"
    r"|loc.position|geometry|geojson)s?(?![a-z])",
    re.IGNORECASE,
)
_TIMED = re.compile(r"""(?:\.|["'])(?:start|end|onset|offset)\b(?!\()""")
_PRECISE = re.compile(r"(?<![\d.])-?(?:\d+\.\d{2,}(?:e[-+]\d+)?|\d{6,7}(?:\.\d)?)(?!\d)")

_WHOLE = r"(?:1[0-8]\d|0?\d?\d)"
_DEGREES = rf"[-+−]?{_WHOLE}\.\d{{4,}}"
_SECONDS = r"""\s?[\d.]+\s?(?:["″”]|''|(?=[NSEW]))"""
_ANGLE = rf"\d{{1,3}}(?:\.\d+)?\s?[°º](?:\s?[\d.]+\s?['′’](?:{_SECONDS})?)?"
_LETTERED = (
    r"(?:\d{1,3}(?:[-_ dm]\d{1,2}){1,2}(?:[.,]\d+)?[ms]?|\d{1,3}[.,p_]\d+|\d{4,7}(?:\.\d+)?)"
)
"""An angle beside a compass letter: 51-30-27, 51d30m27s, 51.5, 51p5075, 513027 or 5130.451."""
_ANYWHERE = re.compile(
    rf"""(?<!\d)(?<!\d\.) (?!(?<=\d{{8}}[-_T\ ])\d{{6}}[_\ ])  # Not the time after a date.
    (?:
        (?i: {_LETTERED} [_\ ]?[NS] [-_,\ ]{{0,2}} {_LETTERED} [_\ ]?[EW] (?![a-z])
           | (?<![a-z]) [NS][_\ ]? {_LETTERED} [-_,\ ]{{0,2}} [EW][_\ ]? {_LETTERED} (?!\d)
           | (?<![a-z]) (?:lat|lon|long|lng)(?:itude)? [-_\ ]? [-+]?\d+[,p]\d+ )
      | {_ANGLE}\s?[NSEW](?![A-Za-z]) | (?<![A-Za-z])[NSEW]\s?{_ANGLE}
      | (?=\d+\s?[°º]\s?[\d.]+\s?['′’]){_ANGLE}
      | \d{{1,5}}\.\d{{3,}} (?:[NSEW](?![A-Za-z]) | [,\ ][NSEW](?![A-Za-z\d]))
      | (?<![A-Za-z])[NSEW]\d{{1,3}}\.\d{{3,}}
      | \d\d?[C-X][-_\ ]?\d{{6}}E?[-_,\ ]+\d{{7}}N?(?!\d) | \d{{6}}E[-_,\ ]*\d{{7}}N  # UTM
      | (?<![A-Za-z]) \d\d?[C-X]\ ?[A-Z]{{2}}\ ?\d{{3,5}}\ ?\d{{3,5}}(?!\d)  # MGRS
      | (?<![A-Za-z]) [2-9CFGHJMPQRVWX]{{8}}\+[2-9CFGHJMPQRVWX]{{2,3}}  # A plus code
    )""",
    re.VERBOSE,
)
_PAIR = re.compile(
    rf"""(?<![\d.])
    (?P<first>{_DEGREES}) (?:,\s*|[;/_]\ ?|[\ \t]|(?=[-+])) (?P<second>{_DEGREES})""",
    re.VERBOSE,
)
_ROW = re.compile(r"(?<![\d.])-?\d+\.\d{4,}(?:,?[ \t]+-?\d+\.\d{4,}){2,}")
"""Three or more precise numbers on one line are an array."""

_DATE = r"(?:19|20)\d\d[01]\d[0-3]\d"
_IN_NAME = re.compile(
    rf"""(?<!\d)(?<!\d\.) (?:
        [-+−m]?{_WHOLE}[,p]\d{{3,7}} [-+−_,;\ m]{{1,3}} {_WHOLE}[,p]\d{{3,7}} (?!\d)
      | -{_WHOLE}_\d{{4,7}}_-?{_WHOLE}_\d{{4,7}}(?!\d)
      | {_WHOLE}_\d{{4,7}}_-{_WHOLE}_\d{{4,7}}(?!\d)
      | [-+−]?{_WHOLE}\.\d\d (?:[_,\ ]+[-+−]|\+) {_WHOLE}\.\d\d (?!\d)
      | (?<![^\W_]) -{_WHOLE}\.\d\d [_,\ ]+ {_WHOLE}\.\d\d (?!\d)
      | (?P<first>(?:(?<![^\W_])[-−])?{_WHOLE}\.\d{{3,}}) (?:[,;_\ ]+|(?=[-+])|\.(?=-))
        (?:-(?<=\d-))? (?P<second>[-+−]?{_WHOLE}\.\d{{3,}})
      | (?:(?<![^\W_])[-−])?{_WHOLE}\.(?!{_DATE}|(?:19|20)\d\d(?!\d))\d{{4,}} (?!\d|\ ?m?s(?![a-z]))
      | (?<![A-Za-z]) [HNOST][A-HJ-Z] (?![_\ ]?{_DATE})  # The British grid
        (?:\d{{8}}|\d{{10}}|[_\ ]?\d{{3,5}}\ \d{{3,5}}) (?!\d)
    )""",
    re.VERBOSE,
)
_AUDIO = r"\.(?i:wav|w64|wac|flac|mp3|mp4|m4a|aac|ogg|oga|opus|aiff?|wma|webm|3gp|amr|caf)\b"
_WORDS = re.compile(r"""(?:[^\s"'()=#<>|]| (?! ))+""")
_UP_TO_SUFFIX = re.compile(rf".*{_AUDIO}")

_CLOCK = re.compile(
    rf"(?<!\d)(?:{_DATE}[-_T ]?\d{{6}}|\d\d:\d\d:\d\d)(?:\.\d{{1,6}}(?![\d.]\d))?(?!\d)"
)
_NAMED_TIME = re.compile(r"""\b(?:start|end|onset|offset)["']?(?:=|: | {2,})\d+\.\d+""")
_AFTER_FILE = re.compile(rf"""{_AUDIO}["']?(?:,\s*|\s)$""")
_UNIT = re.compile(r" ?(?:s|secs?|seconds)\b")
_TAKES_TIMES = re.compile(
    r"\.(?:timeline|features|brush|go|set|annotate|sound|snips|crop|spectrogram|similar|repeats"
    r"|likely_labels|table|mark_reviewed|reviewed|rejections|note|teach|withholds)\($"
)


def is_placed(text: str) -> bool:
    """Whether text speaks of latitudes and the like, so that its numbers may be a position."""
    return bool(_PLACED.search(text))


def is_timed(code: str) -> bool:
    """Whether code reads the times of spans, so that what it prints may be those."""
    return bool(_TIMED.search(code))


def in_name(name: str) -> list[Extent]:
    """The positions in the name of a file, where a precise number is seldom anything else."""
    found = [each.span() for each in _IN_NAME.finditer(name) if not _is_clip(each)]
    found += [each.span() for each in _ANYWHERE.finditer(name)]
    if is_placed(name):
        found += [each.span() for each in _PRECISE.finditer(name)]
    return _outside(found, [each.span() for each in _CLOCK.finditer(name)])


def in_file_names(text: str) -> list[Extent]:
    """The positions in whatever the text spells like the name of an audio file."""
    names = (_UP_TO_SUFFIX.match(text, *words.span()) for words in _WORDS.finditer(text))
    found = [
        (name.start() + start, name.start() + stop)
        for name in filter(None, names)
        for start, stop in in_name(name[0])
    ]
    return found and _outside(found, list(_times(text, placed=False)))


def in_text(text: str, *, placed: bool = False, timed: bool = False) -> list[Extent]:
    """The likely positions. `placed` and `timed` tell of the code that printed the text."""
    placed = placed or is_placed(text)
    if placed:
        found = [each.span() for each in _PRECISE.finditer(text)]
    else:
        pairs = [each for each in _PAIR.finditer(text) if not (timed and _may_be_times(each))]
        found = [each.span() for each in pairs if max(map(abs, _numbers(each))) >= 1]
        found = _outside(found, [each.span() for each in _ROW.finditer(text)])
    found = found and _outside(found, list(_times(text, placed)))
    return found + [each.span() for each in _ANYWHERE.finditer(text)] + in_file_names(text)


def _times(text: str, placed: bool) -> Iterator[Extent]:
    for pattern in _CLOCK, _NAMED_TIME:
        yield from (each.span() for each in pattern.finditer(text))
    for pair in filter(_may_be_times, _PAIR.finditer(text)):
        before = text[max(pair.start() - LOOK_BACK, 0) : pair.start()]
        follows_file = not placed and _AFTER_FILE.search(before)
        is_label_file = not placed and "\t" in pair[0]
        if follows_file or is_label_file or _UNIT.match(text, pair.end()) or _is_argument(before):
            yield pair.span()


def _is_argument(before: str) -> bool:
    """Whether what follows `before` is given by position to a call that takes seconds."""
    code = re.sub(r""""[^"\n]*"|'[^'\n]*'""", "_", before)
    opened: list[int] = []
    for bracket in re.finditer(r"[(\[{]|([)\]}])", code):
        opened = opened[:-1] if bracket[1] else [*opened, bracket.end()]
    calls = [at for at in opened if re.search(r"\w\($", code[:at])]
    return bool(
        calls
        and _TAKES_TIMES.search(code[: calls[-1]])
        and not re.search(r"""["'={]""", code[calls[-1] :])
    )


def _numbers(pair: re.Match[str]) -> list[float]:
    return [float(pair[each].replace("−", "-")) for each in ("first", "second")]


def _may_be_times(pair: re.Match[str]) -> bool:
    start, end = _numbers(pair)
    return 0 <= start <= end


def _is_clip(found: re.Match[str]) -> bool:
    if not found["first"] or re.search(r"\.\d{4}", found[0]):
        return False
    start, end = _numbers(found)
    return 0 <= start <= end <= start + LONGEST_CLIP_SECONDS


def _outside(found: list[Extent], kept: list[Extent]) -> list[Extent]:
    """Those of `found` that do not lie wholly in what is `kept`."""
    inside = {at for start, stop in kept for at in range(start, stop)}
    return [each for each in found if not inside.issuperset(range(*each))]
