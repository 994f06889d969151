"""The ladder from one example to thousands: which labels get templates, and which a network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ... import spans
from ..._base.errors import InputError
from ..._base.progress import progress
from ...snips import SILENCE, Snips
from ...spans.algebra import centred_in, times
from ...spans.frames import to_frames
from ..templates.adaptation import Hits
from ..templates.examples import Example, agreement, is_matchable
from .matched import FittedTemplates, fit_templates
from .model import DetectorModel, Finders
from .trained.calibration import USUAL_THRESHOLD
from .trained.fitting import FittedNetwork, fit_network
from .trained.tags import realign
from .trained.unlabelled import with_other_sounds, with_other_time
from .training_set import Labels, training_excerpts

PLENTY, FEWEST_TO_MEASURE = 100, 20
"""Events in reviewed time. With plenty, a network does better than templates for any sound."""
VARIED, VARIED_BOXES = 1.15, 0.8
"""Under this agreement of its examples, a sound has no one shape to match. Boxes are mostly drawn
in a chorus, where other sounds lower the agreement."""
FEWEST_TO_COMPARE, COMPARED = 4, 12
BOXED = 0.8  # A label has a band if this share of its examples has one.
BAND_MARGIN = 4  # Bins.
RIVALS = 8  # Examples of each other label, which serve a label as rejections.


@dataclass(frozen=True)
class Fitted:
    model: DetectorModel
    summary: pd.DataFrame
    """A row per label: examples, threshold, and held-out precision and recall where known."""


def learn_detector(corpus: Sequence[Snips], labels: Labels, seed: int) -> Fitted:
    """Every span of `labels` lies in one of the recordings of `corpus`, which all have staves."""
    _check_audible(corpus, labels)
    trained = _trained_labels(corpus, labels)
    matched = [name for name in labels.names if name not in trained]
    summary = pd.DataFrame(
        np.nan, pd.Index(labels.names, name="label"), ["threshold", "precision", "recall"]
    )
    summary["threshold"] = USUAL_THRESHOLD
    templates, networks, examples = [], [], []
    with progress("Learning", len(labels.names)) as bar, threadpool_limits(1, user_api="blas"):
        for name in matched:
            fitted, used = learn_templates(corpus, labels, name)
            templates.append(fitted.finder)
            examples.append(used)
            bar.update()
        if trained:
            network = _learn_network(corpus, labels.only(trained), np.random.default_rng(seed))
            networks.append(network.finder)
            part, first, stop, label = network.examples.T
            examples.append(as_spans(corpus, part, np.c_[first, stop], np.take(trained, label)))
            summary.loc[trained] = network.summary.to_numpy()
            bar.update(len(trained))
    if corpus[0].snipper.pretrained:
        uses = [bool(each.embedded) for each in templates]
        uses += [bool(each.embedded) for each in networks] * len(trained)
        summary.loc[matched + trained, "embedding"] = uses
        summary = summary.astype({"embedding": bool})
    counts = pd.concat([labels.events, labels.tags])["label"].value_counts()
    summary.insert(0, "examples", counts[labels.names].to_numpy())
    order = np.array([labels.names.index(name) for name in matched + trained])
    finders = Finders(tuple(templates), tuple(networks), order)
    used = pd.concat([each[list(spans.COLUMNS[:4])] for each in examples], ignore_index=True)
    snipper = corpus[0].snipper if finders.are_embedded else corpus[0].snipper.plain
    return Fitted(DetectorModel(snipper, labels.names, finders, used), summary)


def learn_templates(
    corpus: Sequence[Snips], labels: Labels, name: str
) -> tuple[FittedTemplates, pd.DataFrame]:
    """The templates of one label, and the spans that they are."""
    own = labels.only([name])
    rivals = labels.events[labels.events["label"] != name].groupby("label").head(RIVALS)
    rejections = as_examples(corpus, own.rejections[::-1]) + as_examples(corpus, rivals)

    def is_reviewed(hits: Hits) -> np.ndarray:
        return centred_in(as_spans(corpus, hits.part, hits.frames), own.reviewed)

    fitted = fit_templates(corpus, as_examples(corpus, own.events), rejections, is_reviewed)
    return fitted, own.events.iloc[fitted.kept]


def as_examples(corpus: Sequence[Snips], table: pd.DataFrame) -> list[Example]:
    named = {each.recording: each for each in corpus}
    owners = [named[name] for name in table["recording"]]
    frames = to_frames(corpus[0].snipper.grid, times(table), [len(each) for each in owners])
    bands = table.reindex(columns=["low", "high"]).to_numpy(float).tolist()
    return [
        Example.boxed(snips, first, stop, low, high)
        for snips, (first, stop), (low, high) in zip(owners, frames.tolist(), bands, strict=True)
    ]


def as_spans(
    corpus: Sequence[Snips], part: np.ndarray, frames: np.ndarray, label: np.ndarray | str = ""
) -> pd.DataFrame:
    names = np.array([each.recording for each in corpus], object)[part]
    start, end = corpus[0].snipper.grid.seconds(frames).T
    return spans.table(names, start, end, label)


def _check_audible(corpus: Sequence[Snips], labels: Labels) -> None:
    for name, rows in pd.concat([labels.events, labels.tags]).groupby("label"):
        sounds = (e.snips.codes[e.first : e.stop, 0] for e in as_examples(corpus, rows))
        if not any((each != SILENCE).any() for each in sounds):
            raise InputError(f"Every example of {name!r} is silent ({corpus[0].snipper.grid}).")


def _checked(labels: Labels) -> pd.Series:
    """For each label, how many events lie where a false alarm would be known for one."""
    inside = centred_in(labels.events, labels.reviewed, by=("recording", "label"))
    return labels.events["label"][inside].value_counts().reindex(labels.names, fill_value=0)


def _trained_labels(corpus: Sequence[Snips], labels: Labels) -> list[str]:
    """Those that no template can be cut for, or that a network is likely to learn better."""
    checked, tagged = _checked(labels), set(labels.tags["label"])
    examples = {name: _some_examples(corpus, labels, name) for name in labels.names}

    def is_boxed(name: str) -> bool:
        return bool(np.mean([each.band is not None for each in examples[name]]) >= BOXED)

    def is_trained(name: str) -> bool:
        if name in tagged or (checked[name] and checked.sum() >= PLENTY):
            return True
        if not is_matchable(examples[name]):
            return True
        is_known = bool(checked[name]) and checked.sum() >= FEWEST_TO_MEASURE
        if len(examples[name]) < FEWEST_TO_COMPARE:
            return is_known and not is_boxed(name)
        # A box sets a sound apart from a chorus, and only templates hear through each box.
        if is_boxed(name):
            return is_known and agreement(examples[name]) < VARIED_BOXES
        return is_known or agreement(examples[name]) < VARIED

    trained = set(filter(is_trained, labels.names))
    if len(trained) >= max(len(labels.names) / 2, 2):  # One finder tells rivals apart best.
        trained |= {name for name in set(labels.names) - trained if not is_boxed(name)}
    return [name for name in labels.names if name in trained]


def _some_examples(corpus: Sequence[Snips], labels: Labels, name: str) -> list[Example]:
    events = labels.only([name]).events
    return as_examples(corpus, events[:: -(-len(events) // COMPARED) or 1])


def _learn_network(
    corpus: Sequence[Snips], labels: Labels, rng: np.random.Generator
) -> FittedNetwork:
    snipper = corpus[0].snipper
    assert snipper.staves is not None
    lengths = {each.recording: len(each) for each in corpus}
    excerpts = training_excerpts(lengths, snipper.grid, labels, rng, least=1)
    boxes = pd.concat([labels.events, labels.tags]).reindex(columns=["label", "low", "high"])
    boxes = boxes.astype({"low": float, "high": float}).set_index("label")
    is_boxed = boxes.notna().all(axis=1).groupby("label").mean()[labels.names] >= BOXED
    usual = boxes.groupby("label").median().loc[labels.names].where(is_boxed, axis=0).to_numpy()
    band = np.array([0, snipper.staves.grid.bands])
    if is_boxed.all():
        low, high = snipper.staves.bins(boxes["low"].min(), boxes["high"].max())
        band = np.array([low - BAND_MARGIN, high + BAND_MARGIN]).clip(*band)
    if len(labels.tags):
        excerpts = realign(corpus, excerpts, band, rng)
    unreviewed = np.flatnonzero(~pd.Index(labels.names).isin(labels.reviewed["label"]))
    examples = (_some_examples(corpus, labels, labels.names[at]) for at in unreviewed)
    stands_out = np.array([not each or is_matchable(each) for each in examples], bool)
    if stands_out.any():
        excerpts = with_other_sounds(corpus, excerpts, unreviewed[stands_out], band, rng)
    if not stands_out.all():
        excerpts = with_other_time(corpus, excerpts, unreviewed[~stands_out])
    is_measurable = _checked(labels).sum() >= FEWEST_TO_MEASURE
    return fit_network(corpus, excerpts, usual, band, bool(is_measurable), rng)
