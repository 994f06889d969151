"""Why a model gave a span its label, in one form for detectors and classifiers."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ... import spans
from ...project import Project


class Reasons:
    def __init__(self, model: Any, project: Project, span: pd.Series) -> None:
        found = model.why(span, None if span["path"] else project)
        self._project = project
        if isinstance(found, pd.DataFrame):
            self.snips = self.examples = spans.table()
            self.patterns = found.assign(label=found["snips"])[found["score"] > 0]
        else:
            self.snips, self.patterns, self.examples = found.snips, found.patterns, found.examples

    def lanes(self) -> dict[str, pd.DataFrame]:
        return {"why": self.patterns, "why: snips": self.snips}

    def described(self) -> dict[str, Any]:
        """Rows of evidence over time, and the training examples that can be heard."""
        rows = {"patterns": self.patterns}
        if len(self.snips):
            rows |= dict(iter(self.snips.groupby("alphabet", sort=True)))
        known = self.examples["recording"].isin(self._project.durations.index)
        columns = ["start", "end", "label", "score"]
        return {
            "evidence": [{"name": name, "spans": row[columns]} for name, row in rows.items()],
            "examples": self.examples.loc[known, ["recording", *columns]],
        }
