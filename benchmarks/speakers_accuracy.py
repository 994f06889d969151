"""How well speakers are told apart and named, in meetings and in conversations of ten minutes.

    python benchmarks/speakers_accuracy.py DATA [VOICES]

DATA holds the folders meetings (with labels.csv) and digits (a folder per speaker). VOICES, by
default /usr/share, holds Debian's fillets-ng-data-cs and -nl, and asterisk-core-sounds-en-wav,
-fr-wav, -it-wav and -ru-wav. Constants are chosen on the "tuning" voices and the trn meetings.
"""

from __future__ import annotations

import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
from people_accuracy import RATE, loaded, project_of, seconds, shared
from scipy import signal

import slang_lab as sl
from slang_lab.metrics import diarization_error

ACTORS, PROMPTS = "games/fillets-ng/sound/*/{}/*-{}-*.ogg", "asterisk/sounds/{}_*/vm-*.wav"
GROUPS = {
    "tuning": ("cs", ["en", "it"], ["george", "jackson", "lucas"]),
    "held out": ("nl", ["fr", "ru"], ["nicolas", "theo", "yweweler"]),
}
SECONDS, USUAL_TURN, CASTS = 600, 2.5, (2, 3, 4, 5, 6, 7)
NAMED_SECONDS = 10
Voices = dict[str, list[np.ndarray]]


def voices(data: Path, debian: Path, group: str) -> Voices:
    """Up to ten minutes of each speaker's utterances. The two actors, who have most, are first."""
    language, prompts, digits = GROUPS[group]
    files = {f"{language}-{each}": debian.glob(ACTORS.format(language, each)) for each in "mv"}
    files |= {each: debian.glob(PROMPTS.format(each)) for each in prompts}
    files |= {each: (data / "digits" / each).glob("*.flac") for each in digits}
    sounds = {name: map(loaded, sorted(paths)[:220]) for name, paths in files.items()}
    return {
        name: [
            librosa.effects.trim(each, top_db=35, frame_length=512, hop_length=128)[0]
            for each in own
        ]
        for name, own in sounds.items()
    }


def equalised(cast: Voices) -> Voices:
    """With one long-term spectrum below 3.8 kHz for all, so that no microphone gives one away."""
    spectra = {name: signal.welch(np.concatenate(own), nperseg=64) for name, own in cast.items()}
    usual = np.exp(np.mean([np.log(power) for _, power in spectra.values()], axis=0))
    filters = {
        name: signal.firwin2(129, 2 * at, np.sqrt(usual / power) * (at * RATE < 3800))
        for name, (at, power) in spectra.items()
    }
    return {
        name: [np.convolve(each, filters[name], "same") for each in cast[name]] for name in cast
    }


def conversation(
    cast: Voices, rng: np.random.Generator, in_room: bool
) -> tuple[np.ndarray, list[tuple[float, float, str]]]:
    """Turns of a word to half a minute, in unequal shares. Nothing is said twice."""
    left = {name: [own[at] for at in rng.permutation(len(own))] for name, own in cast.items()}
    shares = dict(zip(cast, rng.dirichlet(np.full(len(cast), 3)), strict=True))
    sound, turns, at = np.zeros((SECONDS + 90) * RATE), [], RATE
    while at < SECONDS * RATE and (names := [name for name in left if left[name]]):
        weights = np.array([shares[each] for each in names])
        name, wanted = rng.choice(names, p=weights / weights.sum()), rng.lognormal(0, 0.9)
        said = left[name].pop()
        while left[name] and len(said) < min(USUAL_TURN * wanted, 30) * RATE:
            said = np.r_[said, np.zeros(RATE // 20), left[name].pop()]
        turns.append((at / RATE, (at + len(said)) / RATE, str(name)))
        heard = signal.fftconvolve(said, room(rng)) if in_room else said
        sound[at : at + len(heard)] += heard * 0.03 * rng.lognormal(0, 0.3) / heard.std()
        at += len(said) + round(rng.uniform(0, 0.6) * RATE)
    hiss = signal.lfilter([0.44], [1, -0.9], rng.normal(size=at + RATE))
    return sound[: at + RATE] + hiss * (0.005 if in_room else 0.0005), turns


def room(rng: np.random.Generator) -> np.ndarray:
    """An echo of 0.4 s with half the energy of the direct sound. Each turn has its own."""
    tail = rng.normal(size=RATE * 2 // 5) * np.geomspace(1, 1e-3, RATE * 2 // 5)
    return np.r_[1, tail * np.sqrt(0.5) / np.linalg.norm(tail)]


def conversations(cast: Voices, in_room: bool) -> Iterator[tuple[str, np.ndarray, pd.DataFrame]]:
    rng, cast = np.random.default_rng(int(in_room)), equalised(cast) if in_room else cast
    for size in CASTS:
        actor = list(cast)[size % 2]
        names = [actor, *rng.permutation([each for each in cast if each != actor])[: size - 1]]
        sound, turns = conversation({each: cast[each] for each in names}, rng, in_room)
        name = f"{size} speakers"
        yield name, sound, sl.spans.table(name, *zip(*turns, strict=True))


def diarization(project: sl.Project, truth: pd.DataFrame, parts: Iterable[str] = ("",)) -> None:
    rows = {}
    for source, within in ("found", sl.find.speech(project)), ("true", truth):
        turns = sl.find.speakers(project, within=within)
        for part in parts:
            for method, found in ("speakers", turns), ("one speaker", within.assign(label="")):
                tables = (each[each.recording.str.match(part)] for each in (truth, found))
                rows[source, part, method] = diarization_error(*tables)
    counts = [each.groupby("recording").label.nunique().tolist() for each in (truth, turns)]
    print("True speakers: {}. Found in the true speech: {}".format(*counts))
    print(pd.DataFrame(rows).T.rename_axis(["speech", "files", ""]).round(3).to_string())


def naming(project: sl.Project, truth: pd.DataFrame, pattern: str = "") -> None:
    """Name one speaker in one recording, and look for the name in all the others."""
    totals, trials = np.zeros(4), 0
    for (recording, name), given in truth[truth.recording.str.match(pattern)].groupby(
        ["recording", "label"]
    ):
        # As a person would, name only turns that nobody else talks through.
        others = truth[truth.label != name]
        given = given[[shared(given.iloc[[i]], others) < 0.5 for i in range(len(given))]]
        given = given[(given.end - given.start).cumsum().shift(fill_value=0) < NAMED_SECONDS]
        if seconds(given) < 3:
            continue
        ids = project.annotations.add(given[["recording", "start", "end", "label"]])
        with warnings.catch_warnings(action="ignore"):
            turns = sl.find.speakers(project, names=name)
        project.annotations.delete(ids)
        claimed = turns[(turns.label == name) & (turns.recording != recording)]
        elsewhere = truth[truth.recording != recording]
        own = elsewhere[elsewhere.label == name]
        hit = shared(claimed, own)
        wrong = shared(claimed, elsewhere) - hit
        totals += hit, seconds(own), wrong, seconds(elsewhere) - seconds(own)
        trials += 1
    hit, own, wrong, strangers = totals
    print(
        f"{trials} namings: {hit / own:.3f} of their {own:.0f} s elsewhere is named, and "
        f"{abs(wrong) / strangers:.4f} of other voices' {strangers:.0f} s; "
        f"precision {hit / (hit + wrong):.3f}"
    )


def spoken_digits(scratch: Path, folder: Path) -> tuple[sl.Project, pd.DataFrame]:
    """A recording of ten digits for each speaker and each of the takes 7 to 14."""
    rng, audio = np.random.default_rng(0), {}
    for speaker, take in product(sorted(folder.glob("*/")), range(7, 15)):
        words = [loaded(speaker / f"{digit}_{take}.flac") for digit in rng.permutation(10)]
        audio[f"{speaker.name}-{take}"] = np.concatenate([np.pad(w, RATE // 20) for w in words])
    project = project_of(scratch, audio)
    names = project.recordings.recording
    return project, sl.spans.table(
        names, np.zeros(len(names)), project.recordings.duration, names.str.split("-").str[0]
    )


def main(scratch: Path, data: Path, debian: Path = Path("/usr/share")) -> None:
    print("The demo")
    day = sl.datasets.demo(1)
    project, turns = project_of(scratch, day.audio), day.labels.query("kind == 'speaker'")
    diarization(project, turns)
    naming(project, turns)
    print("\nMeetings")
    project = project_of(scratch, data / "meetings")
    turns = pd.read_csv(data / "meetings" / "labels.csv")
    diarization(project, turns, ("trn", "dev|tst", ""))
    naming(project, turns)
    print("\nDigits")
    naming(*spoken_digits(scratch, data / "digits"), r".*-[78]\b")
    for group in GROUPS:
        cast = voices(data, debian, group)
        for in_room in False, True:
            print(f"\nConversations of the {group} voices", "in a room" * in_room)
            names, sounds, tables = zip(*conversations(cast, in_room), strict=True)
            project = project_of(scratch, dict(zip(names, sounds, strict=True)))
            diarization(project, turns := pd.concat(tables))
            if group != "tuning":
                naming(project, turns, names[-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *map(Path, sys.argv[1:]))
