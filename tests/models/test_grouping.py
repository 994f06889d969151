import numpy as np
import pandas as pd
import pytest
from scipy import signal
from sounds import write
from surveys import events, surveyed

import slang_lab as sl
from slang_lab.models._common.grouping import groups_to_hold_out

NAMES = [f"20240501_{hour:02d}{minute:02d}00.wav" for hour in (1, 2, 3, 4) for minute in (0, 1)]


def test_the_widest_grouping_that_teaches_every_label_is_held_out(tmp_path):
    project = surveyed(tmp_path, dict.fromkeys(NAMES, 1))
    examples = events({name: [1] for name in NAMES}, score=None)

    def chosen(groups=None):
        found = groups_to_hold_out(project, groups, examples, 5)
        return found.name, found.is_stated, pd.factorize(pd.Series(found)[NAMES])[0].tolist()

    assert chosen() == ("unbroken run", False, [0, 0, 1, 1, 2, 2, 3, 3])
    project.metadata.set(site="mill", machine="old", shift="day")
    project.metadata.set(NAMES[4:], machine="new", shift="night")
    assert chosen() == ("machine", True, [0, 0, 0, 0, 1, 1, 1, 1])
    assert chosen("shift")[0] == "shift"
    project.annotations.add(examples.assign(Fold=[1, 2, 3, 1, 2, 3, 1, 2]))
    assert chosen() == ("fold", True, [0, 1, 2, 0, 1, 2, 0, 1])
    assert chosen("recording") == ("recording", False, list(range(8)))
    with pytest.raises(sl.SlangError, match="no column 'farm'"):
        chosen("farm")
    scores = sl.metrics.evaluate_events(
        examples,
        examples,
        project.recordings,
        groups=groups_to_hold_out(project, None, examples, 5),
    )
    assert (scores.held_out, scores.is_grouped) == ("3 folds", True)


def test_clips_that_were_cut_from_one_take_are_held_out_together(tmp_path):
    """Each machine rings in its own way, and its label says nothing of its sound."""
    generator, rate = np.random.default_rng(0), 16_000
    for machine in range(6):
        hiss = generator.normal(0, 0.01, 4 * rate)
        peaks = (signal.iirpeak(it, 12, rate) for it in generator.uniform(200, 6000, 4))
        take = hiss + 20 * sum(signal.lfilter(*each, hiss) for each in peaks)
        for second, clip in enumerate(take.reshape(4, -1)):
            write(tmp_path / "clips" / "ab"[machine % 2] / f"{machine}-{second}.wav", clip, rate)
    project = sl.Project(tmp_path / "p.slang")
    project.add(tmp_path / "clips")
    project.learn(size=32)
    project.annotations.read_folders()
    groups = groups_to_hold_out(project, None, project.annotations.truth(), 3)
    assert all(first == f"{name[:4]}0.wav" for name, first in groups.items())
    scores = sl.Classifier().cross_validate(project, folds=3)
    assert (scores.held_out, scores.is_grouped) == ("6 backgrounds", False)
    assert scores.accuracy < 0.9
