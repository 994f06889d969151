"""Label files into a project: every file is read and checked before anything is stored."""

from __future__ import annotations

import dataclasses
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base.errors import AudioError, InputError, SlangWarning
from ..._base.progress import counted, progress, say
from ...annotations import fields
from ...annotations.fields import IMPORT, MODEL, TRUE_ORIGINS
from ...annotations.formats import Hints, LabelFile, NoLabelsError, read_labels
from ...annotations.formats.common.names import common_names, several
from ...annotations.formats.common.numbers import MISSING
from ...annotations.formats.tables.columns import AUDIO_NAME
from ...annotations.ontology import SYNONYM
from ...annotations.runs import is_list
from ...audio import Paths
from ...audio.discover import SYSTEM_FOLDERS, printable
from ...spans import algebra
from ..database import Database
from ..recording import Recording
from ..span_audio import audio_of
from . import conversion, file_times, journal, rereading, searches, times_of_day, verdicts
from .file_names import Names, in_another_folder, is_elsewhere, same_file
from .journal import EVENT, REJECTION, REVIEWED
from .ontology import StoredOntology

LABEL_FILE = re.compile(
    rf"\.(txt|csv|tsv|xlsx|textgrid|rttm|lab|ann|eaf|svl|json)$|{AUDIO_NAME.pattern[:-1]}\.data$",
    re.IGNORECASE,
)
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
    folders: dict[int, set[str]] | None = None
    """For labels from folder names: those that the other folders above each recording give."""
    reviewed: pd.DataFrame | None = None
    """As rows to store, the stretches for which the files say of each class whether it is there."""
    synonyms: frozenset[tuple[str, str]] = frozenset()
    heard: tuple[tuple[int, str], ...] = ()
    """Each recording of which a file would list all detections, with that file."""
    models: frozenset[str] = frozenset()
    """The models that wrote the files, as far as their forms show, even if they found nothing."""


def read_files(
    paths: Paths,
    names: Names,
    recording: str | None,
    hints: Hints,
    project: Path = Path(),
) -> ImportedLabels:
    label = hints.label
    given = None if recording is None else names.find(os.fspath(recording))
    found = {path: named for path, named in label_files(paths).items() if not is_list(path)}
    read: list[tuple[str, LabelFile]] = []
    on: list[Recording] = []
    sources, part = [], {"sheet": hints.sheet, "columns": dict(hints.columns), "label": label}
    covered: dict[int, tuple[Recording, str]] = {}
    remarks, passed_over, heard = [], [], []
    with progress("Reading labels", len(found)) as bar:
        for path, by_name in found.items():
            bar.update()
            try:
                file = read_labels(path, hints)
                is_empty = file.spans.empty and not (file.silent or file.media)
                if is_empty and not (given or names.like(path)):
                    raise NoLabelsError(
                        f"{path.name} has no rows. If that means no events, say on which recording "
                        "with recording=."
                    )
            except NoLabelsError:
                if by_name:
                    raise
                passed_over.append(path.name)
                continue
            name, meant = printable(path.name), _recordings(file, path, names, given)
            own = [meant[written] for written in file.spans["recording"].tolist()]
            _check_fingerprints(file, own)
            spans = times_of_day.elapsed(file, own, hints.time_of_day)
            as_stored = False if file.format == "cues" else hints.file_times
            spans = file_times.on_true_timeline(spans, own, as_stored, file.where)
            read.append((name, dataclasses.replace(file, spans=spans)))
            on += own
            sources.append(rereading.source_of(path, project, part))
            covered |= {each.id: (each, sources[-1]) for each in meant.values()}
            # A table of several recordings leaves out those with nothing, unless it lists some.
            is_of_one = "" in meant or (len(meant) == 1 and names.like(path))
            if file.silent or is_of_one:
                heard += [(each.id, sources[-1]) for each in meant.values()]
            remarks += [f"{name}: {remark}" for remark in file.remarks]
    if not read:
        raise InputError(f"There are no label files in {paths}.")
    if passed_over:
        message = (
            f"Left out, as empty or in no label format: {', '.join(passed_over[:MOST_REMARKS])}."
        )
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
        if len(spans) and not spans["label"].isin(["", label]).any():
            message = (
                f"Every row has a label, so none gets {label!r}. To give it to them all, add "
                "columns={'label': None}."
            )
            warnings.warn(message, SlangWarning, stacklevel=3)
        spans["label"] = spans["label"].mask(spans["label"] == "", label)
    files = pd.Series([sources[n] for n in places.get_level_values(0)], dtype=object)
    name = read[0][0] if len(read) == 1 else counted(len(read), "file")

    def flags(field: str) -> pd.Series:
        parts = (pd.Series(getattr(x, field), x.spans.index, "boolean") for _, x in read)
        return pd.concat(parts).reset_index(drop=True)

    # A region's list of labels may be longer than any one label can.
    is_reviewed, labels = flags("is_reviewed").fillna(False).astype(bool), spans["label"]
    spans = fields.checked(spans.assign(label=labels.mask(is_reviewed, "")), where)
    reviewed = None
    if is_reviewed.any():
        regions = conversion.placed(spans[is_reviewed], recordings[is_reviewed], where)
        regions = regions.assign(label=labels[is_reviewed], file=files[is_reviewed])
        reviewed = algebra.union(regions, ("recording", "label", "file", "origin"))
    return ImportedLabels(
        name,
        spans[~is_reviewed],
        recordings[~is_reviewed],
        files[~is_reviewed],
        where,
        covered,
        flags("verdicts")[~is_reviewed],
        heard=tuple(heard),
        models=frozenset(file.model for _, file in read if file.model),
        reviewed=reviewed,
        synonyms=frozenset().union(*(file.synonyms for _, file in read)),
    )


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
    parts = {each.id: list(map(printable, paths[each.id].parts[:-1])) for each, _ in chosen}
    stated, synonyms = _folder_labels({folder for _, folder in chosen})
    other = _folder_labels({folder for each in parts.values() for folder in each})[0]
    folders = {
        key: {
            label for x in [*names[:-level], *names[len(names) - level + 1 :]] for label in other[x]
        }
        for key, names in parts.items()
    }
    said = [(each, *pair) for each, folder in chosen for pair in stated[folder].items()]
    rows = [(each.name, 0.0, each.duration, label, IMPORT) for each, label, _ in said]
    spans = pd.DataFrame(rows, columns=["recording", "start", "end", "label", "origin"])
    name, on = "folder names", pd.Series([each for each, *_ in said], dtype=object)
    covered = {each.id: (each, name) for each in on}
    files = pd.Series(name, spans.index, object)
    denied = pd.Series([None if is_there else False for *_, is_there in said], dtype="boolean")
    return ImportedLabels(
        name,
        fields.checked(spans),
        on,
        files,
        lambda i: on[i].name,
        covered,
        denied,
        folders=folders,
        synonyms=synonyms,
    )


def _folder_labels(
    folders: set[str],
) -> tuple[dict[str, dict[str, bool]], frozenset[tuple[str, str]]]:
    """Each folder's labels with whether they are there, and the synonyms among the names."""
    listed = {
        folder: {re.sub(r"^-(?=[^\W\d])", "", x): not re.match(r"-[^\W\d]", x) for x in labels}
        for folder, labels in several(folders).items()
    }
    names = common_names({label for each in listed.values() for label in each}, sure=False)
    stated = {
        folder: {fields.tidy(names.get(x, (x,))[0]): is_there for x, is_there in labels.items()}
        for folder, labels in listed.items()
    }
    return stated, frozenset(names.values())


def store(
    database: Database,
    ontology: StoredOntology,
    batch: ImportedLabels,
    complete: Complete,
    origin: str | None,
    replace: bool | None,
    listed: list[pd.DataFrame],
    searched: list[Recording] | None = None,
) -> None:
    """Add a batch in one step, and say what came of it.

    `listed` are the rows of its lists of heard recordings, and `searched` is the user's word.
    """
    rows = conversion.placed(batch.spans, batch.recordings, batch.where).assign(file=batch.files)
    rows["origin"] = origin or rows["origin"]
    rows["origin"] = rows["origin"].mask(batch.verdicts.notna(), IMPORT)
    wrong = ~batch.verdicts.fillna(True).astype(bool)
    rows["kind"] = np.where(wrong, REJECTION, EVENT)
    regions = _regions(batch, rows, complete, origin)
    if batch.reviewed is not None and origin in (None, *TRUE_ORIGINS):
        regions = pd.concat([x for x in (regions, batch.reviewed) if len(x)], ignore_index=True)
    regions = regions.assign(kind=REVIEWED)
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
        heard = listed if listed and searched is None else _heard(batch, rows, origin, searched)
        anew = searched is not None or replace
        searches.note(step, heard, [*sources, *_files(listed)] if anew else ())
    _link(ontology, batch.synonyms)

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
    if len(guessed) and not any(map(len, heard)) and batch.verdicts.isna().all():
        say('Rates need to know what else it heard. If that is all recordings, add searched="*".')
    if twins := fields.lookalikes(rows["label"].unique()):
        say(f"Kept apart, though they look alike: {twins}. `rename` joins them.")


def _files(parts: list[pd.DataFrame]) -> set[str]:
    return {file for each in parts for file in each["file"].unique()}


def _heard(
    batch: ImportedLabels, rows: pd.DataFrame, origin: str | None, searched: list[Recording] | None
) -> list[pd.DataFrame]:
    """What the models that wrote a batch have heard, by the user's word or by its files."""
    models = {origin} if origin else {*rows["origin"].unique(), *batch.models}
    models -= set(TRUE_ORIGINS)
    pairs = list(batch.heard)
    if searched is not None:
        if not models and len(rows):
            raise InputError(
                f"{batch.name} holds no model's detections. Give its name as origin=, or for a "
                "person's labels use complete=True."
            )
        models, first = models or {MODEL}, next((it for _, it in batch.covered.values()), None)
        pairs = [(each.id, first or batch.name) for each in searched]
    elif batch.verdicts.notna().any() and not batch.models:  # It is a checked sample.
        return []
    ids, files = zip(*pairs, strict=True) if pairs else ((), ())
    return [searches.as_rows(ids, model).assign(file=list(files)) for model in sorted(models)]


def _link(ontology: StoredOntology, synonyms: frozenset[tuple[str, str]]) -> None:
    """Link each common name to its scientific one. A name with two partners is no species'."""
    pairs = {(fields.tidy(a), fields.tidy(b)) for a, b in synonyms}
    pairs = {(a, b) for a, b in pairs if a != b and {a.lower(), b.lower()}.isdisjoint(MISSING)}
    uses, known = Counter(name for pair in pairs for name in pair), ontology.current
    if new := sorted(
        (a, b) for a, b in pairs if uses[a] == uses[b] == 1 and b not in known.synonyms(a)
    ):
        with ontology.editing() as edited:
            for common, scientific in new:
                with suppress(InputError):  # The user has made one a kind of the other.
                    edited.link(common, SYNONYM, scientific)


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
    if batch.reviewed is not None:  # The file lists its regions.
        ours, theirs = verdicts.keys([live, regions], rereading.STATED[:5])
        stale |= is_region & ~ours.isin(theirs).to_numpy()
    step.remove(live[(gone | stale) & followed])
    return int((gone & followed).sum()), int((gone & in_reach & ~followed).sum())


def _regions(
    batch: ImportedLabels, rows: pd.DataFrame, complete: Complete, origin: str | None
) -> pd.DataFrame:
    if complete is False or complete is None:
        return rows[:0]
    if not rows["origin"].isin(TRUE_ORIGINS).all() or (batch.models and not origin):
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


def label_files(paths: Paths) -> dict[Path, bool]:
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
            if LABEL_FILE.search(path.name) and path.is_file() and not hidden:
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
        meant[""] = given or found(path.name, _own_recording, file, path, names)
    return meant


def _own_recording(file: LabelFile, path: Path, names: Names) -> Recording:
    """The audio that a file says it was made on, or else the one after which it is named."""
    return names.find(file.media, path.parent) if file.media else names.after(path)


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
