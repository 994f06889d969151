"""Code that repeats a report's analysis, with the small files that it reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from ..annotations.fields import FIELDS, with_origins
from ..annotations.runs import ENDING, AnalysisRun, list_text
from ..models._common.event_model import EventModel
from ..project import Project
from ..project.effort import Effort, unit_columns
from ..survey.counting import Thresholds
from .document import Document
from .evaluations import Named

MOST_ROWS = 50_000
"""A longer table is named in the code, but would make the page too large."""


class Recipe:
    """`lines` is the code. `files` has a link for each file, or None if the author must give it."""

    def __init__(
        self,
        project: Project,
        document: Document,
        models: list[Named],
        detections: pd.DataFrame | None,
        runs: list[AnalysisRun],
        threshold: Thresholds,
    ) -> None:
        self._project, self._document, self._effort = project, document, Effort(project)
        self.files: dict[str, Markup | None] = {}
        lines = [*self._learning(), *self._clocks(), *self._sites()]
        lines += [*self._verdicts(), *self._spans(detections, runs)]
        given = {"models": self._models(models, lines), "threshold": self._threshold(threshold)}
        options = "".join(f", {name}={code}" for name, code in given.items() if code)
        if detections is not None and any(isinstance(it.model, EventModel) for it in models):
            options += ", detections=project.annotations.table()"
        lines.append(f'sl.report(project, "again.html"{options})')
        imports = ["import json"] * any("json.loads" in each for each in lines)
        imports += ["import pandas as pd"] * any("pd.read_csv" in each for each in lines)
        self.lines = [*imports, "import slang_lab as sl", "", *lines]

    def _file(self, name: str, table: pd.DataFrame) -> str:
        self.files[name] = self._document.table_link(table) if len(table) <= MOST_ROWS else None
        return f'"{name}"'

    def _learning(self) -> Iterator[str]:
        asked = self._project.version.settings
        preset = "sl.features." * (not isinstance(asked.preset, str)) + repr(asked.preset)
        band = f"band={tuple(asked.band)}, " if asked.band else ""
        alphabets = list(self._project.snipper.alphabets)
        yield 'project = sl.Project("again.slang")'
        yield 'project.add("AUDIO")'
        yield (
            f"project.learn({preset}, alphabets={alphabets}, {band}size={asked.size}, "
            f"seed={asked.seed})"
        )
        if pretrained := self._project.snipper.pretrained:
            model = pretrained.embedder
            options = {"sample_rate": model.sample_rate, "window": model.window, "hop": model.hop}
            given = "".join(f", {k}={v!r}" for k, v in options.items() if model.sample_rate)
            yield f'project.embed("MODEL"{given})  # The {model.kind} {str(model)!r}.'

    def _clocks(self) -> Iterator[str]:
        changed = [each for each in self._effort.all if each.stated and each.clock.started_at]
        rows = [(each.name, each.clock.started_at, each.zone or "") for each in changed]
        zones = {zone for *_, zone in rows}
        is_moved = any(it.stated and it.stated.started_at != it.clock.started_at for it in changed)
        if len(changed) == len(self._effort.all) and len(zones) == 1 and not is_moved:
            yield from (f"project.clocks.set(zone={zone!r})" for zone in zones if zone)
        elif rows:
            table = pd.DataFrame(rows, columns=["recording", "started_at", "zone"])
            # A leading plus would be taken for a spreadsheet's formula.
            table["zone"] = table["zone"].str.replace(r"^(?=[-+])", "UTC", regex=True)
            file = self._file("clocks.csv", table)
            yield f"for name, start, zone in pd.read_csv({file}, dtype=str).fillna('').values:"
            yield "    project.clocks.set(name, started_at=start, zone=zone or None)"

    def _sites(self) -> Iterator[str]:
        """Only the column that the page shows anyway."""
        for site in unit_columns(self._effort.columns)[:1]:
            table = self._effort.recordings[["recording", site]].dropna()
            yield f"project.metadata.read({self._file('sites.csv', table)})"

    def _verdicts(self) -> Iterator[str]:
        annotations = self._project.annotations
        if len(wrong := annotations.rejections()):
            table = wrong[list(FIELDS)].drop(columns="origin").assign(correct="no")
            yield f"project.annotations.read({self._file('rejected.csv', table)})"
        if len(regions := annotations.reviewed()):
            labels = regions["labels"].map(self._document.redactor.names).map(json.dumps)
            table = regions[list(FIELDS[:3])].assign(labels=labels)
            file = self._file("reviewed.csv", table)
            yield f"for name, start, end, labels in pd.read_csv({file}).values:"
            yield "    project.annotations.mark_reviewed(name, start, end, json.loads(labels))"

    def _spans(self, detections: pd.DataFrame | None, runs: list[AnalysisRun]) -> Iterator[str]:
        stored = self._project.annotations.table()
        tables = {"labels.csv": stored[stored["label"] != ""]}
        if detections is not None:
            tables["detections.csv"] = with_origins(detections[detections["path"] == ""])
        for name, table in tables.items():
            if len(table):
                yield f"project.annotations.read({self._file(name, table[list(FIELDS)])})"
        if runs:
            told = self._document.redactor.names
            runs = [
                AnalysisRun(told(it.origin), told(it.labels), dict.fromkeys(told([*it.heard]), ""))
                for it in runs
            ]
            self.files[ENDING] = self._document.link(list_text(runs, None), "application/json")
            yield f'project.annotations.read("{ENDING}")'

    def _models(self, models: list[Named], lines: list[str]) -> str:
        """A model's file names its examples' recordings, and is large, so the page holds none."""
        fitted = [each for each in models if each.model is not None]
        lines += ["models = {}"] * bool(fitted)
        for name, model, _ in fitted:
            kind, file = type(model).__name__, re.sub(r"\W+", "-", name) + ".slangmodel"
            self.files[file] = None
            settings = ", ".join(f"{key}={it!r}" for key, it in _plain(model).items())
            lines += [
                f"# To learn one anew from all the labels: sl.{kind}({settings}).fit(project)",
                f'models[{name!r}] = sl.{kind}.load("{file}")',
            ]
            if isinstance(model, EventModel):
                thresholds = {label: float(it) for label, it in model.thresholds.items()}
                lines.append(f"models[{name!r}].thresholds = {thresholds}")
        return "models" if fitted else ""

    def _threshold(self, threshold: Thresholds) -> str:
        if isinstance(threshold, pd.DataFrame):
            keys = [it for it in threshold if it in ["label", *self._effort.shown(False)]]
            if keys != ["label"] or threshold["threshold"].isna().any():
                file = self._file("thresholds.csv", threshold[[*keys, "threshold"]])
                return f'pd.read_csv({file}, float_precision="round_trip")'
            threshold = threshold.set_index("label")["threshold"].to_dict()
        if threshold is None or isinstance(threshold, float | int):
            return "" if threshold is None else repr(float(threshold))
        return repr({label: float(each) for label, each in threshold.items()})


def _plain(model: Any) -> dict[str, Any]:
    params = model.get_params(deep=False) | {"labels": model.labels}
    return {name: value for name, value in params.items() if value is not None}
