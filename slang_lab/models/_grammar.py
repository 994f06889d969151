"""`sl.Grammar`: the syntax of a project's units, or of any spans."""

from __future__ import annotations

from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from .. import spans as span_tables
from .._base import checks
from .._base.errors import InputError
from .._base.progress import counted
from ..algorithms.common.batch import Input, run_on_audio
from ..algorithms.grammar import Bouts, Language, synthesis, usual_gap
from ..algorithms.units import UNKNOWN, Vocabulary
from ..audio import Paths, Sound
from ..project import Project, audio_of
from ..project.units import project_units
from ..snips import Snipper
from ..spans.algebra import coinciding
from ._common.associations import Associations, labelled
from ._common.base import Model

SAME_SOUND = 0.5
"""The overlap at which a span is one of the units, and the share of spans that must be."""

Passage: TypeAlias = pd.DataFrame | Paths | Sound | None


class Grammar(Model[tuple[Language, Bouts]], Associations):
    """A hierarchy of rules with probabilities, learned from sequences of labels.

    Parameters
    ----------
    gap : float, optional
        A pause of more than this many seconds ends a bout. By default it is five median pauses or
        three median spans, whichever is longer.
    min_count : int, default 5
        The fewest uses that a rule may have, from 2.

    Examples
    --------
    >>> grammar = sl.Grammar().fit(project)
    >>> grammar.rules, grammar.transitions()
    >>> grammar.parse("call.wav"), grammar.surprise().nlargest(3, "score")
    >>> grammar.sample(seed=1), grammar.sing(seed=1)
    >>> grammar.associate(project, "wren").derivations
    >>> grammar.derive(project)
    """

    def __init__(self, *, gap: float | None = None, min_count: int = 5) -> None:
        super().__init__(checks.whole("min_count", min_count, 2))
        self._asked_gap = None if gap is None else checks.seconds("gap", gap, endless=True)
        self.gap = self._asked_gap

    def _described(self) -> str:
        spans = self._bouts.spans
        sizes = self.rules["rule"].nunique(), spans["label"].nunique(), spans["bout"].nunique()
        rules, labels, bouts = map(counted, sizes, ("rule", "label", "bout"))
        return f": {rules} over {labels}, from {bouts}"

    def fit(self, project: Project | pd.DataFrame, spans: pd.DataFrame | None = None) -> Self:
        """Learn from the project's units, or from `spans`: edited units, annotations or snip runs.

        Parameters
        ----------
        project : Project or pandas.DataFrame
            One that has learned. Spans alone will do, if no audio is to be parsed or sung.
        spans : pandas.DataFrame, optional
            With up to 2,000 labels. They are read in order of their starts, so pass one level of
            nested labels at a time.

        Returns
        -------
        Grammar
            This one, fitted.
        """
        owner = project if isinstance(project, Project) else None
        if owner is None and (spans is not None or not isinstance(project, pd.DataFrame)):
            raise InputError("A grammar is fitted on a project, a project and spans, or spans.")
        if spans is None and owner:
            vocabulary, transcript = project_units(owner)
            spans = transcript.table(vocabulary)
        table = labelled(project if spans is None else spans)
        table = table[table["label"] != UNKNOWN]
        if table.empty:
            raise InputError("There are no units or labelled spans to learn a grammar from.")
        gap = usual_gap(table) if self._asked_gap is None else self._asked_gap
        bouts = Bouts(table, gap)
        self._model = Language(bouts, self.min_count), bouts
        self.gap, self._project = gap, owner
        self._types: tuple[Snipper, Vocabulary] | None = None
        return self

    @property
    def rules(self) -> pd.DataFrame:
        """A row per `expansion` of each `rule`, with its `probability`, `count` and an `example`.

        Rules are named from "R1", which shortens the text most.
        """
        return self._language.rules()

    def transitions(self, level: str = "units") -> pd.DataFrame:
        """How often each label was followed by each.

        Parameters
        ----------
        level : {"units", "phrases"}, default "units"
            Count the labels themselves, or the top phrases that the rules reduce them to.

        Returns
        -------
        pandas.DataFrame
            `label`, `next`, their `count`, and the `probability` of `next` after `label`, the
            commonest first. An empty label is the start or the end of a bout.
        """
        return self._language.transitions(level)

    def parse(self, passage: Passage = None, *, channel: int | None = None) -> pd.DataFrame:
        """The likeliest tree of each bout in audio, in spans, or by default in what was learned.

        Parameters
        ----------
        passage : path, list of paths, Sound or pandas.DataFrame, optional
            Audio, which is written down in the project's unit types, or labelled spans. By default
            what the grammar learned from.
        channel : int, optional
            The channel of each file to listen to, from 0. By default channels are mixed.

        Returns
        -------
        pandas.DataFrame
            A span for each node, labelled with its rule or unit, with its `bout`, its `depth` and
            the row of its `parent`, which is -1 at the top. `score` is its surprise in bits per
            unit. A sound of no known type is "?".
        """
        bouts = self._bouts_of(passage, channel)
        return _with_attrs(self._language.parse(bouts), bouts)

    def surprise(
        self, passage: Passage = None, *, per: str = "bout", channel: int | None = None
    ) -> pd.DataFrame:
        """How unexpected each bout or unit is, given all that came before it in its bout.

        Parameters
        ----------
        passage : path, list of paths, Sound or pandas.DataFrame, optional
            Audio, which is written down in the project's unit types, or labelled spans. By default
            what the grammar learned from.
        per : {"bout", "unit"}, default "bout"
            What a row is. A bout's ending is charged to its last unit.
        channel : int, optional
            The channel of each file to listen to, from 0. By default channels are mixed.

        Returns
        -------
        pandas.DataFrame
            Spans whose `score` is in bits per unit. Bouts have their number of `units` and their
            `text`, and units have their `bout`.
        """
        checks.choice("per", per, ("bout", "unit"))
        bouts = self._bouts_of(passage, channel)
        units = bouts.spans.assign(score=self._language.bits(bouts))
        extra = span_tables.source_columns(units)
        if per == "unit":
            return _with_attrs(units[[*span_tables.COLUMNS, "bout", *extra]], bouts)
        table = units.groupby("bout").agg(
            recording=("recording", "first"),
            start=("start", "min"),
            end=("end", "max"),
            score=("score", "mean"),
            units=("score", "size"),
            text=("label", " ".join),
            **{name: (name, "first") for name in extra},
        )
        table.insert(3, "label", "bout")
        return _with_attrs(table.reset_index(drop=True), bouts)

    def sample(self, *, rule: str | None = None, seed: int | None = None) -> list[str]:
        """The labels of a new bout, or of one `rule`.

        Parameters
        ----------
        rule : str, optional
            A rule to expand, such as "R1". By default a whole bout is drawn.
        seed : int, optional
            The same seed gives the same bout. By default each call differs.

        Returns
        -------
        list of str
            The labels in order.
        """
        if rule is not None:
            checks.choice("rule", rule, self.rules["rule"].unique())
        return self._language.sample(np.random.default_rng(seed), rule)

    def sing(self, *, rule: str | None = None, seed: int | None = None) -> Sound:
        """What `sample` gives, spoken with recorded sounds and their usual pauses.

        Parameters
        ----------
        rule : str, optional
            A rule to expand, such as "R1". By default a whole bout is drawn.
        seed : int, optional
            The same seed gives the same bout. By default each call differs.

        Returns
        -------
        Sound
            Up to five minutes of it.
        """
        labels, spans = self.sample(rule=rule, seed=seed), self._bouts.spans
        sounds = {
            take.label: audio_of(take, self._project).sound(
                take.start, min(take.end, take.start + synthesis.LONGEST_SECONDS)
            )
            for take in synthesis.takes(spans, labels, np.random.default_rng(seed)).itertuples()
        }
        return synthesis.spoken(labels, sounds, synthesis.pauses(self._bouts))

    def _bouts_of(self, passage: Passage, channel: int | None) -> Bouts:
        learned = self._bouts
        if passage is None:
            return learned
        assert self.gap is not None
        if isinstance(passage, pd.DataFrame):
            return Bouts(labelled(passage), self.gap)
        snipper, vocabulary = self._types = self._types or self._unit_types()

        def written(given: Input, _: object) -> pd.DataFrame:
            assert given.source is not None
            return vocabulary.transcribe({given.name: given.source}).table(vocabulary)

        found = run_on_audio(
            snipper, passage, lambda batch: [written(*each) for each in batch], channel=channel
        )
        bouts = Bouts(found, self.gap)
        bouts.spans.attrs = found.attrs
        return bouts

    def _unit_types(self) -> tuple[Snipper, Vocabulary]:
        """The project's unit types, under the labels of the spans that the grammar learned from."""
        project, spans = self._project, self._bouts.spans
        if project is None:
            raise InputError("To parse audio, a grammar needs its project: `fit(project, spans)`.")
        vocabulary, transcript = project_units(project)
        ours, theirs = coinciding(transcript.table(vocabulary), spans, SAME_SOUND)
        if len(np.unique(theirs)) < SAME_SOUND * len(spans):
            raise InputError(
                "Most of the spans that this grammar learned from are not units, so it cannot find "
                "them in audio. Give it spans to parse, such as a detector's."
            )
        given = spans["label"].to_numpy()[theirs]
        return project.version.snipper, vocabulary.renamed(transcript.prototype[ours], given)

    @property
    def _language(self) -> Language:
        return self.model[0]

    @property
    def _bouts(self) -> Bouts:
        return self.model[1]


def _with_attrs(table: pd.DataFrame, bouts: Bouts) -> pd.DataFrame:
    table.attrs = dict(bouts.spans.attrs)
    return table
