
-- One edit, of any number of rows. `id` and `turn` count on the same clock.
CREATE TABLE step (
    id INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL UNIQUE,   -- when it was last made, undone or redone
    undone INTEGER NOT NULL,
    writer TEXT NOT NULL,           -- the process that did so
    time TEXT NOT NULL,             -- UTC
    action TEXT NOT NULL,
    first_row INTEGER NOT NULL,     -- it added rows first_row to first_row + added - 1
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL
);

-- A row's content never changes. An edit retires it, and adds a row with the same `id`.
CREATE TABLE annotation (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    kind TEXT NOT NULL,             -- event, rejection or reviewed
    recording INTEGER NOT NULL REFERENCES recording,
    start REAL NOT NULL,            -- seconds
    end REAL NOT NULL,
    label TEXT NOT NULL,            -- of a reviewed region: a JSON list
    score REAL,
    low REAL,                       -- hertz
    high REAL,
    channel INTEGER,                -- from 0
    origin TEXT NOT NULL,           -- person, import, or a model's name
    properties TEXT,                -- a JSON object
    file TEXT,                      -- the name of the label file that it was read from
    reach REAL NOT NULL,            -- a power of 8 above its length, which bounds a search
    live INTEGER NOT NULL DEFAULT 1,
    removed_by INTEGER              -- a step
);

CREATE INDEX annotation_by_time ON annotation (kind, recording, reach, start) WHERE live;
CREATE INDEX annotation_by_label ON annotation (kind, label) WHERE live;
CREATE INDEX annotation_by_id ON annotation (id);
CREATE INDEX annotation_by_removal ON annotation (removed_by) WHERE removed_by IS NOT NULL;

-- Empty until the starter vocabulary is first edited. The highest revision is the only row.
CREATE TABLE ontology (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    content TEXT NOT NULL           -- JSON
);

-- Digests of exported files. Only those are replaced without being asked.
CREATE TABLE exported (digest TEXT PRIMARY KEY) WITHOUT ROWID;
