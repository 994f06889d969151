"""The object that an analyst works with."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._base.errors import AudioError, InputError, SlangWarning
from .._base.parallel import Client
from .._base.progress import counted, spoken_duration
from ..audio import AudioFile, Paths, Sound, discover
from ..audio.locations import is_url, place
from ..embedding.opening import ModelLike, open_model
from ..features import Grid
from ..features.featurizers import FeaturizerLike
from ..snips import Codebook, Snipper, Snips, network, size_curve
from ..snips.codebook import HALO_MASS
from ..snips.learn import CURVE_SIZES
from . import learning, relinking
from .annotations import Annotations, StoredOntology
from .clocks import Clocks
from .effort import Effort
from .metadata import Metadata
from .reading import stored_snips
from .recording import recording_table
from .settings import Band
from .store import ProjectStore

if TYPE_CHECKING:
    import networkx as nx


class Project(ProjectStore):
    """A folder that remembers recordings, snips and annotations. The audio stays where it is.

    Several notebooks may have one project open. A project of an older format is upgraded when it
    is opened, after a backup of its database.

    Parameters
    ----------
    path : str or Path
        The project's own folder, which is made if it is not there.

    Attributes
    ----------
    path : Path
        The folder, as an absolute path.
    annotations : Annotations
        The labels, with their history.
    ontology : StoredOntology
        How the labels relate to each other.
    metadata : Metadata
        Your own columns for the recordings, such as their site.
    clocks : Clocks
        Corrections of when the recordings began.

    Examples
    --------
    >>> project = sl.Project("garden.slang")
    >>> project.add("card/")
    >>> project.learn()
    >>> snips = project.snips("dawn.wav")
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self.ontology = StoredOntology(self.database)
        self.annotations = Annotations(
            self.database, self.catalog, self.ontology, self.snips, lambda: Effort(self)
        )
        self.metadata = Metadata(self.database, self.catalog)
        self.clocks = Clocks(self.database, self.catalog)

    def __repr__(self) -> str:
        durations = [each.duration for each in self.catalog.all()]
        size = f"{counted(len(durations), 'recording')}, {spoken_duration(sum(durations))}"
        state = str(self.snipper.grid) if self.is_learned else "not learned yet"
        return f"<Project {self.path.name!r}: {size}; {state}>"

    def add(
        self,
        audio: Paths | np.ndarray | Sound,
        *,
        channel: int | None = None,
        sample_rate: int | None = None,
        name: str | None = None,
    ) -> None:
        """Add files, folders (to any depth) or a list of them. Adding again adds only what is new.

        A file that has moved, or has been renamed, copied, tagged or finished, finds its recording
        again. A file that cannot be used is listed in `skipped`, and the rest go on.

        Parameters
        ----------
        audio : str, Path, list of them, numpy.ndarray or Sound
            Files and folders, on a disk or at a URL, which are read in place. An array has shape
            (samples,), or two dimensions with time as the longer, and is kept in the project.
            So is a `Sound`.
        channel : int, optional
            The one channel to use, counted from 0. By default all are mixed down.
        sample_rate : int, optional
            An array's rate in hertz, which it must have.
        name : str, default "array"
            The name of an array or a `Sound` as a recording.

        Examples
        --------
        >>> project.add("next-card/")
        >>> project.add("interview.wav", channel=1)
        >>> project.add(np.sin(np.arange(3600) / 57), sample_rate=360, name="ecg")
        """
        if isinstance(audio, Sound):
            if sample_rate not in (None, audio.sample_rate):
                raise InputError(f"The sound has its own rate, {audio.sample_rate:,} Hz.")
            self.catalog.keep(Sound.of(audio.samples, audio.sample_rate, channel), name or "array")
        elif isinstance(audio, np.ndarray) and audio.dtype.kind not in "OUT":
            self.catalog.keep(Sound.of(audio, sample_rate, channel), name or "array")
        elif sample_rate is not None or name is not None:
            raise InputError("`sample_rate` and `name` are for NumPy arrays; files have their own.")
        else:
            self.catalog.add(discover(audio), channel)

    def relink(self, recording: str, path: str | os.PathLike[str] | None = None) -> None:
        """Say that a file is this recording, though an edit has changed its samples.

        The recording keeps its name, clock and annotations, and its snips are made again. If the
        file has been added as a recording of its own, that one is removed. It is refused if an
        annotation would be lost, and warns if the length differs.

        Parameters
        ----------
        recording : str
            The recording's name.
        path : str or Path, optional
            The edited file, which must start where the original did. By default it is the file
            that now lies in the recording's place.

        Examples
        --------
        >>> import soundfile
        >>> sound = project.sound("dawn.wav")
        >>> soundfile.write("quieter.flac", sound.samples / 2, sound.sample_rate)
        >>> project.relink("dawn.wav", "quieter.flac")
        """
        with learning.learning_lock(self.database):
            known = self.catalog.get(recording)
            there = (each for each in known.places if is_url(each) or Path(each).exists())
            file = place(next(there, known.path) if path is None else path)
            relinking.relink(self.database, known, file, self.catalog.all())

    def remove(self, recording: str) -> None:
        """Forget a recording that has no annotations. Its file is left alone.

        Parameters
        ----------
        recording : str
            The recording's name. Annotations that were deleted from it can no longer be restored.

        Examples
        --------
        >>> project.add("call.wav")
        >>> project.remove("call.wav")
        """
        with learning.learning_lock(self.database):
            relinking.remove(self.database, self.catalog.get(recording))

    @property
    def recordings(self) -> pd.DataFrame:
        """A row per recording, in the order of adding.

        Returns
        -------
        pandas.DataFrame
            `recording` is its name. `duration` in seconds, `sample_rate` in hertz and `channels`
            are as decoded. `started_at` is the recorder's own clock, without a zone, and
            `utc_offset` is in hours where the file states it. After `learn`, `band` says whether
            its sound is "inside", "partly outside" or "outside" the band. `problem` says why its
            sound or its snips cannot be had, and is otherwise empty. The columns of `metadata`
            follow, and the clock is as `clocks` has corrected it.
        """
        rows = self.version.rows() if self.is_learned else {}
        recordings = self.catalog.checked()
        states = [rows.get(each.id) for each in recordings]
        table = recording_table(recordings).assign(
            band=[row["band"] if row else "" for row in states],
            problem=[
                each.problem or (row and row["problem"]) or ""
                for each, row in zip(recordings, states, strict=True)
            ],
        )
        return table.join(self.metadata.of(recordings))

    @property
    def skipped(self) -> pd.DataFrame:
        """The files that `add` could not use, as a table of `recording` and `reason`."""
        return self.catalog.skipped()

    def audio(self, recording: str) -> AudioFile:
        """A recording's file, to read in blocks.

        Parameters
        ----------
        recording : str
            The recording's name.

        Returns
        -------
        AudioFile
            It has `sample_rate` in hertz, `duration` in seconds and `length` in samples.
            `blocks(start, stop)` yields mono float32 arrays between two sample numbers.

        Examples
        --------
        >>> peak = max(abs(block).max() for block in project.audio("dawn.wav").blocks())
        """
        return self.catalog.audio(recording)

    def sound(self, recording: str, start: float = 0, end: float | None = None) -> Sound:
        """The samples from `start` to `end` seconds. In a notebook they show as a player.

        Parameters
        ----------
        recording : str
            The recording's name.
        start : float, default 0
            Seconds from its start.
        end : float, optional
            Likewise. By default, and at most, it is the recording's end.

        Returns
        -------
        Sound
            Mono float32 samples, at the recording's own rate.

        Examples
        --------
        >>> project.sound("dawn.wav", 12, 15).duration
        3.0
        """
        return self.audio(recording).sound(start, end)

    def learn(
        self,
        preset: str | Grid | None = None,
        *,
        alphabets: Sequence[FeaturizerLike] | None = None,
        band: Band | None = None,
        size: int | None = None,
        seed: int | None = None,
        refit: bool = False,
        client: Client | None = None,
    ) -> None:
        """Learn the alphabets, once, and snip every recording that has no snips yet.

        A setting that is left out stays as it was. Other settings, or `refit`, make a new version
        of the snips. An interrupted run resumes. After `embed`, it embeds new recordings too.

        Parameters
        ----------
        preset : str or Grid, optional
            The frames and bands: "auto", "general", "birdsong", "speech", "bats" or your own
            `Grid`. At first it is "auto", which looks at the audio and says what it chose.
        alphabets : list of str or Featurizer, optional
            The alphabets that describe whole frames. At first they are the preset's. The staves
            are always learned beside them.
        band : (float, float) or "auto", optional
            The lowest and the highest frequency to listen to, in hertz, in place of the preset's.
            "auto" goes back to the preset's.
        size : int, optional
            The most snips in each whole-frame alphabet, from 2 to 2,048. At first it is 256.
        seed : int, optional
            The same audio and seed give the same snips. At first it is 0.
        refit : bool, default False
            Learn the alphabets afresh, from all the audio that the project has now.
        client : distributed.Client, optional
            A dask cluster, whose workers do the snipping.

        Examples
        --------
        >>> project.learn()
        >>> project.learn(band=(3000, 7000))
        """
        self._learn(
            lambda before: before.changed(preset, alphabets, size, seed, band), refit, client
        )

    def embed(
        self,
        model: ModelLike | pd.DataFrame | None,
        *,
        sample_rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
        output: str | None = None,
        name: str | None = None,
        client: Client | None = None,
    ) -> None:
        """Run a pretrained model over every recording, once, and use its vectors beside the snips.

        Search, review, classifiers, detectors, anomalies and the map then use them, unless they are
        given `embedding=False`. They also make one more alphabet, "embedding". An interrupted run
        resumes, and `learn` embeds recordings that are added later.

        Parameters
        ----------
        model : str, Path, callable, pandas.DataFrame or None
            An ONNX or TFLite file, its folder, or "owner/name" on the Hugging Face hub. These need
            the extra `embedding`. BirdNET 2.4 and Perch 2 need no other argument. A function takes
            one window as float32 samples and returns its vector, and is called from several
            threads. A table has `recording`, `start`, `end`, and either `vector` or a column for
            each number. None stops using the embedding, which stays on disk.
        sample_rate : int, optional
            The rate in hertz that any other model or a function takes.
        window : float, optional
            The seconds that it takes at once, unless its file fixes them.
        hop : float, optional
            Seconds from one window to the next, at most a window. By default half of one.
        output : str, optional
            The file's output that holds the vector, if it is not plain which.
        name : str, optional
            What to call the embedding. Tables of one name are taken to be of one model.
        client : distributed.Client, optional
            A dask cluster, whose workers must see the model's file at the same path.

        Examples
        --------
        >>> project.embed("tiny.onnx", sample_rate=16_000)
        >>> project.snips("dawn.wav", 10, 20).text("embedding")
        """
        options = {"sample_rate": sample_rate, "window": window, "hop": hop, "output": output}
        if model is None:
            self.embedding.stop_using()
            return
        opened = None
        if not isinstance(model, pd.DataFrame):
            opened = open_model(model, name=name, **options)  # type: ignore[arg-type]
        elif given := [each for each, value in options.items() if value is not None]:
            raise InputError(f"`{given[0]}` is for a model, and a table has its own windows.")
        if not self.is_learned:
            self.learn(client=client)
        if opened:
            self.embedding.use_model(opened, client)
        else:
            self.embedding.use_table(model, name or "table")

    @property
    def snipper(self) -> Snipper:
        """What turns sound into the project's snips: its grid, and a codebook per alphabet."""
        return self.embedding.snipper(self.version.snipper)

    def codebook(self, alphabet: str | None = None) -> Codebook:
        """One alphabet's codebook: by default the first, timbre.

        Parameters
        ----------
        alphabet : str, optional
            One of `project.snipper.alphabets`. By default it is the first.

        Returns
        -------
        Codebook
            Its snips, with their spelling, spectra and halos.

        Examples
        --------
        >>> table = project.codebook().table()
        """
        return self.audible(self.snipper.codebook(alphabet))

    def snips(self, recording: str, start: float = 0, end: float | None = None) -> Snips:
        """A recording as snips. It prints as text, and `np.asarray` gives (frames, alphabets).

        Parameters
        ----------
        recording : str
            The recording's name.
        start : float, default 0
            Seconds from its start.
        end : float, optional
            Likewise. By default, and at most, it is the recording's end.

        Returns
        -------
        Snips
            The frames whose middle lies in that time. They never change while you hold them.

        Examples
        --------
        >>> codes = np.asarray(project.snips("dawn.wav", 12, 15))
        """
        stored = stored_snips(lambda: self.version, self.catalog, recording)
        for reason in stored.problems.values():
            raise AudioError(recording, reason)
        (snips,) = self.embedding.attached(stored.snips)
        if stored.outside:
            message = f"The sound of {recording} lies outside the band ({snips.snipper.grid})."
            warnings.warn(message, SlangWarning, stacklevel=2)
        return snips.crop(start, end)

    def size_curve(
        self, alphabet: str | None = None, *, sizes: Sequence[int] = CURVE_SIZES
    ) -> pd.DataFrame:
        """How much alphabets of several sizes explain, and how stable their snips are.

        Parameters
        ----------
        alphabet : str, optional
            One of `project.snipper.alphabets`. By default it is the first.
        sizes : sequence of int, default (8, 16, 32, 64, 128, 256, 512)
            The numbers of snips to try. Each is learned from a sample of the audio, and not kept.

        Returns
        -------
        pandas.DataFrame
            Indexed by `size`. `explained` is the share of the features' variation that the snips
            keep. `stable` is the share of frames that keep their snip when cut a little later.

        Examples
        --------
        >>> curve = project.size_curve(sizes=[8, 16])
        """
        snipper, sources = self.snipper, self.learnable_audio()
        chosen = snipper.featurizers[snipper.column(alphabet)]
        return size_curve(sources, snipper.grid, chosen, sizes=sizes)

    def network(self, alphabet: str | None = None, *, mass: float = HALO_MASS) -> nx.DiGraph:
        """The snips of one alphabet, linked by confusion, similarity and succession.

        Parameters
        ----------
        alphabet : str, optional
            One of `project.snipper.alphabets`. By default it is the first.
        mass : float, default 0.95
            The share of a snip's confusion, from 0 to 1, that its halo covers.

        Returns
        -------
        networkx.DiGraph
            A node for each snip, with its `count` in the project.

        Examples
        --------
        >>> graph = project.network()
        """
        corpus = self.corpus()
        codebook = self.snipper_of(corpus).codebook(alphabet)
        return network(codebook, (snips[alphabet] for snips in corpus), mass=mass)


def checked_project(project: Project) -> None:
    if not isinstance(project, Project):
        raise InputError(f"This takes a Project first, not a {type(project).__name__}.")


def openers(project: Project, channel: int | None = None) -> dict[str, Callable[[], AudioFile]]:
    """A project's audio as a model takes it: by name, and opened only when its turn comes."""
    if channel is not None:
        raise InputError("A project's channels are chosen in `add`, not here.")
    return {each.name: each.audio for each in project.catalog.all()}
