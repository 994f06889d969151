"""Pictures and clips of spans, as `data:` addresses. Audio that is out of reach is left out."""

from __future__ import annotations

import base64
import io
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from plotly.colors import sample_colorscale, unlabel_rgb

from ..audio import AudioFile, Sound
from ..audio.playback import SLOWDOWN, ULTRASONIC_RATE, audible_speed, data_url, in_a_row
from ..errors import AudioError
from ..parallel import ordered_map
from ..plot.gallery import CONTEXT, spread
from ..plot.spectra import thumbnail
from ..plot.style import HEAT
from ..project import Project

EXAMPLES = 5
PICTURE = (128, 240)
LONGEST_SECONDS = 5


class Media:
    def __init__(self, project: Project, *, audio: bool) -> None:
        self._grid, self._with_audio = project.snipper.grid, audio
        self._audio = cache(project.audio)

    def examples(self, spans: pd.DataFrame) -> list[dict[str, Any]]:
        """A picture and a clip for a few of the spans, all at one time scale."""
        length = min((spans["end"] - spans["start"]).median(), LONGEST_SECONDS)
        margin, band = CONTEXT * length, (self._grid.low, self._grid.high)

        def example(span: Any) -> dict[str, Any] | None:
            with suppress(AudioError):
                audio = self._audio(span.recording)
                drawn = thumbnail(audio, span.start, span.end, PICTURE, margin, length, band)
                clip = self._clip([_sound(audio, span.start - margin, span.end + margin)])
                return {"span": span, "picture": _picture_url(drawn), "clip": clip}
            return None

        return list(filter(None, ordered_map(example, spread(spans, EXAMPLES).itertuples())))

    def clips(self, groups: dict[str, pd.DataFrame]) -> dict[str, str | None]:
        """For each group, its spans in a row."""

        def clip(spans: pd.DataFrame) -> str | None:
            with suppress(AudioError):
                rows = spans.itertuples()
                return self._clip([_sound(self._audio(r.recording), r.start, r.end) for r in rows])
            return None

        return (
            dict(zip(groups, ordered_map(clip, groups.values()), strict=True))
            if self._with_audio
            else {}
        )

    def _clip(self, sounds: list[Sound]) -> str | None:
        if not self._with_audio:
            return None
        joined = in_a_row(sounds)
        rate = joined.sample_rate
        is_ultrasound = self._grid.high > ULTRASONIC_RATE / 3
        speed = 1 / SLOWDOWN if is_ultrasound else max(audible_speed(joined.samples, rate), 1)
        return data_url(joined.samples, rate * speed)


def _sound(audio: AudioFile, start: float, end: float) -> Sound:
    return audio.sound(min(start, audio.duration), min(end, start + LONGEST_SECONDS))


def _picture_url(drawn: dict[str, Any]) -> str:
    brightness = (drawn["levels"] - drawn["floor"]) / (drawn["ceiling"] - drawn["floor"])
    encoded = io.BytesIO()
    pixels = _palette()[(np.clip(brightness, 0, 1) * 255).astype(np.uint8)]
    Image.fromarray(pixels).save(encoded, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


@cache
def _palette() -> np.ndarray:
    colors = sample_colorscale(HEAT, np.linspace(0, 1, 256).tolist())
    return np.array([unlabel_rgb(each) for each in colors], np.uint8)
