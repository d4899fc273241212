-- What each agent has sent lately, as sketches, and which alerts it has had.
CREATE TABLE habits (agent TEXT PRIMARY KEY, time INTEGER, habits TEXT NOT NULL);

-- Strains that the gate has seen (`is_live`) or `trace` has reported, so that `clean` can name them.
CREATE TABLE strains (name TEXT, is_live INTEGER, time INTEGER, specimen TEXT NOT NULL, PRIMARY KEY (is_live, name));

-- The agents that each live strain has reached.
CREATE TABLE cases (strain TEXT, agent TEXT, time INTEGER, hops INTEGER, PRIMARY KEY (strain, agent)) WITHOUT ROWID;
