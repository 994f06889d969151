-- What a person has said of recordings. As with annotations, a row's content never changes: it
-- counts while the step `added_by` stands, and no step `removed_by` does. A later row wins.

CREATE TABLE metadata (
    row INTEGER PRIMARY KEY,
    recording INTEGER REFERENCES recording ON DELETE CASCADE,
    folder TEXT,                    -- or all recordings below a folder, later ones too
    pattern TEXT,                   -- or all whose name matches
    since TEXT,                     -- corrected clock times, for a recorder that moved
    until TEXT,
    properties TEXT NOT NULL,       -- a JSON object: column to value
    file TEXT,                      -- the name of the sheet that it was read from
    added_by INTEGER NOT NULL,
    removed_by INTEGER,
    CHECK ((recording IS NOT NULL) + (folder IS NOT NULL) + (pattern IS NOT NULL) = 1)
);

-- The clock in `recording` stays as the file gave it.
CREATE TABLE clock_correction (
    row INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recording ON DELETE CASCADE,
    started_at TEXT,                -- given, or read from the name by a pattern
    shift REAL,                     -- seconds to add
    zone TEXT,                      -- an IANA name, or an offset such as +03:00
    added_by INTEGER NOT NULL,
    removed_by INTEGER
);
