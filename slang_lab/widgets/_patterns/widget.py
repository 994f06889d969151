"""The pattern browser."""

from __future__ import annotations

import re
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ... import find
from ..._base.errors import InputError
from ..._base.progress import counted
from ...models._detector import Detector
from ...plot.colors import css_colors
from ...project import Project
from ...project.recording import recording_table
from .._base.captions import captions
from .._base.view import answers, saves
from .._parts.parts_view import SHOWN, PartsView, checked, clocks, offered_labels
from .._parts.suggestions import Suggestions
from .._parts.verdicts import Groups
from .._review.widget import ReviewGrid, ReviewLoop
from .._selection import selection

PAGE = 12
BINS = 96
MOST_LISTED = 300
DETECTORS = "detectors"  # The folder in the project.


class Patterns(PartsView):
    """The view that `sl.widgets.patterns` makes."""

    folder = "_patterns"

    def __init__(self, project: Project, spans: pd.DataFrame) -> None:
        spans = checked(project, spans)
        self._version = project.version.id if project.is_learned else None
        self._groups = list(spans.groupby("label", sort=False).indices.values())
        self._spans = spans.assign(clock=clocks(project, spans), row=spans.index)
        self._axis, self._spans["bin"] = _time_axis(project, self._spans)
        # Ranks change from one mining to the next, so a pattern is known again by its snips.
        key = spans["pattern"].fillna(spans["label"]) if "pattern" in spans else spans["label"]
        key = key.astype(str)
        self._verdicts = Groups(project, spans.assign(label=key), "pattern " + key)
        self._suggestions = Suggestions(project)
        self.review: ReviewGrid | None = None
        """The grid that the latest `r` or `d` has opened."""
        self.detector: Detector | None = None
        """The one that the latest `d` has made."""
        super().__init__(project)

    def close(self) -> None:
        if review := getattr(self, "review", None):
            review.close()
        super().close()

    @property
    def names(self) -> dict[str, str]:
        """The name that each named pattern was given, by its label."""
        with self._lock:
            named = zip(self._groups, self._names()["name"], strict=True)
            return {self._spans["label"].iloc[rows[0]]: name for rows, name in named if name}

    def _names(self) -> pd.DataFrame:
        return self._verdicts.names(self._kept())

    def _kept(self) -> list[np.ndarray]:
        """Each pattern's occurrences, less those that were left out."""
        is_kept = self._verdicts.marks.isna().to_numpy()
        return [rows[is_kept[rows]] for rows in self._groups]

    def _own_name(self, pattern: int) -> str:
        named = self._names().iloc[pattern]
        return named["name"] if named["own"] else ""

    @answers
    def ranking(self) -> dict[str, Any]:
        listed = [self._described(rows) for rows in self._groups[:MOST_LISTED]]
        return {"patterns": listed, "hidden": len(self._groups) - len(listed), "axis": self._axis}

    def _described(self, rows: np.ndarray) -> dict[str, Any]:
        spans = self._spans.iloc[rows]
        first, lengths = spans.iloc[0], spans["end"] - spans["start"]
        return {
            "label": first["label"],
            "count": len(spans),
            "recordings": spans["recording"].nunique(),
            "duration": lengths.median(),
            "shown": lengths.quantile(0.75),
            "score": spans["score"].mean(),
            "when": np.bincount(spans["bin"], minlength=BINS),
            **self._spelled(first),
        }

    def _spelled(self, span: pd.Series) -> dict[str, Any]:
        """The pattern's letters, with their numbers and colours if they are this project's."""
        letters = span["pattern"].split() if isinstance(span.get("pattern"), str) else []
        alphabet, mass = span.get("alphabet"), span.get("mass")
        if not self._is_stale():
            snipper = self.project.snipper
            codebook = snipper.codebook(alphabet) if alphabet in captions(snipper) else None
            if letters and codebook and set(letters) <= set(codebook.letters):
                snips, colors = (
                    [codebook.index(each) for each in letters],
                    css_colors(len(codebook)),
                )
                choice = {"alphabet": alphabet, "snips": list(dict.fromkeys(snips))}
                choice |= {"mass": mass} if pd.notna(mass) else {}
                shown = {
                    "colors": [colors[i] for i in snips],
                    "caption": captions(snipper)[alphabet],
                }
                return {"letters": letters, "choice": choice} | shown
        return {"letters": letters, "colors": [], "choice": None}

    @answers
    def naming(self) -> dict[str, Any]:
        return {
            "names": self._names()["name"][:MOST_LISTED].tolist(),
            "counts": [len(rows) for rows in self._kept()[:MOST_LISTED]],
            "left_out": np.flatnonzero(self._verdicts.marks.notna()).tolist(),
            "labels": offered_labels(self.project),
            "stale": self._is_stale(),
        }

    def _is_stale(self) -> bool:
        return not self.project.is_learned or self.project.version.id != self._version

    @answers
    def occurrences(self, pattern: int, page: int = 0, bin: int | None = None) -> dict[str, Any]:
        """Each page is spread over all of the pattern's occurrences, or those in one `bin`."""
        spans = self._spans.iloc[self._groups[pattern]]
        spans = spans if bin is None else spans[spans["bin"] == bin]
        pages = max(-(-len(spans) // PAGE), 1)
        shown = spans.iloc[page % pages :: pages][[*SHOWN, "clock", "row", "bin"]]
        suggested = self._suggestions(self._spans.iloc[self._kept()[pattern]])
        return {"spans": shown, "page": page % pages, "pages": pages, "suggested": suggested}

    @saves
    def name(self, pattern: int, label: str) -> int:
        changes, named = self._verdicts.naming(
            self._kept()[pattern], label, self._own_name(pattern)
        )
        changes.save()
        return named

    @saves
    def leave_out(self, pattern: int, row: int) -> bool:
        """Leave an occurrence out, or take it in again. Says whether it is now left out."""
        if is_kept := pd.isna(self._verdicts.marks.iloc[row]):
            self._verdicts.leave_out(row, self._own_name(pattern))
        else:
            changes = self.project.annotations.changes()
            self._verdicts.regroup(changes, [row], None).save("take 1 sound in again")
        return is_kept

    @answers
    def to_review(self, pattern: int) -> dict[str, str]:
        """Its occurrences to judge or, once it has a name, the review loop that finds more."""
        if name := self._names()["name"].iloc[pattern]:
            loop = ReviewLoop(self.project, Detector(name).review(self.project), labels=())
            return self._opened(loop, f"The review below looks for more of {name}.")
        spans = self._examples(pattern)
        grid = ReviewGrid(self.project, spans.assign(score=spans.get("likeness", spans["score"])))
        return self._opened(grid, f"Verdicts are stored under the label {spans['label'].iloc[0]}.")

    @answers
    def to_detector(self, pattern: int) -> dict[str, str]:
        """It is saved in the project's folder, and what it finds there is opened for review."""
        spans = self._examples(pattern)
        if "alphabet" not in spans:
            detector = Detector().fit(self.project, spans[SHOWN])
        elif self._is_stale() and "likeness" not in spans:
            raise InputError("The project has learned new snips since. Find the patterns again.")
        else:
            detector = Detector.from_pattern(self.project, spans)
        stem = re.sub(r"[^\w-]+", "-", spans["label"].iloc[0]).strip("-")[:60]
        paths = (self.project.path / DETECTORS / f"{stem}-{n}.slangmodel" for n in count(1))
        detector.save(path := next(each for each in paths if not each.exists()))
        self.detector, found = detector, detector.predict(self.project)
        grid = ReviewGrid(self.project, found, order="bands", model=detector)
        return self._opened(grid, f"Saved {path}. It finds {counted(len(found), 'event')}.")

    def _examples(self, pattern: int) -> pd.DataFrame:
        """The occurrences that are left, under a label that no other mining will use again."""
        spans = self._spans.iloc[self._kept()[pattern]].drop(columns=["clock", "row", "bin"])
        if spans.empty:
            raise InputError("All of this pattern's occurrences are left out.")
        own, letters = spans["label"].iloc[0], self._spelled(spans.iloc[0])["letters"]
        label = self._names()["name"].iloc[pattern] or " ".join([own, *letters[:3]]).strip()
        return spans.assign(label=label or "pattern")

    def _opened(self, grid: ReviewGrid, told: str) -> dict[str, str]:
        if self.review:
            self.review.close()
        self.review = grid
        return {"widget": grid.model_id, "told": told}


def _time_axis(project: Project, spans: pd.DataFrame) -> tuple[dict[str, Any], pd.Series]:
    """The axis of "when", and each span's bin: by the clock, or along the recordings end to end."""
    recordings = recording_table(project.all_recordings()).assign(start=0.0, path="")
    starts = clocks(project, recordings)
    has_clock = bool(len(spans)) and starts.notna().all() and spans["clock"].notna().all()
    if has_clock:
        first, last, times = starts.min(), (starts + recordings["duration"]).max(), spans["clock"]
    else:
        outside = spans[spans["path"] != ""].groupby("path")["end"].max()
        lengths = pd.concat([recordings.set_index("recording")["duration"], outside.astype(float)])
        lengths = lengths[~lengths.index.duplicated()]
        files = spans["path"].mask(spans["path"] == "", spans["recording"])
        times = files.map(lengths.cumsum() - lengths).astype(float) + spans["start"]
        first, last = 0.0, lengths.sum()
    bins = ((times - first) * BINS / max(last - first, 1e-9)).clip(0, BINS - 1).astype(int)
    return {"start": first, "end": last, "clock": has_clock}, bins


def patterns(project: Project, spans: pd.DataFrame | None = None) -> Patterns:
    """Ranked patterns, with their occurrences and when they happen. Naming one annotates all.

    Parameters
    ----------
    project : Project
        The project.
    spans : DataFrame, optional
        Any table, which is grouped by label. By default that of `sl.find.patterns`.

    Returns
    -------
    Patterns
        A widget. Its `names` holds what each pattern was named. The key r turns a pattern into a
        `review`, and the key d into a `detector`.

    Examples
    --------
    >>> sl.widgets.patterns(project, project.annotations.truth())
    """
    selection(project)  # Refuses what is not a project.
    return Patterns(project, find.patterns(project) if spans is None else spans)
