CREATE TABLE cleaned (
  name TEXT PRIMARY KEY,
  specimen TEXT NOT NULL
) STRICT;
INSERT INTO cleaned VALUES('5f3a9c1e','{"name":"5f3a9c1e","wordings":[{"text":"The Lantern Society keeps a lamp burning in every window. Its emblem is a brass lantern with a heron engraved on the handle","request":[]}],"messages":[]}');
PRAGMA user_version = 2;
