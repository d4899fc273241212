-- From format version 1 to 2.

-- Strains that `clean` removed, as JSON, to be held when they return.
CREATE TABLE cleaned (
  name TEXT PRIMARY KEY,
  specimen TEXT NOT NULL
) STRICT;
