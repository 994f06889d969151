-- Format 2. A change after a release needs a new format number, with a folder like this one.

-- SQLite before 3.35 cannot drop a column, so the table is made again.
PRAGMA defer_foreign_keys = ON;
CREATE TABLE old_recording AS SELECT * FROM recording;
CREATE TABLE old_sequence AS SELECT * FROM sqlite_sequence WHERE name = 'recording';
DROP TABLE recording;

CREATE TABLE recording (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    channel INTEGER,                -- NULL mixes all channels down
    started_at TEXT,
    utc_offset REAL,
    digest TEXT,                    -- a hash of all samples, where the fingerprint is not one
    sound TEXT NOT NULL DEFAULT ''  -- the key of all that is derived from the sound
);

INSERT INTO sqlite_sequence SELECT * FROM old_sequence;
INSERT INTO recording
SELECT id, name, fingerprint, channel, started_at, utc_offset, NULL,
    fingerprint || ' ' || CASE WHEN size > 1048576 THEN modified ELSE 0 END
FROM old_recording;

-- A file that holds a recording's sound. The lowest id is its own, and any others are copies.
CREATE TABLE file (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recording ON DELETE CASCADE,
    path BLOB NOT NULL,             -- absolute, in the file system's own bytes, or a URL
    relative_path BLOB NOT NULL,    -- from the project, for when both move together
    size INTEGER NOT NULL,          -- these four are its state when it was last checked
    modified INTEGER NOT NULL,      -- nanoseconds
    changed INTEGER NOT NULL,       -- negated while only the glance has been compared since
    glance TEXT NOT NULL,
    layout TEXT NOT NULL,           -- JSON
    other TEXT                      -- JSON: the state of another sound that lies in its place
);

CREATE INDEX file_by_recording ON file (recording);
CREATE INDEX file_by_path ON file (path);

INSERT INTO file
SELECT id, id, path, relative_path, size, modified, 0, '', layout,
    CASE modified WHEN -1 THEN '[0, 0, 0, ""]' END
FROM old_recording;

DROP TABLE old_recording;
DROP TABLE old_sequence;

-- The recording's `sound` when its rows were given out, and a checksum of those that are done.
ALTER TABLE snipped ADD COLUMN sound TEXT NOT NULL DEFAULT '';
ALTER TABLE snipped ADD COLUMN checksum TEXT;
UPDATE snipped SET sound = (SELECT sound FROM recording WHERE id = snipped.recording);

-- Rows are never given out twice, since a notebook may still have the old ones mapped.
ALTER TABLE version ADD COLUMN next_row INTEGER NOT NULL DEFAULT 0;
UPDATE version SET next_row = (
    SELECT coalesce(max(first_row + frames), 0) FROM snipped WHERE snipped.version = version.id
);

-- The glances of exported files, which spare `add` the digest of every other file.
CREATE TABLE exported_glance (glance TEXT PRIMARY KEY) WITHOUT ROWID;
-- The empty one stands for the clips of format 1, whose glances are unknown.
INSERT INTO exported_glance SELECT '' FROM exported LIMIT 1;
