"""Paint on a spectrogram to lift one sound out of it."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import soundfile
import traitlets
from numpy.typing import ArrayLike

from ... import spans
from ..._base import checks
from ..._base.errors import InputError
from ...algorithms.nmf.brush import Canvas, Stroke, filtered
from ...annotations.fields import checked_label
from ...audio import Sound
from ...models._common.clips import whole_recordings
from ...plot import spectra
from ...project import Project, audio_of
from .._base.view import answers, saves
from .._parts.parts_view import PartsView, offered_labels
from .._selection import stretch

ROWS, COLUMNS = 256, 768
USUAL_SECONDS = 5
SIZES = (1, 30)
EVERYWHERE = (0.0, 0.0, 1.0, 1.0)
SHOWN_HITS = 8


class Brush(PartsView):
    """The view that `sl.widgets.brush` makes.

    Examples
    --------
    >>> call = project.annotations.truth("dawn.wav", label="wren").iloc[0]
    >>> brush = sl.widgets.brush(project, "dawn.wav", call.start, call.end)
    >>> brush.paint([(call.start + 0.1, 4000), (call.end - 0.1, 4000)], size=20)
    >>> brush.paint([(call.start + 0.1, 500)], foreground=False)
    >>> brush.undo()
    >>> brush.similar(k=3)
    >>> brush.annotate("song")
    >>> brush.keep("song")
    """

    folder = "_brush"
    edition = traitlets.Int().tag(sync=True)
    """Rises when the painting changes other than by the pointer, so that the view draws it."""

    def _open(
        self, recording: str, start: float, end: float | None, band: Any, channel: int | None = None
    ) -> None:
        audio = audio_of({"recording": recording, "channel": channel}, self.project)
        longest = spectra.DECODED_SAMPLES / audio.sample_rate
        end = start + min(USUAL_SECONDS, longest / 2) if end is None else end
        place = stretch(self.project, recording, start, end)
        times = place["start"], place["end"]
        if not 64 / audio.sample_rate <= times[1] - times[0] <= longest:
            raise InputError(f"The brush takes from 64 samples to {longest:.3g} s of {recording}.")
        top = audio.sample_rate / 2
        if band is None:
            band = 0, self.project.snipper.grid.high if self.project.is_learned else top
        low, high = _pairs(band, "band is a pair of hertz: (low, high).")[0].tolist()
        if not 0 <= low < min(high, top):
            raise InputError(f"{low:g} to {high:g} Hz is not a band of {recording}.")
        self._channel = {} if channel is None else {"channel": channel}
        self._whole = whole = audio.sound(*times)
        self._place, self._band = place, (low, min(high, top))
        rows = spectra.FrequencyAxis(*self._band, ROWS)
        self._window = spectra.balanced_window(whole.duration / COLUMNS, rows, whole.sample_rate)
        levels, _ = spectra.spectrogram(audio, *times, COLUMNS, rows, self._window)
        self._picture, self._canvas = spectra.picture(levels), Canvas(levels)
        self._steps: list[Stroke | tuple] = []
        self._annotated: tuple[int, int] | None = None
        """After the last label from here: the number of steps, and the store's revision."""
        self._kept: str | None = None
        """The recording that holds that label, if it was kept with it."""
        self._refresh()

    def paint(self, points: ArrayLike, *, foreground: bool = True, size: int = 6) -> None:
        """Paint a stroke, on the sound or on its background.

        Parameters
        ----------
        points : array_like
            The pairs of seconds and hertz that it passes through.
        foreground : bool, default True
            False marks what is not the sound.
        size : int, default 6
            The brush's radius in cells of the picture, from 1 to 30.
        """
        places = _pairs(points, "Each point is a pair: (seconds, hertz).")
        corner, opposite = self._corners
        shares = (places - corner) / (opposite - corner)
        if not ((shares >= 0) & (shares <= 1)).all():
            shown = "{:g} to {:g} s and {:g} to {:g} Hz".format(corner[0], opposite[0], *self._band)
            raise InputError(f"A point lies outside the picture, which spans {shown}.")
        with self._lock:
            self.stroke(shares.tolist(), bool(foreground), size)
        self.edition += 1

    @property
    def mask(self) -> pd.DataFrame:
        """True where the sound is, with a row per frequency and a column per moment."""
        hertz = pd.Index(spectra.FrequencyAxis(*self._band, ROWS).frequencies, name="hertz")
        seconds = self._place["start"] + (np.arange(COLUMNS) + 0.5) / COLUMNS * self._whole.duration
        return pd.DataFrame(self._mask, hertz, pd.Index(seconds, name="seconds"), copy=True)

    @property
    def span(self) -> pd.DataFrame:
        """The box around the mask, as a table of one row or of none."""
        if not self._mask.any():
            return spans.table(low=np.nan, high=np.nan)
        down, right = np.nonzero(self._mask)
        shares = np.add([[right.min(), down.min()], [right.max(), down.max()]], [[0], [1]])
        corner, opposite = self._corners
        (start, high), (end, low) = corner + shares / (COLUMNS, ROWS) * (opposite - corner)
        return spans.table(
            self._place["recording"], start, end, low=low, high=high, **self._channel
        )

    @property
    def alone(self) -> Sound:
        """The painted sound alone, for the whole length of the picture."""
        return filtered(self._whole, self._chosen(), self._band, self._window)

    @property
    def rest(self) -> Sound:
        """What is left without it."""
        return Sound(self._whole.samples - self.alone.samples, self._whole.sample_rate)

    @property
    def query(self) -> Sound:
        """The sound on the bare floor of its recording, since nothing real lies in silence."""
        gains = np.maximum(self._chosen(), 10 ** (-np.maximum(self._canvas.rise - 3, 0) / 20))
        return self._cut_out(filtered(self._whole, gains, self._band, self._window))

    @answers
    def similar(self, k: int = SHOWN_HITS) -> pd.DataFrame:
        """Find the other stretches of the project that sound most like the painted sound.

        Parameters
        ----------
        k : int, default 8
            The most hits to give.

        Returns
        -------
        DataFrame
            Spans, as `sl.find.similar` gives them.
        """
        from ...find._similar import similar

        query, box, whole = self.query, self.span.iloc[0], whole_recordings(self.project)
        own = whole["recording"] == box["recording"]
        elsewhere = [
            whole[~own],
            whole[own].assign(end=box.start),
            whole[own].assign(start=box.end),
        ]
        within = pd.concat(elsewhere).query("end > start")
        return similar(self.project, query, k, within=within).query("score > 0")

    @saves
    def annotate(self, label: str) -> int:
        """Store the box around the painted sound.

        Parameters
        ----------
        label : str
            What it is.

        Returns
        -------
        int
            The annotation's id.
        """
        self._chosen()
        store = self.project.annotations
        before = store.revision
        (id,) = store.add(self.span.assign(label=checked_label(label)))
        if store.revision != before:
            self._annotated, self._kept = (len(self._steps), store.revision), None
        return id

    @saves
    def keep(self, label: str) -> str:
        """Keep the lifted sound in the project, as a recording of its own that has this label.

        Parameters
        ----------
        label : str
            What it is.

        Returns
        -------
        str
            The recording's name.
        """
        label, sound, box = checked_label(label), self._cut_out(self.alone), self.span.iloc[0]
        known = set(self.project.durations.index)
        self.project.add(sound, name="lifted")
        if not (new := [name for name in self.project.durations.index if name not in known]):
            raise InputError("The project has this very sound already. Relabel it on the timeline.")
        kept = spans.table(new[0], 0, sound.duration, label, low=box["low"], high=box["high"])
        (store := self.project.annotations).add(kept)
        self._annotated, self._kept = (len(self._steps), store.revision), new[0]
        if self.project.is_learned:
            self.project.learn()
        return new[0]

    @answers
    def file(self) -> dict[str, Any]:
        """The lifted sound as a WAV file to download."""
        sound, encoded = self._cut_out(self.alone), io.BytesIO()
        soundfile.write(encoded, sound.samples, sound.sample_rate, "FLOAT", format="WAV")
        name = f"{PurePosixPath(self._place['recording']).stem}_{self.span['start'][0]:.2f}s.wav"
        return {"name": name, "bytes": np.frombuffer(encoded.getvalue(), np.uint8)}

    def _cut_out(self, whole: Sound) -> Sound:
        edges = (self.span.iloc[0][["start", "end"]] - self._place["start"]) * whole.sample_rate
        return Sound(whole.read(*map(round, edges)), whole.sample_rate)

    @property
    def _corners(self) -> np.ndarray:
        """Seconds and hertz at the top left, and at the bottom right."""
        low, high = self._band
        return np.array([[self._place["start"], high], [self._place["end"], low]])

    def _chosen(self) -> np.ndarray:
        if not self._mask.any():
            raise InputError("Nothing is chosen yet. Paint on the sound first.")
        return self._mask

    def _refresh(self) -> dict[str, Any]:
        self._mask = self._canvas.mask(*self._painted())
        return self.painting()

    def _painted(self) -> tuple[list[Stroke], Sequence[float]]:
        regions = [each for each in self._steps if not isinstance(each, Stroke)]
        return [s for s in self._steps if isinstance(s, Stroke)], [EVERYWHERE, *regions][-1]

    @answers
    def scene(self) -> dict[str, Any]:
        low, high = self._band
        place = self._place | self._channel | {"low": low, "high": high}
        return {"place": place, "picture": self._picture, "labels": offered_labels(self.project)}

    @answers
    def painting(self) -> dict[str, Any]:
        strokes, region = self._painted()
        painted = {"strokes": [each._asdict() for each in strokes], "region": region}
        return painted | {"mask": self._mask, "box": self.span}

    @answers
    def stroke(self, points: list[list[float]], foreground: bool, radius: float) -> dict[str, Any]:
        radius = checks.number("size", radius, *SIZES)
        self._steps.append(Stroke(points, foreground, radius))
        return self._refresh()

    @answers
    def confine(self, region: list[float]) -> dict[str, Any]:
        self._steps.append(tuple(region))
        return self._refresh()

    @saves
    def undo(self) -> None:
        """Take back the last stroke or region, or what has just been labelled or kept."""
        store = self.project.annotations
        if self._annotated == (len(self._steps), store.revision):
            store.undo()
            if self._kept:
                self.project.remove(self._kept)
            return
        del self._steps[-1:]
        self._refresh()
        self.edition += 1

    @answers
    def take_selection(self, band: tuple[float, float] | None = None) -> None:
        span = self.selection.state["span"]
        band = self.selection.state["band"] if band is None else band
        if not span or span.get("path"):
            raise InputError("Select a stretch of the project first, as on the timeline.")
        self._open(span["recording"], span["start"], span["end"], band, span.get("channel"))

    @answers
    def part(self, name: str, rate: int, speed: float | None = None) -> dict[str, Any]:
        return self.play(self.rest if name == "rest" else self.alone, rate, speed)


def _pairs(values: ArrayLike, problem: str) -> np.ndarray:
    with suppress(TypeError, ValueError):
        pairs = np.atleast_2d(np.asarray(values, float))
        if len(pairs) and pairs.shape[1:] == (2,):
            return pairs
    raise InputError(problem)


def brush(
    project: Project,
    recording: str | None = None,
    start: float = 0,
    end: float | None = None,
    *,
    band: tuple[float, float] | None = None,
) -> Brush:
    """Paint a little of a sound and of its background, then hear it alone, label it or find more.

    Parameters
    ----------
    project : Project
        It need not be learned, except for searches.
    recording : str, optional
        By default the view opens on the shared selection, or else on the first recording.
    start, end : float, optional
        Seconds. By default the first five.
    band : (float, float), optional
        Hertz. By default from 0 to the top of the learned band.

    Returns
    -------
    Brush
        A widget, with the painted sound's `mask`, `span`, `alone`, `rest` and `query`.

    Examples
    --------
    >>> sl.widgets.brush(project, "dawn.wav", 10, 14)
    """
    made = Brush(project)
    if recording is None and made.selection.state["span"]:
        made.take_selection(band)
    elif not (recordings := project.all_recordings()):
        raise InputError("The project has no recordings. Run `project.add` first.")
    else:
        made._open(recording or recordings[0].name, start, end, band)
    return made
