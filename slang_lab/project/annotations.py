"""`project.annotations`: the store, with label files."""

from __future__ import annotations

import pandas as pd

from . import journal, placing, verdicts
from .store import Store


class Annotations(Store):
    def read(self, path, *, recording=None, complete=False):
        spans = pd.read_csv(path, dtype=str, keep_default_na=False)
        if "recording" not in spans:
            spans["recording"] = recording
        lengths = {each.name: each.duration for each in self._catalog.all()}
        whole = spans[["recording"]].assign(start=0.0, end=spans["recording"].map(lengths))
        rows = self._rows(spans if "start" in spans else whole.assign(label=spans["label"]))
        regions = self._rows(whole.drop_duplicates())
        with journal.step(self._database, f"read {path}") as step:
            verdicts.add_events(step, rows.assign(origin="import"))
            if complete:
                labels = list(rows["label"] if complete is True else complete)
                verdicts.add_reviewed(step, placing.reviewed_rows(regions, labels, "import"))
