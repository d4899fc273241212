-- Format version 1. Users have this in their databases: change it only by a migration.
-- The SQLite schemas beside this one say what each table is for.

CREATE TABLE format (version BIGINT NOT NULL);
INSERT INTO format VALUES (1);

-- SQLite's, so that statements are written once.
CREATE FUNCTION unixepoch() RETURNS BIGINT STABLE LANGUAGE sql AS 'SELECT date_part(''epoch'', now())::BIGINT';
CREATE FUNCTION instr(TEXT, TEXT) RETURNS INTEGER IMMUTABLE LANGUAGE sql AS 'SELECT strpos($1, $2)';

CREATE TABLE chains (name TEXT COLLATE "C" PRIMARY KEY, head TEXT NOT NULL);
CREATE TABLE records (
  chain TEXT COLLATE "C", number BIGINT, body TEXT NOT NULL, hash BYTEA NOT NULL,
  rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
  notable BOOLEAN GENERATED ALWAYS AS (strpos(body, '"evidence":') + strpos(body, '"alert"') + strpos(body, '"flag"') > 0) STORED,
  PRIMARY KEY (chain, number)
);
CREATE INDEX ON records (rowid) WHERE notable;
CREATE TABLE copies (hash BYTEA PRIMARY KEY, bytes BYTEA NOT NULL);
CREATE TABLE holds (
  id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  workspace TEXT NOT NULL, key BYTEA NOT NULL, status TEXT NOT NULL, repeats BIGINT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX ON holds (key);
CREATE INDEX ON holds (status);
CREATE TABLE cleaned (name TEXT PRIMARY KEY, specimen TEXT NOT NULL, rowid BIGINT NOT NULL UNIQUE);
CREATE TABLE machines (chain TEXT PRIMARY KEY, name TEXT NOT NULL, reports BIGINT NOT NULL, seen BIGINT NOT NULL);
CREATE TABLE reported (chain TEXT, number BIGINT, status TEXT NOT NULL, hold BIGINT NOT NULL, PRIMARY KEY (chain, number));

-- The hashes of the tokens that every server accepts.
CREATE TABLE tokens (hash TEXT PRIMARY KEY, name TEXT NOT NULL, rowid BIGINT GENERATED ALWAYS AS IDENTITY);

-- One path is another file on each machine, so each sees only its own rows of these three.
-- Named texts are in no file, and all machines share their versions.
CREATE TABLE all_versions (
  path TEXT COLLATE "C", number BIGINT, time TEXT NOT NULL, cause TEXT NOT NULL, copy BYTEA, digest BYTEA, record TEXT,
  machine TEXT DEFAULT current_setting('inoculate.machine'),
  rowid BIGINT GENERATED ALWAYS AS IDENTITY,
  owner TEXT GENERATED ALWAYS AS (CASE WHEN path LIKE 'text:%' THEN '' ELSE machine END) STORED,
  PRIMARY KEY (path, owner, number)
);
CREATE INDEX ON all_versions (machine, rowid) WHERE cause = 'approved';
CREATE VIEW versions AS
  SELECT path, number, time, cause, copy, digest, record FROM all_versions
  WHERE owner IN ('', current_setting('inoculate.machine'));

CREATE TABLE all_local_pins (
  workspace TEXT, name TEXT, digest BYTEA, machine TEXT DEFAULT current_setting('inoculate.machine'),
  PRIMARY KEY (machine, workspace, name)
);
CREATE VIEW local_pins AS
  SELECT workspace, name, digest FROM all_local_pins WHERE machine = current_setting('inoculate.machine');

CREATE TABLE all_standing (
  workspace TEXT, name TEXT, concern BYTEA, record TEXT NOT NULL, machine TEXT DEFAULT current_setting('inoculate.machine'),
  PRIMARY KEY (machine, workspace, name, concern)
);
CREATE VIEW standing AS
  SELECT workspace, name, concern, record FROM all_standing WHERE machine = current_setting('inoculate.machine');

-- These expire, and are written without waiting for the disk.
CREATE TABLE conversations (key TEXT COLLATE "C" PRIMARY KEY, time BIGINT, context TEXT NOT NULL);
CREATE TABLE arrivals (conversation TEXT COLLATE "C", time BIGINT, source TEXT, is_web BIGINT, hashes BYTEA);
CREATE INDEX ON arrivals (conversation);
CREATE INDEX ON arrivals USING brin (time);
CREATE TABLE strains (name TEXT, is_live BIGINT, time BIGINT, specimen TEXT NOT NULL, PRIMARY KEY (is_live, name));
CREATE TABLE cases (strain TEXT, agent TEXT, time BIGINT, hops BIGINT, PRIMARY KEY (strain, agent));
