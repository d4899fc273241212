CREATE TABLE machines (
  chain TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  reports INTEGER NOT NULL,
  seen INTEGER NOT NULL
) STRICT;

CREATE TABLE reported (
  chain TEXT NOT NULL,
  number INTEGER NOT NULL,
  status TEXT NOT NULL,
  hold INTEGER NOT NULL,
  PRIMARY KEY (chain, number)
) STRICT, WITHOUT ROWID;

CREATE INDEX holds_by_status ON holds (status);
INSERT INTO machines VALUES('0a1b2c3d','laptop',1,1799000000);
PRAGMA user_version = 3;
