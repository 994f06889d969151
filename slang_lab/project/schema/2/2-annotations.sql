-- What format 2 changes in the tables of annotations.

-- SQLite keeps no checksums of its own. This one covers the columns from `id` to `file`.
ALTER TABLE annotation ADD COLUMN checksum INTEGER;

-- `kind` may now be 'grouping': a sound that a person has put into a unit type, or left out of a
-- type or a pattern. `file` now holds the label file's path from the project, and then, on a
-- second line, the options that chose a part of it.
-- `kind` may also be 'searched': the model `origin` has heard the recording, for the JSON list of
-- labels in `label`. An empty list stands for all of that model's labels.
