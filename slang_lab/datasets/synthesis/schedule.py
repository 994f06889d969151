"""Where the day is spent, and what happens there."""

from __future__ import annotations

from typing import NamedTuple


class ScenePlan(NamedTuple):
    level: float
    """The background's level in dB relative to full scale."""
    echo: float
    """The reverberation time in seconds."""
    events: dict[str, float]
    """How many a minute. They take turns, and the last named are left out if time runs short."""
    interruptions: dict[str, float]
    """More events, which may fall on top of the others."""


class Visit(NamedTuple):
    place: str
    seconds: float
    oddity: str | None = None


PLACES = {
    "garden": ScenePlan(-47, 0.15, {"song": 7.5, "knock": 0.4, "ringtone": 0.4}, {"dog": 1.3}),
    "kitchen": ScenePlan(
        -47,
        0.35,
        {"music": 2, "alarm": 2.2, "knock": 1.5, "ringtone": 1, "speech": 1},
        {"clink": 3},
    ),
    "street": ScenePlan(
        -38, 0.2, {"car": 5, "ringtone": 0.7, "speech": 1}, {"dog": 1.5, "alarm": 0.7}
    ),
    "office": ScenePlan(-46, 0.3, {"knock": 2.2, "ringtone": 1.8, "alarm": 1.6, "speech": 2.6}, {}),
    "cafe": ScenePlan(-41, 0.5, {"music": 3, "speech": 1.2}, {"clink": 4, "ringtone": 0.5}),
    "rain": ScenePlan(-40, 0.15, {"car": 1.5, "dog": 1.5, "knock": 1, "song": 1.4, "owl": 1.4}, {}),
    "night": ScenePlan(-46, 0.25, {"owl": 5.5, "dog": 1.5, "car": 0.5, "alarm": 0.4}, {}),
}

DAY = {
    "20240518_051000.wav": (Visit("garden", 120),),
    "20240518_064000.wav": (Visit("garden", 66), Visit("kitchen", 54)),
    "20240518_074500.wav": (Visit("kitchen", 62), Visit("street", 58)),
    "20240518_090000.wav": (Visit("street", 45), Visit("office", 75)),
    "20240518_103000.wav": (Visit("office", 57), Visit("cafe", 63)),
    "20240518_121500.wav": (Visit("cafe", 68, "glass"), Visit("street", 52)),
    "20240518_134000.wav": (Visit("rain", 54), Visit("office", 66)),
    "20240518_152000.wav": (Visit("office", 39), Visit("rain", 37), Visit("cafe", 44)),
    "20240518_170000.wav": (Visit("street", 51, "siren"), Visit("garden", 69)),
    "20240518_183000.wav": (Visit("garden", 55, "bell"), Visit("kitchen", 65)),
    "20240518_210500.wav": (Visit("kitchen", 50), Visit("rain", 33), Visit("night", 37)),
    "20240518_231500.wav": (Visit("night", 120, "creak"),),
}
