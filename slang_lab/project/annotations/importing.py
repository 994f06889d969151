"""Label files into a project: every file is read and checked before anything is stored."""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base.errors import AudioError, InputError, SlangWarning
from ..._base.progress import counted, progress, say
from ...annotations import fields
from ...annotations.fields import IMPORT, TRUE_ORIGINS
from ...annotations.formats import Hints, LabelFile, NoLabelsError, read_labels
from ...audio import Paths
from ...audio.discover import SYSTEM_FOLDERS, printable
from ..database import Database
from ..recording import Recording
from ..span_audio import audio_of
from . import conversion, journal, rereading, times_of_day, verdicts
from .file_names import Names, in_another_folder, is_elsewhere, same_file
from .journal import EVENT, REJECTION, REVIEWED

LABEL_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".textgrid", ".rttm", ".lab", ".ann")
MOST_REMARKS = 5

Complete = bool | str | Iterable[str]


@dataclasses.dataclass(frozen=True)
class ImportedLabels:
    """Checked spans, each on its recording, and every recording that their files speak of."""

    name: str
    spans: pd.DataFrame
    recordings: pd.Series
    files: pd.Series
    where: fields.Where
    covered: dict[int, tuple[Recording, str]]
    verdicts: pd.Series
    """True or False where a file says that a person found the span right or wrong."""
    by_model: bool = False
    """A model wrote one of the files, even if it found nothing."""
    folders: dict[int, set[str]] | None = None
    """For labels from folder names: those of all the folders above each recording."""


def read_files(
    paths: Paths,
    names: Names,
    recording: str | None,
    label: str | None,
    hints: Hints,
    project: Path = Path(),
) -> ImportedLabels:
    given = None if recording is None else names.find(os.fspath(recording))
    found = _label_files(paths)
    read: list[tuple[str, LabelFile]] = []
    on: list[Recording] = []
    sources, part = [], {"sheet": hints.sheet, "columns": dict(hints.columns), "label": label}
    covered: dict[int, tuple[Recording, str]] = {}
    remarks, passed_over = [], []
    with progress("Reading labels", len(found)) as bar:
        for path, by_name in found.items():
            bar.update()
            try:
                file = read_labels(path, hints)
                if file.format == "empty" and not (by_name or given or names.like(path)):
                    raise NoLabelsError(path.name)
            except NoLabelsError:
                if by_name:
                    raise
                passed_over.append(path.name)
                continue
            name, meant = printable(path.name), _recordings(file, path, names, given)
            own = [meant[written] for written in file.spans["recording"].tolist()]
            _check_fingerprints(file, own)
            spans = times_of_day.elapsed(file, own, hints.time_of_day)
            read.append((name, dataclasses.replace(file, spans=spans)))
            on += own
            sources.append(rereading.source_of(path, project, part))
            covered |= {each.id: (each, sources[-1]) for each in meant.values()}
            remarks += [f"{name}: {remark}" for remark in file.remarks]
    if not read:
        raise InputError(f"There are no label files in {paths}.")
    if passed_over:
        message = f"Left out, as in no label format: {', '.join(passed_over[:MOST_REMARKS])}."
        warnings.warn(message, SlangWarning, stacklevel=3)
    for remark in remarks[:MOST_REMARKS]:
        say(remark)

    tables = {n: file.spans for n, (_, file) in enumerate(read) if len(file.spans)}
    spans = pd.concat(tables or {0: read[0][1].spans})
    places, recordings = spans.index, pd.Series(on, dtype=object)
    spans = spans.reset_index(drop=True)

    def where(row: int) -> str:
        number, index = places[row]
        return read[number][1].where(index)

    whole = spans["start"].isna() & spans["end"].isna()
    spans.loc[whole, "start"] = 0.0
    spans.loc[whole, "end"] = [each.duration for each in recordings[whole]]
    if label is not None:
        spans["label"] = spans["label"].mask(spans["label"] == "", label)
    files = pd.Series([sources[n] for n in places.get_level_values(0)], dtype=object)
    name = read[0][0] if len(read) == 1 else counted(len(read), "file")
    by_model = any(file.format == "birdnet" for _, file in read)
    said = pd.concat(
        pd.Series(file.verdicts, file.spans.index, "boolean") for _, file in read
    ).reset_index(drop=True)
    spans = fields.checked(spans, where)
    return ImportedLabels(name, spans, recordings, files, where, covered, said, by_model)


def from_folders(project: Path, recordings: list[Recording], level: int) -> ImportedLabels:
    """Each recording, whole, under the name of the folder `level` steps above it."""
    paths = {each.id: Path(str(each.find() or each.path)) for each in recordings}
    # A file that lies beside the labelled folders, not in one, has no label. Nor has kept sound.
    paths = {key: path for key, path in paths.items() if not path.is_relative_to(project)}
    above = {parent for folder in {p.parent for p in paths.values()} for parent in folder.parents}
    chosen = [
        (each, printable(path.parents[level - 1].name))
        for each in recordings
        if (path := paths.get(each.id)) and path.parent not in above and level < len(path.parents)
    ]
    if not chosen:
        raise InputError(f"No recording has a folder {level} above it. `add` the audio first.")
    if loose := len(recordings) - len(chosen):
        say(f"Left {counted(loose, 'recording')} outside the labelled folders without a label.")
    rows = [(each.name, 0.0, each.duration, label, IMPORT) for each, label in chosen]
    spans = pd.DataFrame(rows, columns=["recording", "start", "end", "label", "origin"])
    name, on = "folder names", pd.Series([each for each, _ in chosen], dtype=object)
    covered = {each.id: (each, name) for each in on}
    files = pd.Series(name, spans.index, object)
    unsaid = pd.Series(None, spans.index, "boolean")
    folders = {key: set(map(fields.tidy, map(printable, paths[key].parts[:-1]))) for key in covered}
    return ImportedLabels(
        name,
        fields.checked(spans),
        on,
        files,
        lambda i: on[i].name,
        covered,
        unsaid,
        False,
        folders,
    )


def store(
    database: Database,
    batch: ImportedLabels,
    complete: Complete,
    origin: str | None,
    replace: bool | None,
) -> None:
    """Add a batch in one step, and say what came of it."""
    rows = conversion.placed(batch.spans, batch.recordings, batch.where).assign(file=batch.files)
    rows["origin"] = origin or rows["origin"]
    rows["origin"] = rows["origin"].mask(batch.verdicts.notna(), IMPORT)
    wrong = ~batch.verdicts.fillna(True).astype(bool)
    rows["kind"] = np.where(wrong, REJECTION, EVENT)
    regions = _regions(batch, rows, complete, origin).assign(kind=REVIEWED)
    sources = sorted({file for _, file in batch.covered.values()} | set(batch.files))
    with journal.step(database, f"read {batch.name}") as step:
        earlier = rereading.Earlier.of(step, sources, strict=bool(replace))
        known, held = earlier.unchanged(rows, batch.verdicts.notna())
        removed, kept = _follow(step, batch, earlier, held, rows, regions, replace)
        corrected = ~known & earlier.are_corrected(rows)
        fresh, before = rows[~known & ~corrected], step.added
        events, rejections = (fresh[fresh["kind"] == kind] for kind in (EVENT, REJECTION))
        verdicts.add_events(step, events, lists=events["file"], redraw=True)
        verdicts.add_rejections(step, rejections, lists=rejections["file"])
        new = step.added - before
        verdicts.add_reviewed(step, earlier.new_regions(regions))

    guessed = rows["origin"][~rows["origin"].isin(TRUE_ORIGINS)]
    cut = (batch.spans["end"] - rows["end"] > fields.EARLY_SECONDS).sum()
    lines = {
        f"Read {counted(len(rows), 'span')} from {batch.name}: {new:,} new.": True,
        f"Removed, as they have changed or gone since the last reading: {removed:,}. "
        "`undo` brings them back.": removed,
        f"Left as they were since edited or deleted here: {corrected.sum():,}.": corrected.any(),
        f"Kept, though no longer in the file: {kept:,}. replace=True removes them.": kept,
        f"Marked wrong or absent, and so stored as rejections: {wrong.sum():,}.": wrong.any(),
        f"Cut at the end of their recording: {cut:,}.": cut,
        f"Without a label: {(rows['label'] == '').sum():,}.": (rows["label"] == "").any(),
        f"From {', '.join(guessed.unique()[:3])}, so not truth until accepted: {len(guessed):,}. "
        'If a person checked them, give origin="import".': len(guessed) and not origin,
    }
    say(" ".join(line for line, applies in lines.items() if applies))
    if twins := fields.lookalikes(rows["label"].unique()):
        say(f"Kept apart, though they look alike: {twins}. `rename` joins them.")


def _follow(
    step: journal.UndoStep,
    batch: ImportedLabels,
    earlier: rereading.Earlier,
    held: np.ndarray,
    rows: pd.DataFrame,
    regions: pd.DataFrame,
    replace: bool | None,
) -> tuple[int, int]:
    """Remove what the files no longer say. Counts the spans that go, and those that stay.

    A name such as labels.csv is often used again for other recordings, or by somebody else. So
    unless asked, only the very same file is followed, and only on recordings that it still names.
    """
    live = earlier.live
    is_own, is_covered = live["file"].isin(earlier.sources), live["recording"].isin(batch.covered)
    is_region = live["kind"] == REVIEWED
    if batch.folders is not None:  # Another `level` gave the names of other folders.
        pairs = zip(live["recording"], live["label"], strict=True)
        held = held | np.array([label in batch.folders.get(key, ()) for key, label in pairs], bool)
    in_reach = is_own | is_covered
    followed = in_reach if replace or batch.folders is not None else is_own & is_covered
    if replace is False:  # A verdict that has been turned round must still give way.
        followed &= verdicts.among(live, rows[batch.verdicts.notna()])
    gone = ~held & ~is_region
    stale = earlier.stale_regions(live[gone & followed], rows) | (is_region & bool(replace))
    stale = (stale & ~live["label"].isin(regions["label"])) | (is_region & ~is_covered)
    step.remove(live[(gone | stale) & followed])
    return int((gone & followed).sum()), int((gone & in_reach & ~followed).sum())


def _regions(
    batch: ImportedLabels, rows: pd.DataFrame, complete: Complete, origin: str | None
) -> pd.DataFrame:
    if complete is False or complete is None:
        return rows[:0]
    if not rows["origin"].isin(TRUE_ORIGINS).all() or (batch.by_model and not origin):
        raise InputError(
            f"{batch.name} holds a model's detections, which cannot show that nothing else is "
            'there. If a person checked them, add origin="import".'
        )
    labels = fields.as_labels(rows["label"].unique() if complete is True else complete)
    if not any(labels):
        raise InputError(f"{batch.name} has no labels. List the ones it is complete for.")
    whole = [(key, 0.0, each.duration, file) for key, (each, file) in batch.covered.items()]
    regions = pd.DataFrame(whole, columns=["recording", "start", "end", "file"])
    return conversion.reviewed_rows(regions, labels, IMPORT)


def _label_files(paths: Paths) -> dict[Path, bool]:
    """Each file, and whether it was asked for by name rather than found in a folder."""
    found = {}
    for each in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        if not isinstance(each, str | os.PathLike) or each == "":
            raise InputError(
                f"Expected a label file or a folder, not {each!r}. `add` takes tables."
            )
        root = Path(os.path.normpath(Path(each).expanduser().absolute()))
        if not root.is_dir():
            found[root] = True
            continue
        for path in sorted(root.rglob("*")):
            parts = path.relative_to(root).parts
            hidden = any(part.startswith((".", "~$")) or part in SYSTEM_FOLDERS for part in parts)
            if path.suffix.lower() in LABEL_ENDINGS and path.is_file() and not hidden:
                found.setdefault(path, False)
    return found


def _recordings(
    file: LabelFile, path: Path, names: Names, given: Recording | None
) -> dict[str, Recording]:
    """The recording behind each name in a file. The empty name is that of rows that give none."""
    first_rows = file.spans["recording"].drop_duplicates()
    places = file.silent | {written: file.where(row) for row, written in first_rows.items()}

    def found(place: str, search: Callable[..., Recording], *clues: object) -> Recording:
        try:
            return search(*clues)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    meant, spelled = {}, dict[int, str]()
    for written, place in places.items():
        if written:
            meant[written] = each = found(place, names.find, written, path.parent)
            if not same_file(other := spelled.setdefault(each.id, written), written):
                raise InputError(
                    f"{place}: {other!r} and {written!r} are different files, and the project has "
                    f"only {each.name!r}."
                )
    if elsewhere := [written for written in meant if is_elsewhere(written, meant[written])]:
        # Rows that name a folder as it is called here show that the other folders are not it.
        with_folders = (x for x in meant.keys() - elsewhere if "/" in x.replace("\\", "/"))
        known = {Path(meant[written].path).parent for written in with_folders}
        for written in [] if names.by_name else elsewhere:
            if Path(meant[written].path).parent in known:
                raise InputError(f"{places[written]}: {in_another_folder(written, meant[written])}")
        file.remarks.append(f"{elsewhere[0]} is taken to be {meant[elsewhere[0]].path}.")
    if "" in places and meant and not given:
        raise InputError(f"{places['']}: it names no recording, and other rows do. Fill it in.")
    if "" in places or not places:
        meant[""] = given or found(path.name, names.after, path)
    return meant


def _check_fingerprints(file: LabelFile, own: list[Recording]) -> None:
    """Detections say which sound they were made on, and a card may have been swapped since."""
    if "fingerprint" not in file.spans:
        return
    stated = file.spans.drop_duplicates(["recording", "fingerprint"])["fingerprint"]
    for row, fingerprint in stated.items():
        recording = own[row]
        if fingerprint not in ("", recording.fingerprint) and (path := recording.find()):
            try:
                audio_of({"recording": recording.name, "path": path, "fingerprint": fingerprint})
            except AudioError:
                raise InputError(
                    f"{file.where(row)}: it was found in another sound than {recording.name!r}."
                ) from None
