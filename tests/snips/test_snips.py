from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import rel_entr
from sklearn.cluster import KMeans
from sounds import RATE, melody, noise, sweep, write

from slang_lab._base.errors import InputError
from slang_lab.audio import Sound, open_audio
from slang_lab.features import PRESETS, extract
from slang_lab.snips import (
    SILENCE,
    Snipper,
    learn_snipper,
    merge,
    network,
    size_curve,
    translate,
    write_graphml,
)
from slang_lab.snips.kmeans import kmeans
from slang_lab.snips.letters import spellings
from slang_lab.snips.sample import draw_sample

GRID = PRESETS["general"]
TRAINING = {"a": Sound(melody(120), RATE)}
UNHEARD = Sound(melody(20, seed=9), RATE)


@pytest.fixture(scope="module")
def snipper():
    return learn_snipper(TRAINING, GRID, alphabets=["timbre", "rhythm", "texture", "spectrum"])


def in_halo(codebook, snips, others):
    return codebook.halos()[snips, others[: len(snips)]]


@given(
    rate=st.sampled_from([8000, 22_050, 44_100, 48_000]),
    length=st.integers(1, 60_000),
    cuts=st.lists(st.integers(0, 60_000), max_size=12),
)
def test_block_size_never_changes_the_snips(snipper, rate, length, cuts):
    samples = UNHEARD.samples[:length]
    stream, whole = snipper.stream(rate), snipper.snip(Sound(samples, rate))
    blocks = [*map(stream.push, np.split(samples, sorted(cuts))), stream.close()]
    np.testing.assert_array_equal(snipper.join(blocks), whole)
    np.testing.assert_array_equal(snipper.join(blocks).levels, whole.levels)
    np.testing.assert_array_equal(np.concatenate([each.times for each in blocks]), whole.times)
    assert len(whole) == GRID.count(length, rate) > 0


@given(
    rate=st.sampled_from([8000, 44_100]),
    lengths=st.lists(st.integers(1, 3000) | st.integers(1, 60_000), min_size=1, max_size=5),
)
def test_clips_snipped_together_get_the_snips_that_they_get_alone(snipper, rate, lengths):
    clips = [Sound(UNHEARD.samples[7 * length :][:length], rate) for length in lengths]
    for together, clip in zip(snipper.snip_each(clips), clips, strict=True):
        for name in ("codes", "levels", "tiles"):
            np.testing.assert_array_equal(
                getattr(together, name), getattr(snipper.snip(clip), name)
            )


@given(cut=st.integers(0, 200))
def test_cores_can_share_a_recording(snipper, cut):
    sound = Sound(UNHEARD.samples[: 4 * RATE], RATE)
    halves = [*snipper.blocks(sound, 0, cut), *snipper.blocks(sound, cut)]
    np.testing.assert_array_equal(snipper.join(halves), snipper.snip(sound))


@given(seed=st.integers(100, 10_000))
def test_halos_recover_most_of_what_a_half_frame_shift_changes(snipper, seed):
    samples = melody(8, seed=seed)
    later = snipper.snip(Sound(samples[round(GRID.hop * RATE / 2) :], RATE))["timbre"]
    snips = snipper.snip(Sound(samples, RATE))["timbre"][: len(later)]
    changed = snips != later
    assert changed.mean() > 0.1
    assert in_halo(snipper.codebook(), snips, later)[changed].mean() > 0.55


def test_snips_survive_gain_rate_and_container(snipper, tmp_path):
    snips = snipper.snip(UNHEARD)["timbre"]
    for sound, least in [
        (Sound(UNHEARD.samples * np.float32(0.1), RATE), 0.99),
        (Sound(soxr.resample(UNHEARD.samples, RATE, 44_100), 44_100), 0.85),
        (open_audio(write(tmp_path / "a.flac", UNHEARD.samples)), 0.97),
    ]:
        assert np.mean(snipper.snip(sound)["timbre"] == snips) > least


def test_silence_has_its_own_snip(snipper):
    samples = np.r_[np.zeros(RATE), sweep(1, 500, 900), np.full(RATE, 0.2)].astype(np.float32)
    snips = snipper.snip(Sound(samples, RATE))
    assert (snips.crop(0, 0.9).codes == SILENCE).all()
    assert (snips.crop(1.1, 1.9).codes != SILENCE).all()
    assert str(snips).startswith("_ ")
    assert str(snips).endswith(" _")
    runs = snips.runs()
    assert " ".join(runs.label) == snips.text()
    assert runs.end[0] == pytest.approx(1, abs=0.03)
    with pytest.raises(InputError, match="silent"):
        learn_snipper({"a": Sound(np.zeros(RATE, np.float32), RATE)}, GRID)


@pytest.mark.parametrize("divergence", ["euclidean", "kl"])
def test_the_quantizer_finds_the_nearest_centroid(divergence):
    features = np.random.default_rng(0).gamma(2, size=(3000, 24)).astype(np.float32)
    quantizer = kmeans(features, 40, divergence, np.random.default_rng(0))
    points, centroids = quantizer.points(features), quantizer.centroids
    kl = divergence == "kl"
    table = rel_entr(points[:, None], centroids).sum(-1) if kl else cdist(points, centroids) ** 2
    chosen = table[np.arange(len(points)), quantizer(features)]
    assert np.mean(chosen == table.min(axis=1)) > 0.97
    assert np.all(chosen <= 1.03 * table.min(axis=1))


def test_kmeans_is_about_as_good_as_scikit_learns():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(30, 10))[rng.integers(30, size=6000)] + rng.normal(
        0, 0.6, (6000, 10)
    )
    quantizer = kmeans(features.astype(np.float32), 48, "euclidean", rng)
    points = quantizer.points(features)
    ours = np.sum(cdist(points, quantizer.centroids).min(axis=1) ** 2)
    assert ours < 1.08 * KMeans(48, random_state=0).fit(points).inertia_


def test_kl_kmeans_finds_planted_spectra_at_any_loudness():
    rng = np.random.default_rng(2)
    shapes = rng.dirichlet(np.full(16, 0.5), 4)
    counts = np.vstack(
        [rng.multinomial(rng.integers(500, 9000), s) for s in np.repeat(shapes, 99, 0)]
    )
    centroids = kmeans(counts.astype(np.float32), 4, "kl", rng).centroids
    assert cdist(shapes, centroids, "cityblock").min(axis=1).max() < 0.02


def test_learning_is_reproducible_and_storable():
    short = {"a": UNHEARD}
    first, again, other = (learn_snipper(short, GRID, size=32, seed=seed) for seed in (0, 0, 1))
    stored = Snipper.from_arrays(again.to_arrays())
    np.testing.assert_array_equal(first.snip(UNHEARD), stored.snip(UNHEARD))
    assert not np.array_equal(first.snip(UNHEARD), other.snip(UNHEARD))


def test_the_sample_holds_the_frames_of_its_recordings(snipper):
    lengths = {"tiny": 9, "short": RATE, "long": 9 * RATE}
    sounds = {name: Sound(UNHEARD.samples[-length:], RATE) for name, length in lengths.items()}
    sounds["slow"] = Sound(UNHEARD.samples[:30_000], 8000)
    sample = draw_sample(sounds, GRID, snipper.featurizers, 0)
    for number, sound in enumerate(sounds.values()):
        ours = sample.features[1][sample.recording == number]
        np.testing.assert_array_equal(ours, extract(sound, "rhythm"))


def test_the_sample_is_bounded_and_spread(snipper):
    hour = Sound(np.tile(noise(60, rate=4000), 60), 4000)
    sample = draw_sample(
        {"a": hour, "b": hour}, replace(GRID, high=2000), snipper.featurizers[:1], 0
    )
    assert len(sample.frame) <= 65_536
    tenths = sample.recording * 10 + sample.frame * 10 // GRID.count(hour.length, 4000)
    assert np.ptp(np.bincount(tenths, minlength=20)) < 0.3 * len(tenths) / 20


def test_statistics_and_exemplars_describe_the_snips(snipper):
    codebook, snips = snipper.codebook(), snipper.snip(TRAINING["a"])
    np.testing.assert_array_equal(codebook.count, np.bincount(snips[None], minlength=len(codebook)))
    levels = snips.levels[snips[None] == 7].astype(float)
    row = codebook.table().iloc[7]
    assert (row.level, row.level_deviation) == pytest.approx(
        (levels.mean(), levels.std()), abs=0.05
    )
    exemplars = codebook.exemplars(context=0)
    assert set(exemplars.label) == set(codebook.letters[codebook.count > 0])
    assert all(
        str(snips.crop(each.start, each.end)) == each.label for each in exemplars.itertuples()
    )


def test_neighbours_in_the_alphabet_sound_alike(snipper):
    distances = snipper.codebook().quantizer.distances
    assert np.diagonal(distances, 1).mean() < 0.6 * distances.mean()


@pytest.mark.parametrize("size", [2, 27, 28, 256, 2048])
def test_spellings_are_unique(size):
    assert len(set(spellings(size))) == size


@given(mass=st.floats(0, 1), snip=st.integers(0, 200))
def test_a_halo_is_the_smallest_set_with_its_mass(snipper, mass, snip):
    codebook = snipper.codebook()
    halo, itself = codebook.halo(snip, mass), codebook.letters[snip]
    assert halo.sum() >= mass - 1e-9
    others = halo.drop(itself)
    if len(others):
        assert halo.sum() - others.min() < mass
        assert others.min() >= codebook.confusion[snip][~codebook.halos(mass)[snip]].max()


def test_the_network_matches_counting_by_hand(snipper, tmp_path):
    codebook, letters = snipper.codebook(), snipper.codebook().letters
    graph = network(codebook, [np.array([1, 1, 2, 1, 3, 1, 2]), np.array([9, 1])])
    assert graph.nodes[letters[1]]["count"] == 5
    assert graph.edges[letters[1], letters[2]]["succession"] == pytest.approx(2 / 3)
    assert graph.edges.get((letters[2], letters[9]), {}).get("succession", 0) == 0
    halo = {other for other, edge in graph[letters[40]].items() if edge["in_halo"]}
    assert halo | {letters[40]} == set(codebook.halo(40).index)
    community = np.array([graph.nodes[each]["community"] for each in letters])
    leaving = codebook.confusion_counts * ~np.eye(len(codebook), dtype=bool)
    assert len(set(community)) > 3
    assert leaving[community[:, None] == community].sum() > 0.7 * leaving.sum()
    write_graphml(graph, tmp_path / "g.graphml")
    assert nx.utils.edges_equal(
        nx.read_graphml(tmp_path / "g.graphml").edges.data(), graph.edges.data()
    )


def test_larger_alphabets_explain_more_and_are_less_stable():
    curve = size_curve(TRAINING, GRID, "timbre", sizes=[4, 16, 128])
    assert curve.explained.is_monotonic_increasing
    assert curve.stable.iloc[0] > curve.stable.iloc[-1]


@pytest.mark.parametrize("alphabet", ["timbre", "spectrum"])
def test_merging_and_translating_report_their_loss(alphabet):
    def learned(samples):
        return learn_snipper({"a": Sound(samples, RATE)}, GRID, alphabets=[alphabet], size=160)

    notes, hiss = learned(melody(30)), learned(noise(30, 0.1))
    first, second = notes.codebook(), hiss.codebook()
    assert translate(first, first).loss == pytest.approx(0, abs=1e-6)
    assert translate(first, second).loss > 0.3
    union, joined = merge(first, second), merge(first, second, size=60)
    assert (len(union.codebook), union.codebook.dtype) == (len(first) + len(second) - 1, np.uint16)
    assert len(joined.codebook) == 60
    assert union.first.loss < 0.01 < joined.first.loss < translate(first, second).loss
    assert joined.codebook.count.sum() == first.count.sum() + second.count.sum()
    direct = Snipper([joined.codebook]).snip(UNHEARD)[None]
    assert in_halo(joined.codebook, direct, joined.first(notes.snip(UNHEARD)[None])).mean() > 0.8


def test_unlike_codebooks_cannot_be_merged(snipper):
    with pytest.raises(InputError, match="differ"):
        merge(snipper.codebook("timbre"), snipper.codebook("rhythm"))
