"""What a person has said of each of some spans. The project's annotations are the only record."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._base import checks
from ..._base.errors import InputError
from ...annotations.fields import DRAGGED, FORMERLY, UNLABELLED, tidy
from ...project import Project
from ...project.annotations.changes import Changes
from ...project.annotations.journal import EVENT, GROUPING, REJECTION
from ...project.annotations.verdicts import EDGES
from ...spans.algebra import meets

ACCEPTED, REJECTED, RELABELLED = "accepted", "rejected", "relabelled"
TIMES = ["start", "end"]


class Verdicts:
    """`spans` come from `parts.checked`, and are addressed by their rows."""

    def __init__(self, project: Project, spans: pd.DataFrame) -> None:
        self._store = project.annotations
        self.extend(spans)

    def extend(self, spans: pd.DataFrame) -> None:
        """Take a longer table that begins with the same spans."""
        self.spans, self._revision = spans, -1
        self._state: pd.DataFrame | None = None

    @property
    def said(self) -> pd.DataFrame:
        """All that is stored on the spans' sounds, as `Annotations.said_of` gives it."""
        if (revision := self._store.revision) != self._revision:
            self._said = self._store.said_of(self.spans)
            self._state, self._revision = None, revision
        return self._said

    @property
    def state(self) -> pd.DataFrame:
        """Each span's `verdict`, which may be empty, the label it was `given` in its place, and
        the `id` and the edges of the row that holds the verdict."""
        said = self.said
        if self._state is None:
            own = self.spans["label"].to_numpy(object)[said["span"]]
            is_own, is_event = said["label"] == own, said["kind"] == EVENT
            in_its_place = said["former"] == np.where(own == "", UNLABELLED, own)
            kinds = [
                said[is_event & ~is_own & in_its_place].assign(verdict=RELABELLED),
                said[is_event & is_own].assign(verdict=ACCEPTED),
                said[(said["kind"] == REJECTION) & is_own].assign(verdict=REJECTED),
            ]
            first = pd.concat(kinds).drop_duplicates("span").set_index("span")
            state = first[["id", *EDGES]].reindex(self.spans.index)
            given = first["label"].where(first["verdict"] == RELABELLED, "")
            self._state = state.assign(
                verdict=first["verdict"].reindex(state.index, fill_value=""),
                given=given.reindex(state.index, fill_value=""),
                dragged=first["dragged"].reindex(state.index, fill_value=False),
            )
        return self._state

    @property
    def table(self) -> pd.DataFrame:
        """The spans with their `verdict` and `given` label, and any edges they were dragged to."""
        state = self.state
        times = {name: state[name].where(state["dragged"], self.spans[name]) for name in TIMES}
        return self.spans.assign(**times, verdict=state["verdict"], given=state["given"])

    def judge(
        self, row: int, verdict: str, label: str = "", edges: Sequence[float] | None = None
    ) -> None:
        """Accept, reject or relabel a span, on other `edges` if it was dragged to those."""
        checks.choice("verdict", verdict, ("accept", "reject", "relabel"))
        span, state, changes = self.judged([row]), self.state.iloc[row], self._store.changes()
        if verdict == "accept" and not span["label"].iloc[0]:
            raise InputError("A span with no label needs one. Press Enter and type it.")
        if edges is not None:
            span = span.assign(**self._dragged(row, edges))
        # The clip shows its earlier verdict, so the new one takes that back, wherever it lies.
        is_withdrawn = verdict == "reject" and state["verdict"] == RELABELLED
        if is_withdrawn or (edges is not None and state["verdict"]):
            changes.delete(int(state["id"]))
        if verdict == "reject":
            changes.reject(span)
        elif verdict == "accept":
            changes.accept(span, redraw=edges is not None)
        else:
            changes.relabel(span, label, redraw=edges is not None)
        self._save_near(changes, span, row)

    def drag(self, row: int, edges: Sequence[float]) -> None:
        """Give new edges to the annotation that a span was accepted or relabelled as."""
        state = self.state.iloc[row]
        if state["verdict"] not in (ACCEPTED, RELABELLED):
            raise InputError("This clip has no label to move. Accept it first.")
        self._store.edit(int(state["id"]), **self._dragged(row, edges))

    def judged(self, rows: ArrayLike) -> pd.DataFrame:
        """Spans on the edges of their earlier verdicts, which a person may have drawn."""
        spans, state = self.spans.iloc[rows], self.state.iloc[rows]
        is_new = state["verdict"] == ""
        edges = {name: spans[name].where(is_new, state[name]) for name in EDGES}
        if state["dragged"].any():
            first = spans[TIMES].where(state["dragged"], axis=0)
            edges |= dict(zip(DRAGGED, (first[name] for name in TIMES), strict=True))
        return spans.drop(columns=FORMERLY, errors="ignore").assign(**edges)

    def _dragged(self, row: int, edges: Sequence[float]) -> dict[str, float]:
        first = self.spans[TIMES].iloc[row].tolist()
        return dict(zip([*TIMES, *DRAGGED], [*edges, *first], strict=True))

    def _save_near(self, changes: Changes, span: pd.DataFrame, row: int) -> None:
        """After one verdict, read only what lies at its time, however many spans there are."""
        changes.save()
        said, revision = self._said, self._store.revision
        if revision != self._revision + 1 or (self.spans["path"] != "").any():
            return
        own = pd.concat(
            [span[["recording", *TIMES]], self.spans[["recording", *TIMES]].iloc[[row]]]
        )
        reach = (own["end"] - own["start"]).max()
        around = own.assign(start=own["start"] - reach, end=own["end"] + reach)
        near = np.union1d(np.flatnonzero(meets(self.spans, around)), said["span"][said["dragged"]])
        fresh = self._store.said_of(self.spans.iloc[near])
        parts = [said[~said["span"].isin(near)], fresh.assign(span=near[fresh["span"]])]
        self._said, self._state, self._revision = (
            pd.concat(parts, ignore_index=True),
            None,
            revision,
        )


class Groups(Verdicts):
    """Spans that are named a group at a time, as unit types and patterns are.

    A span's `label` is what its group is known by, and its `grouping` where a person's changes to
    the groups are kept.
    """

    def __init__(self, project: Project, spans: pd.DataFrame, groupings: pd.Series) -> None:
        super().__init__(project, spans.assign(score=np.nan))
        self._groupings = groupings.to_numpy(object)

    @property
    def marks(self) -> pd.Series:
        """The group that each span was put into: empty if it was left out, else mostly NaN."""
        said = self.said[self.said["kind"] == GROUPING]
        own = said[said["origin"] == self._groupings[said["span"]]].drop_duplicates("span")
        return own.set_index("span")["label"].astype(object).reindex(self.spans.index)

    def names(self, groups: Sequence[np.ndarray], voters: ArrayLike = True) -> pd.DataFrame:
        """For each group its `name`, and how many of its spans are `named` so.

        That is the commonest name that its `voters` were given here, and then it is the group's
        `own`. Failing that, it is a label that over half of its sounds have from elsewhere.
        """
        member = np.full(len(self.spans), -1)
        for number, rows in enumerate(groups):
            member[rows] = number
        events = self.said[self.said["kind"] == EVENT].drop_duplicates(["span", "label"])
        given = self.state["given"].where(np.broadcast_to(voters, len(member)), "").to_numpy(object)
        votes = events.assign(group=member[events["span"]])
        votes["own"] = votes["label"] == given[votes["span"]]
        counts = votes[votes["group"] >= 0].groupby(["group", "label"])["own"].agg(["sum", "size"])
        best = counts.reset_index().sort_values(["sum", "size"], ascending=False, kind="stable")
        sizes = np.array([len(rows) for rows in groups])
        best = best[(best["sum"] > 0) | (2 * best["size"] > sizes[best["group"]])]
        best = best.drop_duplicates("group").set_index("group")
        columns = {"name": (best["label"], ""), "named": (best["size"], 0)}
        columns["own"] = best["sum"] > 0, False
        every = range(len(groups))
        return pd.DataFrame({k: c.reindex(every, fill_value=v) for k, (c, v) in columns.items()})

    def naming(self, rows: np.ndarray, name: str, instead_of: str) -> tuple[Changes, int]:
        """The change that names a group, and how many sounds get the name.

        One that a person has rejected under that name, by ear, does not.
        """
        said = self.said
        rejected = said["span"][(said["kind"] == REJECTION) & (said["label"] == tidy(name))]
        rows = np.setdiff1d(rows, rejected)
        changes = self._store.changes()
        return changes.relabel(self.judged(rows), name, deny=False, instead_of=instead_of), len(
            rows
        )

    def leave_out(self, row: int, name: str) -> None:
        """Take a span out of its group for good, and the group's own `name` away from it."""
        said, given = self.said, self.state["given"].iloc[row]
        named = (said["span"] == row) & (said["kind"] == EVENT) & said["label"].isin([name, given])
        changes = self._store.changes().delete(said["id"][named].unique())
        self.regroup(changes, [row], "").save("leave out 1 sound")

    def regroup(self, changes: Changes, rows: ArrayLike, labels: ArrayLike | None) -> Changes:
        """Put spans of one grouping into the groups `labels`. None takes that back."""
        spans = self.spans.iloc[rows].assign(label="" if labels is None else labels)
        return changes.regroup(spans, self._groupings[spans.index[0]], forget=labels is None)
