"""Labels as sound, pieced together from recorded examples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import soxr

from ...audio import Sound
from ...audio.playback import LONGEST_PLAYER_SECONDS, faded
from .bouts import Bouts

LONGEST_SECONDS = 10


def takes(spans: pd.DataFrame, labels: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
    """A span for each label: a typical one, and all from one bout as far as possible."""
    spans = spans[spans["label"].isin(labels)]
    spans = spans.iloc[rng.permutation(len(spans))]
    bouts = spans.groupby("bout", sort=False)
    ranked = spans.assign(variety=-bouts["label"].transform("nunique"), turn=bouts.ngroup())
    ranked = ranked.sort_values(["variety", "turn", "score"], ascending=[True, True, False])
    return ranked.drop_duplicates("label")


def pauses(bouts: Bouts) -> dict[str, float]:
    """The median pause after each label within a bout."""
    spans = bouts.spans
    goes_on = spans["bout"].shift(-1) == spans["bout"]
    after = pd.Series(np.roll(bouts.pauses, -1))[goes_on].clip(0, LONGEST_SECONDS)
    return after.groupby(spans["label"]).median().to_dict()


def spoken(labels: Sequence[str], sounds: Mapping[str, Sound], after: Mapping[str, float]) -> Sound:
    """At the highest of the sounds' rates, and cut where a player would cut it."""
    rate = max(each.sample_rate for each in sounds.values())
    words = {
        label: np.pad(
            soxr.resample(faded(sound.samples, sound.sample_rate), sound.sample_rate, rate),
            (0, round(after.get(label, 0) * rate)),
        )
        for label, sound in sounds.items()
    }
    ends = np.cumsum([len(words[label]) for label in labels])
    count = int(np.searchsorted(ends, LONGEST_PLAYER_SECONDS * rate))
    return Sound(np.concatenate([words[label] for label in labels[:count]]), rate)
