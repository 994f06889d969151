"""New spans from old, by the ontology's rules: wind + thunder -> storm."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans as span_tables
from ..spans.algebra import meeting, sources, times, union
from .calculus import holds, needed
from .ontology import DerivationRule, Ontology

ORIGIN = "derived"


def derive(spans: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """What the rules give, each feeding the others, with the `rule` that gave each span."""
    where = sources(spans)
    given = spans[["start", "end", "label"]].assign(recording=where, need=needed(spans, ontology))
    results = dict.fromkeys(ontology.rules, given[:0])
    # No chain is longer than the list of rules, and this bounds rules that feed each other.
    for _ in ontology.rules:
        changed = False
        for rule in ontology.rules:
            known = pd.concat([given, *(found for r, found in results.items() if r != rule)])
            found = _applied(rule, known, ontology)
            changed |= not np.array_equal(times(found), times(results[rule]))
            results[rule] = found
        if not changed:
            break
    rows = pd.concat(
        [given[:0].assign(rule=""), *(f.assign(rule=str(r)) for r, f in results.items())]
    )
    names = dict(zip(where, spans["recording"], strict=True))
    derived = span_tables.table(
        rows["recording"].map(names).to_numpy(),
        rows["start"].to_numpy(),
        rows["end"].to_numpy(),
        rows["label"].to_numpy(),
        origin=ORIGIN,
        rule=rows["rule"].to_numpy(),
    )
    if "path" in spans:
        derived["path"] = np.where(
            derived["recording"] == rows["recording"].to_numpy(), "", rows["recording"]
        )
    return derived.sort_values(["recording", "start", "label"], ignore_index=True)


def _applied(rule: DerivationRule, known: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """For each choice of one span per part, with no gap above `within`: the time that is within
    reach of all of them, from where the first begins to where the last ends."""
    parts = [known[known["label"].isin(ontology.expand(part))] for part in rule.parts]
    if any(part.empty for part in parts):
        return known[:0]
    parts = [union(part, need="min") for part in parts]
    chosen = [np.arange(len(parts[0]))]

    def edges() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        picked = np.stack([times(p)[rows] for p, rows in zip(parts, chosen, strict=False)])
        reach = np.c_[picked[..., 0].max(axis=0), picked[..., 1].min(axis=0)]
        recordings = parts[0]["recording"].to_numpy()[chosen[0]]
        return recordings, picked, reach + np.array([-rule.within, rule.within])

    for part in parts[1:]:
        recordings, _, reach = edges()
        so_far = pd.DataFrame({"recording": recordings, "start": reach[:, 0], "end": reach[:, 1]})
        kept, added = meeting(so_far, part)
        chosen = [*(rows[kept] for rows in chosen), added]
    recordings, picked, reach = edges()
    extent = np.c_[
        np.maximum(reach[:, 0], picked[..., 0].min(axis=0)),
        np.minimum(reach[:, 1], picked[..., 1].max(axis=0)),
    ]
    each_holds = [
        holds(whole, part["need"].to_numpy()[rows], extent)
        for whole, part, rows in zip(picked, parts, chosen, strict=True)
    ]
    found = pd.DataFrame({"recording": recordings, "start": extent[:, 0], "end": extent[:, 1]})
    found = union(found[np.all(each_holds, axis=0)]).assign(label=rule.label)
    return found.assign(need=needed(found, ontology))
