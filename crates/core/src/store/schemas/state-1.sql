-- Format version 1. Users have this on disk: change it only by a migration.

-- The signed head of each chain of records.
CREATE TABLE chains (
  name TEXT PRIMARY KEY,
  head TEXT NOT NULL
) STRICT;

-- `hash` covers the previous record's hash and the whole of `body`.
CREATE TABLE records (
  chain TEXT NOT NULL,
  number INTEGER NOT NULL,
  body TEXT NOT NULL,
  hash BLOB NOT NULL,
  UNIQUE (chain, number)
) STRICT;

-- Files' exact bytes, by their hash.
CREATE TABLE copies (
  hash BLOB PRIMARY KEY,
  bytes BLOB NOT NULL
) STRICT;

-- Each file's history, by absolute path. `copy` and `digest` are null for a file that was absent.
CREATE TABLE versions (
  path TEXT NOT NULL,
  number INTEGER NOT NULL,
  time TEXT NOT NULL,
  cause TEXT NOT NULL,
  copy BLOB,
  digest BLOB,
  record TEXT,
  PRIMARY KEY (path, number)
) STRICT, WITHOUT ROWID;

-- Pins that do not belong in a lockfile. `digest` is null for memory whose deletion is an alert.
CREATE TABLE local_pins (
  workspace TEXT NOT NULL,
  name TEXT NOT NULL,
  digest BLOB,
  PRIMARY KEY (workspace, name)
) STRICT, WITHOUT ROWID;

-- Concerns that are in the ledger and still stand, so that each is recorded once.
CREATE TABLE standing (
  workspace TEXT NOT NULL,
  name TEXT NOT NULL,
  concern BLOB NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (workspace, name, concern)
) STRICT, WITHOUT ROWID;

-- Actions that wait for the owner. `key` is the same for repeats of one action.
CREATE TABLE holds (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace TEXT NOT NULL,
  key BLOB NOT NULL,
  status TEXT NOT NULL,
  repeats INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;
CREATE INDEX holds_by_key ON holds (key);
