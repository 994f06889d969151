"""Large projects that take seconds to make: a few hours are snipped, and their snips are copied."""

from __future__ import annotations

import os
from itertools import cycle
from pathlib import Path

import pandas as pd
from common import generated_audio

import slang_lab as sl

RATE, DISTINCT_HOURS = 24_000, 3


def replicated(folder: Path, sites: int, files: int, seconds: int) -> sl.Project:
    """Each site has `files` recordings of `seconds`, one each hour. Their files are links,
    but each has its own rows in the database and its own snips on disk."""
    distinct = min(DISTINCT_HOURS * 3600 // seconds, sites * files)
    audio = generated_audio(
        folder / "distinct", distinct * seconds / 3600, files=distinct, rate=RATE
    )
    project = sl.Project(folder / "p.slang")
    project.add(audio)
    project.learn("general")
    version, originals = project.version, project.all_recordings()
    arrays, rows = version.mapped(), version.rows()
    starts = pd.date_range("2024-05-01", periods=files, freq="h")
    places = [(f"site{site}", start) for site in range(sites) for start in starts]
    with project.database.write() as database, version.writing() as stored:
        tables = {
            table: {row[key]: dict(row) for row in database.execute(f"SELECT * FROM {table}")}
            for table, key in (("snipped", "recording"), ("file", "recording"), ("recording", "id"))
        }
        for table in tables:
            database.execute(f"DELETE FROM {table}")
        next_row = len(arrays["codes"])
        for each in stored.values():
            each.seek(0, os.SEEK_END)
        for key, ((site, start), original) in enumerate(zip(places, cycle(originals)), 1):
            name, sound = f"{site}/{start:%Y%m%d_%H%M%S}.wav", f"{original.sound} {key}"
            name = original.name if key <= distinct else name  # The codebooks' exemplars lie there.
            (link := folder / name).parent.mkdir(exist_ok=True)
            link.symlink_to(original.path)
            paths = {"path": os.fsencode(link), "relative_path": os.fsencode(f"../{name}")}
            for table, own in {
                "recording": {"id": key, "name": name, "sound": sound, "started_at": str(start)},
                "file": {"id": key, "recording": key, **paths},
                "snipped": {"recording": key, "sound": sound, "first_row": next_row},
            }.items():
                values = list((tables[table][original.id] | own).values())
                database.execute(
                    f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values
                )
            first, count = rows[original.id]["first_row"], rows[original.id]["frames"]
            for array, file in stored.items():
                file.write(arrays[array][first : first + count].tobytes())
            next_row += count
        database.execute("UPDATE version SET next_row = ?", [next_row])
    return sl.Project(project.path)
