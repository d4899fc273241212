-- Nothing here is precious: the file is written without waiting for the disk, and made anew
-- whenever it is damaged or has a later version.

-- Where files would be on each workspace's surface.
CREATE TABLE watches (workspace TEXT PRIMARY KEY, slots TEXT NOT NULL);

-- The surface and its folders as last seen, by absolute path.
CREATE TABLE files (
  workspace TEXT, path TEXT, is_standing INTEGER, file TEXT NOT NULL,
  PRIMARY KEY (workspace, is_standing, path)
) WITHOUT ROWID;

CREATE TABLE conversations (key TEXT PRIMARY KEY, time INTEGER, context TEXT NOT NULL) WITHOUT ROWID;

-- Passage fingerprints of what has arrived.
CREATE TABLE arrivals (conversation TEXT, time INTEGER, source TEXT, is_web INTEGER, hashes BLOB);
CREATE INDEX arrivals_by_conversation ON arrivals (conversation);

-- Calls that have begun, for the check after them.
CREATE TABLE calls (key BLOB PRIMARY KEY, time INTEGER, call TEXT NOT NULL) WITHOUT ROWID;
