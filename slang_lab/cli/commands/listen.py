"""`slang-lab listen`."""

from __future__ import annotations

import json
import math
import signal
import sys
import threading
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..._base.errors import InputError, unknown
from ..application import app, existing_project, write_out

if TYPE_CHECKING:
    from ...live import Count, Event, Pipeline
    from ...live.sources import Blocks, LiveSource


@app.command()
def listen(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL", help="A detector, a mixture, or a project in which sounds were taught."
        ),
    ],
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
    from ..._base.progress import say

    if annotate and not project and not model.is_dir():
        raise InputError("--annotate needs --project.")
    counts = [_count(each) for each in count or ()]
    source = _source(audio, device, rate, channels, format, speed)
    pipeline = _pipeline(model, project)
    if threshold is not None:
        for detector in pipeline.detectors:
            detector.thresholds = dict.fromkeys(detector.labels, threshold)
    _watch(pipeline, counts)

    def report(event: Event) -> None:
        try:
            write_out(f"{_line(event)}\n".encode())
        except OSError as error:
            pipeline.stop()
            if not isinstance(error, BrokenPipeError):
                raise

    actions = [report, *([live.save_clip(clips)] if clips else [])]
    actions += [live.annotate(pipeline.project)] if pipeline.project and annotate else []
    pipeline.when(None, *actions, cooldown=cooldown, before=before)
    pipeline.record(record)
    if sys.stderr.isatty():
        say(f"Listening to {source.name} for {', '.join(pipeline.meters)}. Ctrl+C stops.")
    pipeline.run(replace(source, blocks=partial(_until_signal, source)))
    if pipeline.reports.has_failed:
        raise typer.Exit(1)


def _source(
    audio: str | None, device: str | None, rate: int | None, channels: int, kind: str, speed: float
) -> LiveSource:
    from ... import live

    if audio is None:
        chosen = int(device) if device and device.isdecimal() else device
        return live.sound_card(chosen, sample_rate=rate)
    if device:
        raise InputError("Give AUDIO or --device, not both.")
    if audio != "-":
        return live.replay(audio, speed=speed)
    if rate is None:
        raise InputError("Raw PCM does not state its sample rate. Give --rate.")
    return live.pcm(rate, channels=channels, format=kind)


def _pipeline(model: Path, project: Path | None) -> Pipeline:
    from ...live import Pipeline
    from ...models._common.loading import EVENT_KINDS, load_model

    if not model.is_dir():
        detector = load_model(model, EVENT_KINDS)
        pipeline = Pipeline(existing_project(project) if project else None, detector)
        pipeline.wait()
        return pipeline
    if project:
        raise InputError("MODEL is a project already, so leave out --project.")
    pipeline = Pipeline(existing_project(model))
    _ = pipeline.taught  # It says so if there is none.
    return pipeline


def _watch(pipeline: Pipeline, counts: list[Count]) -> None:
    """A count of a mistyped label would be silent for ever."""
    ontology = pipeline.ontology
    labels = [*pipeline.meters, *(rule.label for rule in ontology.rules)]
    for count in counts:
        if set(labels).isdisjoint(ontology.expand(count.of)):
            raise unknown("label", count.of, labels)
        labels.append(count.label)
        pipeline.when(count)


def _until_signal(source: LiveSource, stop: threading.Event) -> Blocks:
    """Ctrl+C or SIGTERM ends a wait for sound at once, but lets a block that has come be finished.

    A second signal interrupts anything.
    """
    assert source.blocks
    is_waiting, is_asked = True, False

    def ask(*_: object) -> None:
        nonlocal is_asked
        was_asked, is_asked = is_asked, True
        if is_waiting or was_asked:
            raise KeyboardInterrupt

    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, ask)
    with suppress(KeyboardInterrupt), closing(source.blocks(stop)) as blocks:
        for block in blocks:
            is_waiting = False
            yield block
            is_waiting = True
            if is_asked:
                break
    is_waiting = False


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
