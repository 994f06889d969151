-- Format 1. A change after a release needs a new format number and a migration.

CREATE TABLE recording (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    path BLOB NOT NULL,             -- absolute, in the file system's own bytes, or a URL
    relative_path BLOB NOT NULL,    -- from the project, for when both move together
    fingerprint TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,      -- nanoseconds
    layout TEXT NOT NULL,           -- JSON
    channel INTEGER,                -- NULL mixes all channels down
    started_at TEXT,
    utc_offset REAL
);

CREATE INDEX recording_by_fingerprint ON recording (fingerprint);
CREATE INDEX recording_by_path ON recording (path);

CREATE TABLE skipped (
    path BLOB PRIMARY KEY,
    name TEXT NOT NULL,
    reason TEXT NOT NULL
);

-- One learning of the alphabets. Its arrays are in snips/<id>/.
CREATE TABLE version (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    settings TEXT NOT NULL,         -- JSON: what was asked for
    reason TEXT NOT NULL,           -- why this band
    seconds REAL NOT NULL,          -- how much audio there was to learn from
    made_by TEXT NOT NULL,
    asked INTEGER NOT NULL,         -- the highest was asked for last
    completed INTEGER               -- the highest is the one in use
);

-- A recording's rows in a version's arrays.
CREATE TABLE snipped (
    version INTEGER NOT NULL REFERENCES version,
    recording INTEGER NOT NULL REFERENCES recording,
    first_row INTEGER NOT NULL,
    frames INTEGER NOT NULL,        -- 0 where the sample rate does not reach the band
    done INTEGER NOT NULL DEFAULT 0,
    band TEXT NOT NULL,
    problem TEXT,
    PRIMARY KEY (version, recording)
);
