"""Patterns of spans, gapped patterns, sets and contrasts, as users ask for them."""

import numpy as np
import pandas as pd
import pytest

import slang_lab as sl
from slang_lab._base.errors import InputError


def share_inside(found, regions):
    pairs = found.reset_index().merge(regions, on="recording", suffixes=("", "_"))
    middle = (pairs.start + pairs.end) / 2
    return pairs["index"][middle.between(pairs.start_, pairs.end_)].nunique() / len(found)


def planted(day, seed, offsets):
    """Brief spans of 12 labels at random, and 8 times a recording those that `offsets` gives."""
    rng, rows = np.random.default_rng(seed), []
    for name in day.recordings.recording:
        rows += [(name, at, f"n{rng.integers(12)}") for at in rng.uniform(0, 119, 150)]
        for at in np.arange(8) * 14 + rng.uniform(0, 7, 8):
            rows += [(name, at + offset, label) for label, offset in offsets(rng).items()]
    names, starts, labels = zip(*rows, strict=True)
    return sl.spans.table(names, starts, np.add(starts, 0.05), labels)


def test_the_verses_of_the_song_are_its_top_patterns(day, truth):
    syllables = truth[truth.kind == "syllable"]
    found = sl.find.patterns(day, of=syllables)
    assert list(found) == [*sl.spans.COLUMNS, "pattern"]
    assert set(found.pattern.unique()[:2]) == {"b c d e e e", "b c d f g f g"}
    for row in found.itertuples():
        sung = syllables[syllables.recording == row.recording]
        assert " ".join(sung.label[sung.start.between(row.start, row.end, "left")]) == row.pattern
    pd.testing.assert_frame_equal(sl.find.patterns(day, of=syllables.sample(frac=1)), found)
    assert sl.find.patterns(day, of=syllables, pause=0).empty


def test_a_gapped_pattern_of_labels_passes_over_what_lies_between(day):
    spans = planted(day, 0, lambda rng: {"knock": 0, "big dog": rng.uniform(2.1, 2.5), "door": 4.1})
    found = sl.find.patterns(day, of=spans, gaps=2.5)
    assert found.pattern.unique().tolist() == ['knock *2-2.5 "big dog" *1.5-2 door']
    assert len(found) == 96
    np.testing.assert_allclose(found.end - found.start, 4.15)


def test_a_gapped_pattern_of_snips_can_be_searched_for(day, truth):
    found = sl.find.patterns(day, gaps=1, top=4)
    assert list(found) == list(sl.find.patterns(day, top=1, mass=0.8))
    assert found.label.nunique() == 4
    assert found.score.is_monotonic_decreasing
    for (text, mass), rows in found.groupby(["pattern", "mass"]):
        assert "*" in text
        place = ["recording", "start", "end"]
        hits = sl.find.where(day, text, mass=mass)
        assert hits[place].to_numpy().tolist() == rows[place].to_numpy().tolist()
    # A chain may bridge two songs, so the middle of one of the patterns can lie in a pause.
    shares = [
        share_inside(rows, truth[truth.kind == "event"]) for _, rows in found.groupby("label")
    ]
    assert np.median(shares) > 0.9


def test_a_set_is_found_in_any_order(day):
    spans = planted(day, 1, lambda rng: dict(zip("abc", rng.uniform(0, 1, 3), strict=True)))
    found = sl.find.sets(day, of=spans, window=2)
    assert found.pattern.unique().tolist() == ["{a, b, c}"]
    assert len(found) == 96
    assert share_inside(spans[spans.label.isin(list("abc"))], found) == 1
    assert (found.end - found.start).max() <= 1.05


@pytest.mark.parametrize("seed", range(3))
def test_labels_at_random_have_no_structure(day, seed):
    spans = planted(day, seed, lambda rng: {})
    assert sl.find.patterns(day, of=spans, gaps=3).empty
    assert sl.find.sets(day, of=spans).empty
    assert sl.find.contrasts(day, ("05:00", "12:00"), of=spans).empty


def test_sets_of_snips_are_parts_of_one_sound(day, truth):
    found = sl.find.sets(day)
    best, book = found[found.label == "S1"], day.codebook()
    assert share_inside(best, truth[truth.label == "song"]) > 0.9
    members = [book.index(each) for each in best.pattern.iloc[0].strip("{}").split(", ")]
    assert book.halos()[np.ix_(members, members)].sum() == len(members) > 2


def test_contrasts_tell_two_labels_apart(day, truth):
    found = sl.find.contrasts(day, "ringtone", "song")
    assert (found.rate >= 2 * found.other_rate).all()
    for label in "ringtone", "song":
        own = found[found.side == label]
        assert share_inside(own, truth[truth.label == label]) == 1
        longest = own.loc[own.pattern.str.len().idxmax()]
        hits = sl.find.where(day, longest.pattern, mass=longest.mass)
        assert len(longest.pattern.split()) >= 3
        assert share_inside(hits, truth[truth.label == label]) > 0.9


def test_contrasts_tell_two_periods_apart(day, truth):
    events = truth[truth.kind == "event"]
    found = sl.find.contrasts(day, ("05:00", "07:00"), ("21:00", "24:00"), of=events)
    assert dict(zip(found.pattern, found.side, strict=True)) == {
        "song": "05:00-07:00",
        "owl": "21:00-24:00",
    }
    songs = events[(events.label == "song") & (events.recording < "20240518_07")]
    assert found.rate.iloc[0] == pytest.approx(len(songs) / 4)
    assert "owl" in set(sl.find.contrasts(day, "night", of=events).query("side == 'night'").pattern)


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_spans_give_an_empty_table(day, truth, count):
    few = truth.head(count)
    for found in (
        sl.find.patterns(day, of=few),
        sl.find.patterns(day, of=few, gaps=1),
        sl.find.sets(day, of=few),
        sl.find.contrasts(day, "song", of=few),
    ):
        assert found.empty
        assert sl.spans.summary(found).empty


def test_spans_of_no_length_are_mined(day):
    spans = planted(day, 2, lambda rng: {"kick": 0, "snare": 1}).assign(end=lambda t: t.start)
    assert sl.find.patterns(day, of=spans, gaps=3).pattern.unique().tolist() == [
        "kick *0.9-1.2 snare"
    ]
    assert sl.find.sets(day, of=spans, window=2).pattern.unique().tolist() == ["{kick, snare}"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, t: sl.find.patterns(p, gaps=61), "gaps .* seconds from 0.001 to 60"),
        (lambda p, t: sl.find.patterns(p, gaps=True), "gaps must be"),
        (lambda p, t: sl.find.patterns(p, pause=1), "`pause` is for the spans"),
        (lambda p, t: sl.find.patterns(p, of=t, mass=0.9), "`mass` is for snips"),
        (lambda p, t: sl.find.patterns(p, of="song"), "Expected a table of spans"),
        (lambda p, t: sl.find.patterns(p, of=t.drop(columns="label")), "column 'label'"),
        (lambda p, t: sl.find.patterns(p, of=t.assign(recording="x")), "no recording 'x'"),
        (lambda p, t: sl.find.sets(p, of=t.assign(path="x.wav")), "outside the project"),
        (lambda p, t: sl.find.sets(p, window=float("nan")), "window must be"),
        (lambda p, t: sl.find.sets(p, top=0), "top must be"),
        (lambda p, t: sl.find.contrasts(p, "sung"), "no annotation 'sung'. Try 'song'"),
        (lambda p, t: sl.find.contrasts(p, ("01:00", "02:00")), "no sound in `first`"),
        (lambda p, t: sl.find.contrasts(p, ("00:00", "24:00")), "nothing to compare"),
    ],
)
def test_bad_input_is_refused_with_its_cause(day, truth, call, message):
    with pytest.raises(InputError, match=message):
        call(day, truth)
