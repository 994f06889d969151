"""The classifier's speed: `predict` beside snipping alone and a librosa recipe, and `fit`."""

from __future__ import annotations

import tempfile
from collections import deque
from functools import partial
from pathlib import Path

import librosa
import numpy as np
from common import generated_audio, median_seconds, sized

import slang_lab as sl
from slang_lab.algorithms.common.batch import AudioBatch


def snip(classifier: sl.Classifier, folder: Path) -> None:
    deque(AudioBatch(classifier.snipper, folder), maxlen=0)


def recipe_features(folder: Path) -> None:
    """The mean and deviation of MFCCs on the same frames, with no model after them."""
    for path in sorted(folder.iterdir()):
        cepstra = librosa.feature.mfcc(y=librosa.load(path)[0], n_fft=1024, hop_length=512)
        np.r_[cepstra.mean(axis=1), cepstra.std(axis=1)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        day, project = sl.datasets.demo(), sl.Project(Path(scratch, "demo.slang"))
        project.add(day.audio)
        project.learn("general")
        classifier = sl.Classifier()
        for kind in ("syllable", "event"):
            spans = day.labels[day.labels["kind"] == kind]
            seconds = median_seconds(partial(classifier.fit, project, spans))
            print(f"fit on {len(spans):,} {kind}s: {seconds:.2f} s")
        seconds = median_seconds(partial(classifier.cross_validate, project, spans), rounds=1)
        print(f"cross-validate them in 5 folds, with new alphabets for each: {seconds:.1f} s")
        for name, files in (("2 long files", 2), ("clips of 5 s", sized(720, 12))):
            folder = generated_audio(Path(scratch, str(files)), hours=sized(1, 1 / 60), files=files)
            alone = median_seconds(partial(snip, classifier, folder))
            predicted = median_seconds(partial(classifier.predict, folder))
            recipe = median_seconds(partial(recipe_features, folder), rounds=3)
            print(
                f"predict 1 h in {name}: {predicted:.2f} s, {alone / predicted:.0%} of the speed "
                f"of snipping alone ({alone:.2f} s); librosa's MFCC features take {recipe:.2f} s"
            )


if __name__ == "__main__":
    main()
