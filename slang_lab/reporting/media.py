"""The pictures and sounds of a page. Every sound of a view passes the speech screen here."""

from __future__ import annotations

import base64
import io
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from .. import privacy
from .._base.errors import AudioError, SlangWarning
from .._base.parallel import ordered_map
from ..algorithms.speech.activity import VOICE_BAND
from ..audio import AudioFile
from ..audio.playback import SLOWDOWN, ULTRASONIC_RATE, audible_speed, band_passed, data_url
from ..plot.spectra import thumbnail
from ..project import Project, SpanSource, audio_of

SCREENED_WHOLE_SECONDS = 2 * 3600
"""Of a longer project, only the surroundings of each clip are screened."""
LONGEST_SLOWED_SECONDS = 10
MOST_SOUND_BYTES = 8_000_000
WITHHELD, UNREACHED, TOO_LARGE = "withheld", "no audio", "left out"
BAND_ONLY = "band only"
ABOVE_VOICES = (VOICE_BAND[1], math.inf)
REASONS = {
    "": "This page was made without sound.",
    WITHHELD: "This sound is withheld: it may hold speech, or could not be screened for it.",
    UNREACHED: "The audio was out of reach when this page was made.",
    TOO_LARGE: "This sound was left out to keep the page small.",
}

SpanRecord = dict[str, Any]


@dataclass(frozen=True)
class Sharing:
    """What a page may hold."""

    audio: bool = True
    speech: bool = False
    redact: bool = True
    diary_notes: bool = False


class Media:
    def __init__(self, project: Project, sharing: Sharing) -> None:
        self.project, self.sharing = project, sharing
        self._clips: dict[tuple[SpanSource, float, float], dict[str, Any]] = {}
        self._taken = self._bytes = 0
        grid = project.snipper.grid if project.is_learned else None
        self._band = (grid.low, grid.high) if grid else None
        self._is_ultrasonic = grid is not None and grid.high > ULTRASONIC_RATE / 3

    def new_clips(self) -> list[dict[str, Any]]:
        """Those that were added since the last call, as `widgets/_page/clips.js` takes them."""
        first, self._taken = self._taken, len(self._clips)
        return list(self._clips.values())[first:]

    def has(self, span: SpanRecord, part: str) -> bool:
        """Whether the page holds the "sound" or the "picture" of a span that was added."""
        return part in self._clips[SpanSource.of(span), span["start"], span["end"]]

    def chosen(self, spans: Sequence[SpanRecord], most: int) -> list[SpanRecord]:
        """The first `most` spans, but passing over those that are known to be withheld."""
        return sorted(spans, key=self._is_known_withheld)[:most]

    def add(
        self,
        spans: Sequence[SpanRecord],
        *,
        shape: tuple[int, int] = (88, 200),
        longest: float = 3,
        framing: Callable[[SpanRecord], dict[str, float]] = lambda _: {},
    ) -> None:
        """Take in spans, up to `longest` seconds of each. `framing` is as for `thumbnail`."""
        keyed = {(SpanSource.of(each), each["start"], each["end"]): each for each in spans}
        new = {key: span for key, span in keyed.items() if key not in self._clips}
        jobs = [(span, self._is_known_withheld(span)) for span in new.values()]
        made = list(
            ordered_map(lambda job: self._clip(*job, shape, longest, framing(job[0])), jobs)
        )
        for (source, start, end), clip in zip(new, made, strict=True):
            self._bytes += len(clip.get("sound", ""))
            if self._bytes > MOST_SOUND_BYTES and clip.pop("sound", None):
                clip["remark"] = TOO_LARGE
            clip["reason"] = None if "sound" in clip else REASONS[clip["remark"]]
            place = source._asdict() | {"start": start, "end": end}
            self._clips[source, start, end] = place | clip

    @property
    def _screens(self) -> bool:
        return self.sharing.audio and not self.sharing.speech

    @cached_property
    def _withheld(self) -> dict[str, np.ndarray]:
        """The stretches to withhold, for each recording that was screened whole."""
        recordings = self.project.all_recordings()
        is_long = sum(each.duration for each in recordings) > SCREENED_WHOLE_SECONDS
        if not self._screens or is_long or self._is_ultrasonic:
            return {}
        with warnings.catch_warnings(action="ignore", category=SlangWarning):
            found = privacy.screen(self.project)
        times, rows = found[["start", "end"]].to_numpy(), found.groupby("recording").indices
        return {each.name: times[rows.get(each.name, [])] for each in recordings}

    def _is_screened(self, span: SpanRecord) -> bool:
        """The project's screen heard neither other files nor one channel alone."""
        source = SpanSource.of(span)
        return not source.path and source.channel is None and source.recording in self._withheld

    def _is_known_withheld(self, span: SpanRecord) -> bool:
        if not self._is_screened(span):
            return False
        starts, ends = self._withheld[span["recording"]].T
        return bool(((starts <= span["end"]) & (ends >= span["start"])).any())

    def _clip(
        self,
        span: SpanRecord,
        is_withheld: bool,
        shape: tuple[int, int],
        longest: float,
        framing: dict[str, float],
    ) -> dict[str, Any]:
        try:
            audio = audio_of(span, self.project)
            start = min(span["start"], audio.duration)
            until = min(span["end"], start + longest, audio.duration)
            drawn = thumbnail(audio, start, until, shape, band=self._band, **framing)
            clip = {"picture": _picture(drawn), "until": until, "remark": ""}
            if not self.sharing.audio:
                return clip
            return clip | self._sound(span, is_withheld, audio, start, until)
        except AudioError:
            return {"remark": UNREACHED}

    def _sound(
        self, span: SpanRecord, is_withheld: bool, audio: AudioFile, start: float, end: float
    ) -> dict[str, Any]:
        samples, rate, remark = audio.sound(start, end).samples, audio.sample_rate, ""
        is_slowed = self._is_ultrasonic and rate >= ULTRASONIC_RATE
        speed = 1 / SLOWDOWN if is_slowed else audible_speed(samples, rate)
        if speed < 1:
            samples = samples[: round(LONGEST_SLOWED_SECONDS * speed * rate)]
            samples = band_passed(samples, rate, ABOVE_VOICES) if self._screens else samples
        elif self._screens and (
            is_withheld if self._is_screened(span) else privacy.withholds(audio, start, end)
        ):
            low, high = np.array([span.get("low"), span.get("high")], float).tolist()
            is_boxed = VOICE_BAND[0] <= low < min(high, rate / 2)
            if not is_boxed or privacy.withholds(audio, start, end, band=(low, high)):
                return {"remark": WITHHELD}
            samples, remark = band_passed(samples, rate, (low, high)), BAND_ONLY
        sound = {"sound": data_url(samples, rate * speed), "speed": speed, "remark": remark}
        return sound | {"until": start + len(samples) / rate}


def rows(spans: pd.DataFrame) -> list[SpanRecord]:
    return spans.to_dict("records")


def image_url(image: Image.Image, kind: str, **options: Any) -> str:
    """Only the pixels are carried over, so no camera's position can be."""
    encoded = io.BytesIO()
    image.info.clear()
    image.save(encoded, kind, **options)
    return f"data:image/{kind};base64," + base64.b64encode(encoded.getvalue()).decode()


def _picture(drawn: dict[str, Any]) -> dict[str, Any]:
    """In grey, for the view to colour in the reader's theme."""
    brightness = (drawn["levels"] - drawn["floor"]) / (drawn["ceiling"] - drawn["floor"])
    image = Image.fromarray((np.clip(brightness, 0, 1) * 255).astype(np.uint8))
    place = {name: drawn[name] for name in ("start", "end", "low", "high", "inside")}
    if drawn["is_signal"]:
        wave = drawn["wave"].ravel().astype(float) / (np.nan_to_num(abs(drawn["wave"])).max() or 1)
        place |= {"is_signal": True, "wave": [None if np.isnan(x) else x for x in wave.round(3)]}
    return place | {"image": image_url(image, "jpeg", quality=70, optimize=True)}
