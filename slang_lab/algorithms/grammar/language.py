"""A grammar in the user's terms: labels and spans in, tables out."""

from __future__ import annotations

from functools import cache
from itertools import chain, islice

import numpy as np
import pandas as pd

from ... import spans as span_tables
from ..._base import checks
from ..._base.errors import InputError
from .bouts import Bouts
from .induction import induce
from .parsing import Parser
from .stochastic_grammar import EDGE, StochasticGrammar, pair_counts

MOST_LABELS = 2000
"""Induction keeps a table of all pairs."""
LONGEST_EXAMPLE = 24
OTHER = "?"


class Language:
    """Symbols are the edge, the labels, one for any other label, and then the rules."""

    def __init__(self, bouts: Bouts, min_count: int) -> None:
        labels = sorted(set(bouts.spans["label"]) - {OTHER})
        if len(labels) > MOST_LABELS:
            raise InputError(f"A grammar takes {MOST_LABELS:,} labels, not {len(labels):,}.")
        self._numbers = {label: number for number, label in enumerate(labels, 1)}
        self._other = terminals = len(labels) + 1
        self._texts = {"units": bouts.text(self._numbers, self._other)}
        self._counts, self._texts["phrases"] = induce(self._texts["units"], terminals, min_count)
        self.model = StochasticGrammar.estimate(terminals, self._counts, *self._texts.values())
        self._parser = Parser(self.model)

        def saving(symbol: int) -> int:
            return sum(count * (len(each) - 1) for each, count in self._counts[symbol].items())

        self._ranked = sorted(self._counts, key=saving, reverse=True)
        prefix = "R"
        while any(each.startswith(prefix) and each[len(prefix) :].isdigit() for each in labels):
            prefix += "R"
        ranks = {symbol: f"{prefix}{rank}" for rank, symbol in enumerate(self._ranked, 1)}
        self.names = np.array(["", *labels, OTHER, *map(ranks.get, sorted(ranks))], object)

    def rules(self) -> pd.DataFrame:
        def likeliest(expansion: tuple[int, ...]) -> str:
            terminals = chain.from_iterable(map(self.model.likeliest, expansion))
            shown = self.names[list(islice(terminals, LONGEST_EXAMPLE))]
            return " ".join(shown) + (" …" if next(terminals, None) else "")

        rows = [
            (
                self.names[symbol],
                tuple(self.names[list(each)]),
                probability,
                seen[each],
                likeliest(each),
            )
            for symbol in self._ranked
            for seen in [self._counts[symbol]]
            for each, probability in sorted(self.model.rules[symbol].items(), key=lambda it: -it[1])
        ]
        return pd.DataFrame(rows, columns=["rule", "expansion", "probability", "count", "example"])

    def transitions(self, level: str) -> pd.DataFrame:
        checks.choice("level", level, self._texts)
        counts = pair_counts(self._texts[level], len(self.names))
        before, after = counts.nonzero()
        table = {
            "label": self.names[before],
            "next": self.names[after],
            "count": counts[before, after],
            "probability": counts[before, after] / counts.sum(axis=1)[before],
        }
        ranked = pd.DataFrame(table).sort_values("count", ascending=False, kind="stable")
        return ranked.reset_index(drop=True)

    def bits(self, bouts: Bouts) -> np.ndarray:
        """Each span's surprise. The last of a bout also bears the surprise of its ending there."""
        bits, surprise = np.zeros(len(bouts.spans)), cache(self._parser.surprise)
        for first, bout in bouts.each(self._numbers, self._other):
            *each, ending = surprise(bout)
            bits[first : first + len(bout)] = each
            bits[first + len(bout) - 1] += ending
        return np.maximum(bits, 0)

    def parse(self, bouts: Bouts) -> pd.DataFrame:
        """A span per node, with its `bout`, its `depth` and the row of its `parent`."""
        rows: list[tuple[int, ...]] = []
        tree = cache(self._parser.tree)
        for offset, bout in bouts.each(self._numbers, self._other):
            base = len(rows)
            for symbol, first, stop, above in tree(bout):
                parent = base + above if above >= 0 else -1
                depth = rows[parent][-1] + 1 if above >= 0 else 0
                rows.append((symbol, offset + first, offset + stop, parent, depth))
        symbols, first, stop, parents, depths = np.array(rows, int).reshape(-1, 5).T
        leaves, total = bouts.spans.iloc[first], np.r_[0, self.bits(bouts).cumsum()]
        ends = np.r_[bouts.spans["end"], 0]
        return span_tables.table(
            leaves["recording"].to_numpy(),
            leaves["start"].to_numpy(),
            np.maximum.reduceat(ends, np.c_[first, stop].ravel())[::2],
            np.where(symbols > self._other, self.names[symbols], leaves["label"]),
            (total[stop] - total[first]) / (stop - first),
            bout=leaves["bout"].to_numpy(),
            depth=depths,
            parent=parents,
            **{name: leaves[name].to_numpy() for name in span_tables.source_columns(leaves)},
        )

    def sample(self, rng: np.random.Generator, rule: str | None) -> list[str]:
        """The labels of a random bout, or of one `rule`. Labels never heard are left out."""
        phrase = EDGE if rule is None else self.names.tolist().index(rule)
        while True:
            if known := [each for each in self.model.sample(rng, phrase) if each != self._other]:
                return self.names[known].tolist()
