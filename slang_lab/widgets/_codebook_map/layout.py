"""Vectors as places on a plane: principal components at once, and UMAP when it is ready.

UMAP compiles for some seconds on each use, so it runs in a process of its own, as this
module. Its result is kept in the project's cache.
"""

from __future__ import annotations

import gc
import hashlib
import inspect
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import orthogonal_procrustes

from ...project.cache import load_result, save_result

COMPONENTS = 32
LEAST_POINTS = 10
SETTINGS = {"min_dist": 0.3, "random_state": 0, "n_jobs": 1, "init": "pca"}
NEIGHBOURS = 15
RESULT, LOG = "places.npy", "log.txt"
HEIGHT = 0.55  # As a share of the width.


class Projection:
    """The project in `folder` keeps UMAP's results under a hash of their input."""

    def __init__(self, vectors: np.ndarray, folder: Path, *, umap: bool) -> None:
        self._components = principal_components(vectors)
        digest = hashlib.sha256(f"{SETTINGS} {NEIGHBOURS} {vectors.shape}".encode())
        digest.update(np.ascontiguousarray(vectors).data)
        self._key = folder, "maps", digest.hexdigest()
        self._wanted = umap and len(vectors) >= LEAST_POINTS
        self._umap = (self._wanted and load_result(*self._key)) or {}
        self._job: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self.problem = ""

    @property
    def method(self) -> str:
        return "umap" if self._umap else "pca"

    @property
    def places(self) -> np.ndarray:
        """Shape (vectors, 2), within -1..1."""
        places = self._components[:, :2]
        if self.method == "umap":
            found = self._umap["places"] - self._umap["places"].mean(axis=0)
            places = found @ orthogonal_procrustes(found, places)[0]  # So that points move little.
        else:  # A few far points would squeeze all the others into a blot.
            places = places - np.median(places, axis=0)
            places = np.arcsinh(places / (2 * np.median(np.abs(places), axis=0) + 1e-6))
        places = places - (places.max(axis=0) + places.min(axis=0)) / 2
        return places / np.maximum(np.abs(places).max(axis=0), 1e-9) * [1, HEIGHT]

    def is_working(self) -> bool:
        """Whether UMAP is still to come. The first call starts it."""
        if not self._wanted or self._is_closed or self.problem or self._umap:
            return False
        if self._job is None:
            self._start()
        elif self._job.poll() == 0:
            self._umap = {"places": np.load(Path(self._scratch.name, RESULT), allow_pickle=False)}
            save_result(*self._key, self._umap)
        elif self._job.poll() is not None:
            log = Path(self._scratch.name, LOG).read_text(errors="replace")
            self.problem = (log.strip() or "it was stopped").splitlines()[-1]
        return not (self.problem or self._umap)

    def _start(self) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        result, log = (Path(self._scratch.name, name) for name in (RESULT, LOG))
        with tempfile.TemporaryFile() as given, log.open("wb") as output:
            np.save(given, self._components)
            given.seek(0)
            # Without -P, a `umap.py` beside the notebook would be imported in UMAP's place.
            command = [sys.executable, "-P", "-m", __name__, str(result)]
            self._job = subprocess.Popen(command, stdin=given, stdout=output, stderr=output)
        self._ending = weakref.finalize(self, _end, self._job, self._scratch.cleanup)

    def close(self) -> None:
        """Keep the places as they are: UMAP is stopped, or never started."""
        self._is_closed = True
        if self._job is not None:
            self._ending()


def _end(job: subprocess.Popen[bytes], clean_up: Callable[[], None]) -> None:
    job.terminate()
    job.wait()
    clean_up()


def principal_components(vectors: np.ndarray) -> np.ndarray:
    """At least two columns, the most varied first."""
    centred = vectors - vectors.mean(axis=0)
    if len(centred) < centred.shape[1]:
        values, rows = np.linalg.eigh(centred @ centred.T)
        scores = rows[:, : -COMPONENTS - 1 : -1] * np.sqrt(values[: -COMPONENTS - 1 : -1].clip(0))
    else:
        scores = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -COMPONENTS - 1 : -1]
    scores *= np.where((scores**3).sum(axis=0) < 0, -1, 1)  # An eigenvector's sign is arbitrary.
    return np.pad(scores, [(0, 0), (0, max(2 - scores.shape[1], 0))]).astype(np.float32)


def _compile_only_what_is_called() -> None:
    """UMAP declares the types of many loops, so importing it compiles them all, which takes most
    of a minute. A map calls few of them. Without their types, numba waits for the first call."""
    import numba

    eager: Callable[..., Any] = numba.njit

    def lazy(*given: Any, **options: Any) -> Any:
        return eager(*filter(inspect.isfunction, given), **options)

    numba.njit = lazy


def _embed(target: Path) -> None:
    from sklearn.neighbors import NearestNeighbors

    gc.disable()  # It would take a seventh of the compiler's time, and this process is short.
    _compile_only_what_is_called()
    from umap import UMAP

    vectors = np.load(sys.stdin.buffer, allow_pickle=False)
    count = min(NEIGHBOURS, len(vectors) - 1)
    # An exact search of every point takes less time than compiling UMAP's own search does.
    distances, nearest = NearestNeighbors(n_neighbors=count).fit(vectors).kneighbors(vectors)
    known = nearest.astype(np.int32), distances.astype(np.float32)
    places = UMAP(n_neighbors=count, precomputed_knn=known, **SETTINGS).fit_transform(vectors)
    if not np.isfinite(places).all():
        sys.exit("these points are too alike to be laid out")
    np.save(target, places)


if __name__ == "__main__":
    _embed(Path(sys.argv[1]))
