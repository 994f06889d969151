-- Format 2. A change after a release needs a new format number, with a folder like this one.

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
FROM recording;

-- A hash of all samples, where the fingerprint is not one. Snipping works it out.
ALTER TABLE recording ADD COLUMN digest TEXT;
-- The key of all that is derived from the sound. It changes whenever the sound may have.
ALTER TABLE recording ADD COLUMN sound TEXT NOT NULL DEFAULT '';
UPDATE recording SET sound = fingerprint || ' ' || CASE WHEN size > 1048576 THEN modified ELSE 0 END;

DROP INDEX IF EXISTS recording_by_fingerprint;
DROP INDEX IF EXISTS recording_by_path;
ALTER TABLE recording DROP COLUMN path;
ALTER TABLE recording DROP COLUMN relative_path;
ALTER TABLE recording DROP COLUMN size;
ALTER TABLE recording DROP COLUMN modified;
ALTER TABLE recording DROP COLUMN layout;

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
