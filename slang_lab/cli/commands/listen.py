"""`slang-lab listen`."""

from __future__ import annotations

import json
import math
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ..application import app, existing_project

if TYPE_CHECKING:
    from ...live import Count, Event


@app.command()
def listen(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A detector.")],
    audio: Annotated[
        str | None,
        typer.Argument(
            metavar="[AUDIO]", help="A file to replay, or - for raw PCM. Else the sound card."
        ),
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sound card's input, or its number.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(metavar="HERTZ", help="Of raw PCM, or of the sound card.")
    ] = None,
    channels: Annotated[int, typer.Option(help="Of raw PCM.")] = 1,
    format: Annotated[
        str, typer.Option(metavar="NAME", help="Of raw PCM: s16le, s32le, f32le or u8.")
    ] = "s16le",
    speed: Annotated[float, typer.Option(help="Of a replay. inf does not wait.")] = 1.0,
    threshold: Annotated[
        float | None, typer.Option(help="The least score to report, in place of the model's.")
    ] = None,
    count: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL:TIMES:SECONDS", help="Also report such runs. Repeatable."),
    ] = None,
    cooldown: Annotated[float, typer.Option(help="Seconds before a label is reported again.")] = 0,
    clips: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each event's sound here.")
    ] = None,
    before: Annotated[float, typer.Option(help="Seconds that a clip has before its event.")] = 2,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save all of the sound here.")
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also use this project's rules and taught sounds."),
    ] = None,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="Store the events in the project.")
    ] = False,
) -> None:
    """Run a detector on live sound, and print a line of JSON for each event."""
    from ... import live
    from ...estimators.detector import Detector
    from ...progress import say

    if annotate and not project:
        raise InputError("--annotate needs --project.")
    if audio == "-" and rate is None:
        raise InputError("Raw PCM does not state its sample rate. Give --rate.")
    counts = [_count(each) for each in count or ()]
    if audio is None:
        chosen = int(device) if device and device.isdecimal() else device
        source = live.sound_card(chosen, sample_rate=rate)
    elif audio == "-":
        source = live.pcm(rate or 0, channels=channels, format=format)
    else:
        source = live.replay(audio, speed=speed)
    detector = Detector.load(model)
    if threshold is not None:
        detector.thresholds = dict.fromkeys(detector.labels, threshold)
    opened = existing_project(project) if project else None
    pipeline = live.Pipeline(opened, detector)

    def report(event: Event) -> None:
        try:
            print(_line(event), flush=True)
        except BrokenPipeError:
            pipeline.stop()

    for each in counts:
        pipeline.when(each)
    actions = [report, *([live.save_clip(clips)] if clips else [])]
    actions += [live.annotate(opened)] if opened and annotate else []
    pipeline.when(None, *actions, cooldown=cooldown, before=before)
    pipeline.record(record)
    if sys.stderr.isatty():
        say(f"Listening to {source.name} for {', '.join(detector.labels)}. Ctrl+C stops.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        pipeline.run(source)
    pipeline.wait()


def _count(text: str) -> Count:
    from ...live import Count

    try:
        label, times, within = text.rsplit(":", 2)
        numbers = int(times), float(within)
    except ValueError:
        raise InputError(
            f"--count is LABEL:TIMES:SECONDS, as in knock:3:2, not {text!r}."
        ) from None
    return Count(label, numbers[0], within=numbers[1])


def _line(event: Event) -> str:
    return json.dumps(
        {
            "recording": event.recording,
            "start": round(event.start, 4),
            "end": round(event.end, 4),
            "label": event.label,
            "score": round(event.score, 4) if math.isfinite(event.score) else None,
            "origin": event.origin,
            "clock": event.clock and event.clock.isoformat(timespec="milliseconds"),
        }
    )
