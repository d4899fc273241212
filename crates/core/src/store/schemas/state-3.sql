-- From format version 2 to 3.

-- The machines whose chains are here, beside this one's. One that `reports` has a store of its own.
CREATE TABLE machines (
  chain TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  reports INTEGER NOT NULL,
  seen INTEGER NOT NULL
) STRICT;

-- Holds that a machine has reported: their `number` and last `status` there, and their id here.
CREATE TABLE reported (
  chain TEXT NOT NULL,
  number INTEGER NOT NULL,
  status TEXT NOT NULL,
  hold INTEGER NOT NULL,
  PRIMARY KEY (chain, number)
) STRICT, WITHOUT ROWID;

CREATE INDEX holds_by_status ON holds (status);

-- Alerts and flagged text are rare, so finding them should not read the whole ledger.
ALTER TABLE records ADD COLUMN notable INTEGER
  GENERATED ALWAYS AS (instr(body, '"evidence":') + instr(body, '"alert"') + instr(body, '"flag"') > 0) VIRTUAL;
CREATE INDEX notable_records ON records (notable) WHERE notable = true;
