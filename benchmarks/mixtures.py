"""Time the mixture beside librosa with scikit-learn's NMF, and the brush's answer to a stroke.

python benchmarks/mixtures.py          # generated audio
python benchmarks/mixtures.py DRUMS    # onset F1 on a folder of tracks with drum-onsets.csv
"""

from __future__ import annotations

import sys
import tempfile
import warnings
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
from common import generated_audio, median_seconds, sized
from scipy import ndimage
from sklearn.decomposition import non_negative_factorization

import slang_lab as sl
from slang_lab.algorithms.nmf.factorization import FRAME_ROUNDS
from slang_lab.algorithms.nmf.templates import finer
from slang_lab.features import chunk

HOURS = sized(0.25, 0.02)
BANDS = {"KD": (0, 120), "SD": (150, 3000), "HH": (7000, 11_000)}
COLLAR = 0.05


def speed(folder: Path) -> None:
    day, project = sl.datasets.demo(), sl.Project(folder / "demo.slang")
    project.add(day.audio)
    project.learn()
    truth = day.labels.query("label in ['alarm', 'knock', 'ringtone']")
    mixture = sl.Mixture()
    print(f"fit on the demo: {median_seconds(lambda: mixture.fit(project, truth), 2):.1f} s")
    (path,) = generated_audio(folder / "long", HOURS).iterdir()
    spectra, grid = mixture.model.encoder.spectra, mixture.model.encoder.grid

    def recipe() -> None:
        samples, rate = librosa.load(path, sr=None)
        options = {"n_mels": grid.bands, "fmax": grid.high, "power": 1}
        mel = librosa.feature.melspectrogram(y=samples, sr=rate, **options).T
        fixed = {"H": spectra, "n_components": len(spectra), "update_H": False}
        with warnings.catch_warnings(action="ignore"):
            non_negative_factorization(
                mel, **fixed, solver="mu", beta_loss=1, max_iter=FRAME_ROUNDS, tol=0
            )

    for name, work in {"Mixture": lambda: mixture.predict(path), "librosa + NMF": recipe}.items():
        print(f"{name}: {HOURS * 3600 / median_seconds(work):,.0f} times real time")
    minute, stream = sl.audio.open_audio(path).sound(0, 60), mixture.stream(48_000)
    print(f"separating a minute: {median_seconds(lambda: mixture.separate(minute)):.2f} s")
    blocks = iter(np.split(minute.samples[: 500 * 2048], 500))
    seconds = median_seconds(lambda: stream.push(next(blocks)), 500)
    print(f"a live block of 43 ms: {1000 * seconds:.1f} ms")
    brush = sl.widgets.brush(project, *sl.course.excerpt(project))
    points = [(each, 3000) for each in brush.mask.columns[[100, 300]]]
    print(f"a brush stroke: {1000 * median_seconds(lambda: brush.paint(points), 5):.0f} ms")


def flux_peaks(project: sl.Project, bands: dict[str, tuple[float, float]]) -> pd.DataFrame:
    """Peaks of the spectral flux in each drum's band, against the loudest of the last 2 s."""
    grid, tables = finer(project.snipper.grid), []
    for name in project.recordings["recording"]:
        heights = np.sqrt(np.concatenate([f.mel for f in chunk(project.audio(name), grid, 0)]))
        padded = np.pad(heights, ((3, 1), (0, 0)))
        rises = np.maximum(padded[4:] - np.maximum(padded[:-4], padded[1:-3]), 0)
        for label, (low, high) in bands.items():
            flux = rises[:, (low <= grid.frequencies) & (grid.frequencies < high)].sum(axis=1)
            flux /= ndimage.maximum_filter1d(flux, 201, origin=92) + 1e-12
            peaks = np.flatnonzero(flux == ndimage.maximum_filter1d(flux, 9))
            times = grid.seconds(peaks)
            tables.append(sl.spans.table(name, times, times, label, flux[peaks]))
    return pd.concat(tables, ignore_index=True)


class DetectorOfOnsets(sl.Detector):
    """Scored as a mixture's hits are."""

    def _collar(self, project: sl.Project, known: object) -> float:
        return COLLAR


def with_held_out_thresholds(truth: pd.DataFrame, peaks: pd.DataFrame) -> pd.DataFrame:
    kept, levels = [], np.linspace(0.05, 0.95, 19)
    for (name, label), own in peaks.groupby(["recording", "label"]):
        marks, others = (t[(t.recording != name) & (t.label == label)] for t in (truth, peaks))
        f1 = [sl.metrics.event_f1(marks, others[others.score >= v], collar=COLLAR) for v in levels]
        kept.append(own[own.score >= levels[np.argmax(f1)]])
    return pd.concat(kept)


def drums(folder: Path, tracks: Path) -> None:
    project = sl.Project(folder / "drums.slang")
    project.add(tracks)
    project.learn()
    project.annotations.read(tracks / "drum-onsets.csv", complete=True)
    truth, rows = project.annotations.truth(label=list(BANDS)), {}
    for name, bands in {"any onset": dict.fromkeys(BANDS, (0, np.inf)), "bands": BANDS}.items():
        found = with_held_out_thresholds(truth, flux_peaks(project, bands))
        rows[f"flux, {name}"] = sl.metrics.evaluate_events(
            truth, found, project.recordings, collar=COLLAR
        )
    folds = len(project.recordings)
    for name, options in {"": {}, ", seed 1": {"seed": 1}, ", beta 0.5": {"beta": 0.5}}.items():
        rows[f"Mixture{name}"] = sl.Mixture(BANDS, **options).cross_validate(project, folds=folds)
    rows["Detector"] = DetectorOfOnsets(BANDS).cross_validate(project, folds=folds)
    print(pd.DataFrame({name: each.scores["f1"] for name, each in rows.items()}).T.round(2))
    print(repr(rows["Mixture"]).splitlines()[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:]:
            drums(Path(scratch), Path(sys.argv[1]))
        else:
            speed(Path(scratch))
