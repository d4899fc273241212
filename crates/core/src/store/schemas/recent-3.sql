-- What the proxy has added to a text, and why its conversation is in doubt, by the text's hash.
CREATE TABLE heard (key BLOB PRIMARY KEY, time INTEGER, heard TEXT NOT NULL) WITHOUT ROWID;

-- Each agent's system prompts: the one that the owner last saw, and the latest.
CREATE TABLE prompts (
  id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT, time INTEGER, changed INTEGER, changes INTEGER,
  seen TEXT NOT NULL, latest TEXT NOT NULL
);
CREATE INDEX prompts_by_agent ON prompts (agent);
