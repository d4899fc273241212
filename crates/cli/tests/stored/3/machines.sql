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
ALTER TABLE records ADD COLUMN notable INTEGER
  GENERATED ALWAYS AS (instr(body, '"evidence":') + instr(body, '"alert"') + instr(body, '"flag"') > 0) VIRTUAL;
CREATE INDEX notable_records ON records (notable) WHERE notable = true;
INSERT INTO machines VALUES('0a1b2c3d','laptop',1,1799000000);
PRAGMA user_version = 3;
