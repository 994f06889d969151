"""A span's own sound is sought, not the background that it came with."""

import shutil

import numpy as np
import pytest
from planted import labels_of, sound
from scipy.signal import butter, sosfilt
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.algorithms.search import transplant
from slang_lab.algorithms.search.space import Space
from slang_lab.audio import Sound
from slang_lab.find._common.queries import query_settings

WEATHERS = {"a.wav": (100, 700), "b.wav": (1500, 3500), "c.wav": (4000, 9000)}
WHOLE_BAND = (0, np.inf)


@pytest.fixture(scope="module")
def weathers(tmp_path_factory):
    """Each recording has its own noise, under two "up" and two "trill". a.wav ends with both."""
    folder, rows = tmp_path_factory.mktemp("weathers"), []
    for seed, (name, band) in enumerate(WEATHERS.items()):
        samples = sosfilt(
            butter(2, band, "bandpass", fs=RATE, output="sos"), noise(24, 1, seed=seed)
        )
        samples = 0.05 * samples / samples.std() + noise(24, seed=seed + 9)
        for second, kind in zip(range(2, 18, 4), ["up", "trill"] * 2, strict=True):
            samples[second * RATE : (second + 1) * RATE] += 0.1 * sound(kind)
            rows.append((name, second, second + 1, kind))
        if name == "a.wav":
            samples[20 * RATE : 21 * RATE] += 0.1 * (sound("up") + sound("trill"))
        write(folder / "audio" / name, samples)
    project = sl.Project(folder / "p.slang")
    project.add(folder / "audio")
    project.learn("general", size=64)
    return project, sl.spans.table(*zip(*rows, strict=True))


def test_a_call_is_written_down_as_it_would_be_on_other_backgrounds(weathers):
    project, query = weathers[0], weathers[0].snips("a.wav", 2, 3)
    space = Space(project.corpus(), len(query))
    settings = query_settings(project, ("a.wav", 2, 3), project.corpus(), len(query), space)
    elsewhere = space.vectors([project.snips(name, 2, 3) for name in ("b.wav", "c.wav")])
    as_it_is = elsewhere @ space.vectors([query])[0]
    transplanted = (elsewhere @ space.vectors([each.mix for each in settings]).T).max(axis=1)
    assert (transplanted > as_it_is + 0.1).all()


@pytest.mark.parametrize(("low", "high", "kind"), [(800, 3500, "up"), (5500, 8000, "trill")])
def test_a_band_picks_one_of_two_sounds(weathers, low, high, kind):
    project, truth = weathers
    box = sl.spans.table("a.wav", 20, 21, low=low, high=high)
    hits = sl.find.similar(project, box, 4)
    assert labels_of(hits, truth) == [kind] * 4
    assert (hits["matched"] != "").all()


def test_lifting_keeps_the_sound_and_drops_the_noise(learned):
    call, samples = sweep(1, 2000, 3000, level=0.05), noise(9, 0.05)
    samples[4 * RATE : 5 * RATE] += call
    lifted = transplant.lifted(Sound.of(samples, RATE), 4, 5, WHOLE_BAND, learned.snipper)
    first = round(lifted.start * RATE)
    assert (lifted.sound.samples[first : first + RATE] - call).std() < 0.25 * 0.05
    assert lifted.background.std() == pytest.approx(0.05, rel=0.05)


def test_the_notes_next_to_a_span_come_along_as_context(learned):
    samples = noise(9, 0.01)
    samples[4 * RATE : 6 * RATE] += sweep(2, 2000, 3000)
    lifted = transplant.lifted(Sound.of(samples, RATE), 4, 5, WHOLE_BAND, learned.snipper)
    assert lifted.sound.samples[round(lifted.end * RATE) :].std() > 0.15


@pytest.mark.parametrize("gain", [0.1, 1, 30])
def test_a_steady_sound_or_a_change_of_scene_is_taken_whole(learned, gain):
    samples = noise(9, 0.01)
    samples[4 * RATE : 5 * RATE] *= gain
    assert transplant.lifted(Sound.of(samples, RATE), 4, 5, WHOLE_BAND, learned.snipper) is None


def test_search_goes_on_without_the_audio(weathers, tmp_path):
    shutil.copy(weathers[0].audio("a.wav").path, tmp_path / "a.wav")
    project = sl.Project(tmp_path / "p.slang")
    project.add(tmp_path / "a.wav")
    project.learn("general", size=32)
    (tmp_path / "a.wav").unlink()
    with pytest.warns(SlangWarning, match="for lack of audio"):
        hits = sl.find.similar(project, ("a.wav", 2, 3), 2, sense="kind")
    assert "up" in labels_of(hits, weathers[1])
    assert "up" in labels_of(sl.find.similar(project, ("a.wav", 2, 3), 2), weathers[1])


def test_a_recording_is_one_query_by_name_or_file_and_is_not_its_own_hit(weathers):
    project, path = weathers[0], weathers[0].audio("b.wav").path
    hits = sl.find.similar(project, "b.wav")
    assert set(hits["recording"]) == {"a.wav", "c.wav"}
    assert hits.equals(sl.find.similar(project, path))
    assert sl.find.similar(project, (path, 20, None)).equals(
        sl.find.similar(project, ("b.wav", 20, 24))
    )


def test_kilohertz_and_a_path_for_a_project_are_refused(weathers):
    project = weathers[0]
    with pytest.raises(InputError, match="2 to 8 Hz is no part of the band"):
        sl.find.similar(project, sl.spans.table("a.wav", 2, 3, low=2, high=8))
    with pytest.raises(InputError, match="frequency is in hertz"):
        sl.find.where(project, frequency=(2, 8))
    for search in (sl.find.similar, sl.find.likely_labels, sl.find.where):
        with pytest.raises(InputError, match="takes a Project"):
            search("p.slang", "a.wav")


def test_the_hits_of_a_box_are_boxes(garden):
    project, truth = garden
    span = truth.iloc[:1][["recording", "start", "end"]]
    assert "low" not in sl.find.similar(project, span, k=2, sense="kind")
    hits = sl.find.similar(project, span.assign(low=500, high=4000), k=2)
    assert hits[["low", "high"]].to_numpy().tolist() == [[500, 4000]] * 2
