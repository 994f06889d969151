"""The kernel's side of every view that labels, driven in any order, with undo and restarts."""

import itertools
import shutil
from functools import cached_property

import numpy as np
import pytest
from chirps import recording
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import slang_lab as sl
from slang_lab.metrics import evaluate_clips
from slang_lab.project.annotations import journal

SOUNDS = 5
"""Gestures on single sounds keep to so few that they often meet on one."""
SOUND, LABEL = st.integers(0, SOUNDS - 1), st.sampled_from(["a", "b", "x"])
VERDICT, CHOICE = st.sampled_from(["accept", "reject", "relabel"]), st.integers(0, 5)
SHIFT = st.sampled_from([-0.006, 0.0, 0.007])
TIMES = ["recording", "start", "end"]


def is_same(one, other):
    shared = min(one.end, other.end) - max(one.start, other.start)
    whole = max(one.end, other.end) - min(one.start, other.start)
    narrower = min(one.high - one.low, other.high - other.low)
    is_apart = min(one.high, other.high) - max(one.low, other.low) <= narrower / 2
    has_bands = not np.isnan(one.low + other.low)
    return shared > whole / 2 + 1e-9 and not (has_bands and is_apart)


class Views:
    """One notebook's views, each opened when it is first used."""

    def __init__(self, path, truth):
        self.project, self.truth = sl.Project(path), truth
        self.found = truth.assign(start=truth.start - 0.004, end=truth.end + 0.003, score=0.5)

    timeline = cached_property(lambda self: sl.widgets.timeline(self.project))
    grid = cached_property(lambda self: sl.widgets.review(self.project, self.found))
    units = cached_property(lambda self: sl.widgets.units(self.project))
    patterns = cached_property(lambda self: sl.widgets.patterns(self.project, self.keyed))
    snips = cached_property(lambda self: sl.widgets.codebook_map(self.project, method="pca"))
    diary = cached_property(lambda self: sl.widgets.diary(self.project, find=()))

    @property
    def keyed(self):
        return self.found.assign(label="P" + self.found.label)

    @cached_property
    def map(self):
        return sl.widgets.codebook_map(self.project, self.found.assign(label=""), method="pca")

    @cached_property
    def matrix(self):
        return sl.widgets.confusion(
            self.project, evaluate_clips(self.truth, self.truth.assign(score=0.5))
        )

    def close(self):
        for view in vars(self).values():
            getattr(view, "close", int)()


class Labelling(RuleBasedStateMachine):
    """The model of the history is a list of all that the views showed after each gesture."""

    def __init__(self, folder, truth):
        super().__init__()
        self.views = Views(folder, truth)
        self.states, self.at = [self.state()], 0

    def teardown(self):
        self.views.close()

    @property
    def store(self):
        return self.views.project.annotations

    def state(self):
        tables = self.store.table(), self.store.rejections(), self.views.units.spans
        return [*(each.to_csv() for each in tables), self.views.patterns.naming()["left_out"]]

    def do(self, gesture, *arguments, **options):
        """Make a gesture, which may be one step of the history and no more."""
        revision = self.store.revision
        answer = gesture(*arguments, **options)
        assert self.store.revision - revision in (0, 1)
        if self.store.revision != revision:
            self.at += 1
            self.states[self.at :] = [self.state()]
        return answer

    def labels_of(self, span, table=None):
        span = next(sl.spans.table(**dict(span[TIMES]), low=np.nan, high=np.nan).itertuples())
        table = self.store.truth() if table is None else table
        return {row.label for row in table.itertuples() if is_same(row, span)}

    def check_verdict(self, span, verdict, label, given_before):
        meant = label if verdict == "relabel" else span["label"]
        assert (meant in self.labels_of(span)) == (verdict != "reject")
        assert (meant in self.labels_of(span, self.store.rejections())) == (verdict == "reject")
        if verdict == "relabel" and label != span["label"]:
            assert span["label"] not in self.labels_of(span)
        if given_before not in ("", meant):
            assert given_before not in self.labels_of(span)

    @rule(sound=SOUND, label=LABEL, shift=SHIFT)
    def draw_a_box(self, sound, label, shift):
        span = self.views.truth.iloc[sound][TIMES].to_dict()
        span["end"] += shift
        id = self.do(self.views.timeline.annotate, **span, label=label)
        assert self.store.table().set_index("id").end[id] == span["end"]

    @rule(sound=SOUND, verdict=VERDICT, label=LABEL)
    def judge_in_the_timeline(self, sound, verdict, label):
        span, given = self.views.found.iloc[sound], self.views.grid.verdicts.given[sound]
        if verdict == "reject":
            self.do(self.views.timeline.reject, **span[[*TIMES, "label"]])
        else:
            self.do(
                self.views.timeline.judge, dict(span), label if verdict == "relabel" else span.label
            )
        self.check_verdict(span, verdict, label, "" if verdict == "reject" else given)

    @rule(choice=CHOICE, label=st.none() | LABEL, onto=st.none() | SOUND)
    def change_an_annotation(self, choice, label, onto):
        if len(truth := self.store.truth()):
            row = truth.iloc[choice % len(truth)]
            changes = {"label": label} if label else {}
            changes |= {} if onto is None else dict(self.views.truth.iloc[onto][TIMES[1:]])
            span = dict(row[TIMES]) | {name: changes[name] for name in changes.keys() & TIMES}
            edit = (
                [self.views.timeline.change, changes] if changes else [self.views.timeline.delete]
            )
            self.do(edit[0], int(row.id), span, *edit[1:])

    @rule(sound=SOUND, length=st.sampled_from([-0.7, 4]))
    def reject_a_bad_cut(self, sound, length):
        span, before = self.views.truth.iloc[sound], self.store.truth()
        end = span.end + length * (span.end - span.start)
        cut = {"recording": span.recording, "start": span.start, "end": end, "label": span.label}
        self.do(self.views.timeline.reject, **cut)
        assert self.labels_of(span) == self.labels_of(span, before)

    @rule(
        view=st.sampled_from(["grid", "matrix"]),
        row=SOUND,
        verdict=VERDICT,
        label=LABEL,
        shift=SHIFT,
    )
    def judge_a_clip(self, view, row, verdict, label, shift):
        grid = getattr(self.views, view)
        before, true = grid.verdicts.iloc[row], self.views.truth.iloc[row]
        edges = [true.start + shift, true.end] if shift else None
        self.do(grid.judge, row, verdict, label, edges)
        after = grid.verdicts.iloc[row]
        self.check_verdict(after, verdict, label, before.given)
        if verdict == "relabel" and label != before.label:
            assert after.verdict in ("relabelled", "rejected")

    @rule(choice=CHOICE, label=LABEL)
    def name_a_type(self, choice, label):
        chosen, rejected = self.unit_type(choice), self.store.rejections(label=label)
        self.do(self.views.units.name, chosen["label"], label)
        for _, span in self.views.units.examples(chosen["label"])["spans"].iterrows():
            assert label in self.labels_of(span) | self.labels_of(span, rejected)

    @rule(choice=CHOICE, other=CHOICE, edit=st.sampled_from(["merge", "split", "leave_out"]))
    def edit_the_types(self, choice, other, edit):
        units, chosen, other = self.views.units, self.unit_type(choice), self.unit_type(other)
        sizes = len(units.types()["types"]), len(units.spans)
        if edit == "merge" and other["label"] != chosen["label"]:
            self.do(units.merge, chosen["label"], other["label"])
            change = -1, 0
        elif edit == "split" and chosen["count"] > 3:
            self.do(units.split, chosen["label"])
            change = 1, 0
        elif edit == "leave_out" and chosen["count"] > 1:
            self.do(units.leave_out, chosen["label"], chosen["typical"]["row"])
            change = 0, -1
        else:
            return
        assert (len(units.types()["types"]), len(units.spans)) == tuple(np.add(sizes, change))

    def unit_type(self, choice):
        types = self.views.units.types()["types"]
        return types[choice % len(types)]

    @rule(pattern=st.integers(0, 2), label=st.none() | LABEL)
    def name_a_pattern_or_leave_one_out(self, pattern, label):
        browser = self.views.patterns
        first = browser.occurrences(pattern)["spans"].iloc[0]
        was_out = first.row in browser.naming()["left_out"]
        before = self.labels_of(first)
        if label is None:
            assert self.do(browser.leave_out, pattern, first.row) != was_out
            assert self.labels_of(first) <= before
        else:
            self.do(browser.name, pattern, label)
            assert not was_out or self.labels_of(first) == before

    @rule(sounds=st.sets(SOUND, min_size=1), label=LABEL)
    def lasso_spans(self, sounds, label):
        view = self.views.map
        self.do(view.label, view.contents()["points"]["key"], list(sounds), label)
        assert all(label in self.labels_of(self.views.found.iloc[each]) for each in sounds)

    @rule(width=st.integers(2, 9), label=LABEL)
    def lasso_snips(self, width, label):
        view = self.views.snips
        loudest = view.points.nlargest(width, "level").index.tolist()
        self.do(view.label, view.contents()["points"]["key"], loudest, label)

    @rule(name=st.sampled_from(["hedge", "lawn", ""]))
    def name_the_place(self, name):
        self.do(self.views.diary.name_place, self.views.diary.scenes.label[0], name)
        assert self.views.diary.scenes.label[0] == (name or "place 1")

    @rule(sound=SOUND, label=LABEL)
    def paint_and_label(self, sound, label):
        span = self.views.truth.iloc[sound]
        brush = sl.widgets.brush(self.views.project, span.recording, span.start, span.end)
        brush.paint([(span.start + 0.01, 500), (span.end - 0.01, 8000)], size=30)
        before, at = self.state(), self.at
        self.do(brush.annotate, label)
        if self.at != at and label == "x":
            brush.undo()
            self.at = at
            assert self.state() == before
        brush.close()

    @rule(old=LABEL, new=LABEL)
    def rename(self, old, new):
        if old in self.store.labels():
            self.do(self.store.rename, old, new)

    @rule(
        view=st.sampled_from(["timeline", "grid", "units", "patterns", "diary"]),
        ways=st.lists(st.booleans(), min_size=1, max_size=3),
    )
    def undo_or_redo(self, view, ways):
        for back in ways:
            to = min(max(self.at + (-1 if back else 1), 0), len(self.states) - 1)
            what = getattr(getattr(self.views, view), "undo" if back else "redo")()
            assert (what is None) == (to == self.at)
            self.at = to
            assert self.state() == self.states[to]

    @rule()
    def restart(self):
        old, verdicts = self.views, self.views.grid.verdicts
        lane = old.timeline.contents()["lanes"][0]
        journal._RUN += "+"
        self.views = Views(old.project.path, old.truth)
        old.close()
        assert self.state() == self.states[self.at]
        assert self.views.grid.verdicts.equals(verdicts)
        assert self.views.timeline.contents()["lanes"][0] == lane

    @invariant()
    def each_sound_has_one_verdict_under_a_label(self):
        rows = [*self.store.truth().itertuples(), *self.store.rejections().itertuples()]
        for one, other in itertools.combinations(rows, 2):
            assert not (one.label == other.label and is_same(one, other)), (one, other)


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    folder = tmp_path_factory.mktemp("song")
    truth = recording(folder / "song.wav", ["abccd"] * 6, np.random.default_rng(0))
    project = sl.Project(folder / "song.slang")
    project.add(folder / "song.wav")
    project.learn("general", size=16)
    assert sl.find.units(project)["label"].nunique() > 2
    return project.path, truth[[*TIMES, "label"]]


def test_any_gestures_leave_one_verdict_and_are_undone_one_by_one(song, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_RUN", "first")
    copies = (shutil.copytree(song[0], tmp_path / f"{n}.slang") for n in itertools.count())
    limits = settings(max_examples=3, stateful_step_count=25)
    run_state_machine_as_test(lambda: Labelling(next(copies), song[1]), settings=limits)
