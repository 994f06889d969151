import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import RATE, melody, noise, sweep, write

import slang_lab as sl
from slang_lab.features import PRESETS
from slang_lab.features.background import background
from slang_lab.snips import Snipper
from slang_lab.snips.staves import FAINTEST, HEIGHT, stave_grid
from slang_lab.spans.algebra import centred_in


def sound(samples):
    return sl.audio.Sound.of(samples, RATE)


def with_calls(bed, *calls):
    samples = bed.copy()
    for call in calls:
        samples[6 * RATE :][: len(call)] += call
    return samples


@given(st.integers(1, 700))
def test_the_background_is_the_lower_quartile_of_recent_blocks(length):
    power = np.random.default_rng(length).random((length, 3), np.float32)
    means = np.array([power[at : at + 16].mean(axis=0) for at in range(0, length, 16)])
    for row, found in enumerate(background(power)):
        recent = means[max(row // 16 - 16, 0) : max(row // 16, 16)]
        np.testing.assert_allclose(found, np.sort(recent, 0)[max(len(recent) // 4, 1) - 1], 1e-5)


@given(st.integers(0, 99))
def test_a_tile_gets_the_nearest_shape_and_its_strength(learned, seed):
    staves = learned.snipper.staves
    rise = np.random.default_rng(seed).normal(-3, 1 + seed / 8, (20, staves.grid.bands)).clip(0)
    rise = np.rint(2 * rise).astype(np.float32) / 2
    snips, strengths = staves.write(rise).transpose(1, 0, 2)
    tiles = rise.reshape(20, -1, HEIGHT)
    dots, heard = tiles @ staves.shapes.T, np.linalg.norm(tiles, axis=2) >= FAINTEST
    np.testing.assert_array_equal(snips > 0, heard)
    chosen = np.take_along_axis(dots, snips[..., None].astype(int), 2)[..., 0]
    np.testing.assert_allclose(chosen[heard], dots.max(axis=2)[heard], rtol=0.02)
    np.testing.assert_allclose(strengths, chosen, atol=1)


@settings(max_examples=12)
@given(st.sampled_from([0.01, 2, 12]), st.integers(0, 60), st.integers(0, 500))
def test_staves_are_the_same_streamed_whole_and_in_part(learned, seconds, cuts, first):
    snipper, samples = learned.snipper, melody(12, seed=cuts)[: round(seconds * RATE)]
    whole, stream = snipper.snip(sound(samples)), snipper.stream(RATE)
    blocks = np.split(samples, np.sort(np.random.default_rng(cuts).integers(0, len(samples), cuts)))
    streamed = snipper.join([*map(stream.push, blocks), stream.close()])
    part = snipper.join(snipper.blocks(sound(samples), first, first + 40))
    for name in ("tiles", "codes"):
        np.testing.assert_array_equal(getattr(streamed, name), getattr(whole, name))
        np.testing.assert_array_equal(getattr(part, name), getattr(whole, name)[first : first + 40])


def test_two_sounds_at_once_are_written_on_two_staves_whatever_the_gain(learned):
    snipper, bed = learned.snipper, noise(8, 0.003)
    low, high = sweep(0.5, 700, 1000, level=0.05), sweep(0.5, 6000, 5400, level=0.05)
    both = snipper.snip(sound(with_calls(bed, low, high) / 30)).crop(6.05, 6.45)
    for call, hertz in ((low, 850), (high, 5700)):
        stave = snipper.staves.names[np.searchsorted(snipper.staves.bands[:, 1], hertz)]
        alone = snipper.snip(sound(with_calls(bed, call))).crop(6.05, 6.45)
        assert (alone[stave] > 0).mean() > 0.6
        assert (alone[stave] == both[stave]).mean() > 0.8


def test_a_stave_is_an_alphabet_like_the_others(learned):
    snips, codebook = learned.snips("a.wav"), learned.codebook("stave3")
    again = Snipper.from_arrays(learned.snipper.to_arrays()).snip(learned.audio("a.wav"))
    np.testing.assert_array_equal(again.tiles, snips.tiles)
    assert np.asarray(snips).shape[1] == 4
    assert set(learned.network("stave3")) == set(codebook.letters)
    strongest = int(snips.tiles[:, 1, 2].argmax())
    snip = codebook.letters[snips["stave3"][strongest]]
    assert len(codebook.halo(snip)) > 1
    found = sl.find.where(learned, snip, alphabet="stave3").query("recording == 'a.wav'")
    moment = snips.times[strongest] + 0.01
    assert ((found["start"] <= moment) & (moment <= found["end"])).any()


def test_mining_a_stave_finds_the_song_in_its_band(chorus):
    project, truth = chorus
    found = sl.find.patterns(project, alphabet="stave5", top=3)
    assert len(found) > 10
    songs = truth[truth["label"] == "warbler"]
    assert max(centred_in(each, songs).mean() for _, each in found.groupby("label")) > 0.8


@pytest.mark.parametrize("preset", PRESETS)
def test_no_bin_is_narrower_than_the_window_resolves(preset):
    fine = stave_grid(PRESETS[preset])
    assert np.diff(fine.edges).min() * fine.window > 0.95


def test_a_band_is_learned_kept_and_given_up(tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / "a.wav", melody(8)))
    project.learn(band=(3000, 9000), size=8)
    sl.Project(project.path).learn()
    assert (project.snipper.grid.low, project.snipper.grid.high) == (3000, 9000)
    assert 3000 < project.snipper.staves.bands.min() < project.snipper.staves.bands.max() < 9000
    project.learn(band=(2000, 2200))
    assert (project.codebook().spectrum[1:] > -105).all()
    project.learn(band="auto")
    assert project.snipper.grid.low == 30
    for band, cause in [((9000, 3000), "high end"), (5, "low, high"), ((5e4, 6e4), "stop at")]:
        with pytest.raises(sl.SlangError, match=cause):
            project.learn(band=band)
